import pytest

from lattice import InvalidArgument


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("vault.archive_policy", "often", "all, errors-and-large, off"),
        ("vault.receipt_max_bytes", 100, "512 or more"),
        ("vault.hot_observation_count", True, "whole number"),
        ("vault.target_context_ratio", 0.9, "lower than"),
        ("retention.keep_within", "soon", "duration"),
        ("vault.archive_polcy", "all", "Did you mean vault.archive_policy"),
    ],
)
def test_a_bad_setting_is_refused_with_what_is_allowed(store, key, value, message):
    before = store.config()
    with pytest.raises(InvalidArgument, match=message):
        store.configure(key, value)
    assert store.config() == before


def test_a_setting_spoiled_by_hand_can_be_put_right(store):
    (store.path / "config.toml").write_text("[vault]\narchive_policy = 3\n")
    with pytest.raises(InvalidArgument, match=r"vault\.archive_policy"):
        store.config()
    store.configure("vault.archive_policy", None)
    assert store.config()["vault.archive_policy"] == "all"
