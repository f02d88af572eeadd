"""The `Agent` interface, and what the registry loads."""

import subprocess
import sys

import pytest
from msgspec.structs import replace

from lattice.sources import registry
from lattice.sources.events.injected import InjectedText
from lattice.sources.model import Skipped
from tests.sources.samples import jsonl, read_bytes


@pytest.fixture
def teach_injected_text(monkeypatch):
    def teach(injected):
        from lattice.sources.agents import generic

        monkeypatch.setattr(generic, "ADAPTER", replace(generic.ADAPTER, injected=injected))
        registry.adapter.cache_clear()
        registry.parser.cache_clear()

    yield teach
    registry.adapter.cache_clear()
    registry.parser.cache_clear()


@pytest.mark.parametrize("first", ["<future-notice>Be brief.</future-notice>", "[Future notice] Be brief."])
def test_an_agents_own_injected_text_changes_the_speaker_but_not_the_id(first, teach_injected_text):
    data = jsonl({"role": "user", "content": first}, {"role": "user", "content": "And then?"})
    before = read_bytes(data)
    teach_injected_text(InjectedText(tags={"future-notice": "system"}, prefixes=("[Future notice]",)))
    after = read_bytes(data)
    assert [event.role for event in before.events] == ["user", "user"]
    assert [event.role for event in after.events] == ["system", "user"]
    assert after.log.identity == before.log.identity


def test_finding_logs_and_their_sidecars_loads_no_parser(home):
    script = """
import sys
from lattice.sources import discovery, sidecars
discovery.agent_folders()
for path in ("/p/s.jsonl", "/p/session/x/ses_1.json"):
    sidecars.sidecars(path), sidecars.session_log(path)
print(*sys.modules)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    modules = done.stdout.split()
    of_agents = {name for name in modules if name.startswith("lattice.sources.agents.")}
    assert of_agents == {f"lattice.sources.agents.{name}" for name in registry.local_agents()}
    assert not {"lattice.sources.adapter", "lattice.sources.containers", "sqlite3"} & set(modules)


@pytest.mark.parametrize("name", registry.AGENTS)
def test_no_agent_claims_an_empty_object(name):
    adapter = registry.adapter(name)
    assert not adapter.claims({})
    assert adapter.layout({}) is None


def test_a_stray_byte_is_replaced_in_the_text_and_kept_in_the_bytes():
    data = b'{"role": "user", "content": "caf\xe9 noir"}\n'
    reading = read_bytes(data)
    assert reading.events[0].text == "caf\ufffd noir"
    assert reading.bodies == [data]


@pytest.mark.parametrize(
    "data", [b"\0\0\0\x18ftypisom\0\0\2\0", b"\0\0\1\0\1\0\x10\x10", b"\7\0\0\0\xff\xff\xff\xff"]
)
def test_a_binary_file_that_starts_like_wide_text_is_passed_over(data):
    assert read_bytes(data).others == [Skipped("holds no conversation in a format that lattice knows")]
