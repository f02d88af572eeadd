import pytest

from lattice import Store
from tests.support import say


@pytest.mark.posix("mode bits")
def test_doctor_gives_a_fix_for_each_fault(store):
    assert store.doctor().ok
    store.path.chmod(0o755)
    (store.path / "config.toml").write_text("[vault\n")
    faults = {check.name: check.fix for check in Store().doctor().checks if not check.ok}
    assert "chmod 700" in faults["permissions"] and faults["settings"]


def test_status_and_inspect(store):
    say(store, "s1", "repair the invoices", "done", day="2026-03-01")
    say(store, "s2", "repair the fonts", day="2026-05-01")
    store.configure("retention.artifact_quota_bytes", 5)
    store.put("ten bytes!")
    status, inspection = store.status(), store.inspect()
    assert (status.conversations, status.events, status.pending, status.storage.artifact_bytes) == (
        2,
        3,
        1,
        10,
    )
    assert "quota" in status.warnings[-1].message
    assert [(month.month, month.events) for month in inspection.timeline] == [("2026-03", 2), ("2026-05", 1)]
    assert inspection.summary[0].terms[0] == "repair" and len(inspection.summary[0].children) == 2
