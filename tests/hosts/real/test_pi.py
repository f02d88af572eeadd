import json
from pathlib import Path

import pytest

from tests.hosts.real.hosts import FACT, assert_healthy, build_output, connect, first_json, run, search
from tests.hosts.real.model import Call
from tests.support import lattice, long_output, write

pytestmark = pytest.mark.real_hosts


def pi(model, prompt, *flags, window=200_000):
    chosen = ("--approve", "--provider", "mock", "--model", "scripted")
    return run("pi", *chosen, *flags, "-p", prompt, **connect("pi", model, window))


def follow(result):
    step = first_json(result)["results"][0]["next_action"]
    return Call(step["tool"], step["arguments"])


@pytest.mark.parametrize("scopes", [[()], [("--global",)], [(), ("--global",)]])
def test_a_receipt_hides_a_fact_that_search_and_get_recover(model, scopes):
    for flags in scopes:
        lattice("install", "pi", *flags)
    output = build_output()
    model.script = [
        Call("bash", {"command": "sh build.sh; exit 2"}),
        lambda receipt: Call(first_json(receipt)["next_action"]["tool"], {"id": first_json(receipt)["id"]}),
        Call("context_vault_obs_search", {"query": "kestrel gateway", "toolName": "bash"}),
        follow,
        "The bittern release is ready.",
    ]
    assert pi(model, "Check the bittern release").strip() == "The bittern release is ready."
    receipt, start, _, window = map(first_json, model.results())
    assert receipt["error"] and receipt["bytes"] >= len(output) and "exited with code 2" in receipt["preview"]
    assert output.startswith(start["text"]) and FACT in window["text"]
    assert "48213" not in json.dumps(model.requests[1])
    assert search("bittern release is ready", "--phrase")[0]["agent"] == "pi"
    assert max(log.stat().st_size for log in Path.home().glob(".pi/agent/sessions/*/*")) < 50_000
    assert_healthy()


def test_old_results_are_reduced_under_pressure(model):
    lattice("install", "pi")
    write(Path(".pi/context-vault.json"), '{"hotObservationCount": 2}')
    for n in range(8):
        write(Path(f"{n}.txt"), long_output(f"part{n}", middle=f"marker-{n}", lines=300))
    model.script = [Call("bash", {"command": f"cat {n}.txt"}) for n in range(8)]
    model.script.append(
        lambda _: Call(
            "context_vault_obs_get", {"id": first_json(model.results()[0])["id"], "query": "marker"}
        )
    )
    pi(model, "Read every part", window=36_000)
    assert "marker-0" in model.results(2)[0]
    oldest, *_, newest, recovered = model.results()
    assert first_json(oldest)["next_action"]["tool"] == "context_vault_obs_get" and "marker-0" not in oldest
    assert "marker-7" in newest and "marker-0" in recovered
    assert_healthy()


def test_a_later_session_recalls_an_earlier_one_and_sees_its_own_lease(model):
    lattice("install", "pi")
    pi(model, "Remember that the plover cluster is in Lisbon")
    model.script = [
        Call("memory_search", {"query": "where is the plover cluster"}),
        Call("context_vault_status", {}),
        Call("context_vault_obs_get", {"id": "obs_0000000000"}),
        Call("bash", {"command": "ls .lattice/leases | wc -l"}),
    ]
    pi(model, "Where was it?")
    found, status, missing, leases = model.results()
    assert "Lisbon" in found and first_json(status)["conversations"] == 1 and "No observation" in missing
    assert leases.strip() == "1"
    assert_healthy()


def test_the_commands(model):
    lattice("install", "pi")
    assert "Archived: 0 results" in pi(model, "/context-vault status")
    assert first_json(pi(model, "/context-vault status-json"))["leases"] == 1
    assert "ok    pi: extension" in pi(model, "/context-vault doctor")
    assert "Removed 0 artifacts" in pi(model, "/context-vault gc")


@pytest.mark.parametrize("gone", ["store", "interpreter", "package"])
def test_pi_carries_on_when_lattice_is_broken(model, gone):
    lattice("install", "pi")
    loader = Path(".pi/extensions/lattice.js")
    if gone == "store":
        Path(".lattice").rename("elsewhere")
    else:
        old = {"interpreter": '", "-P"', "package": 'index.js"'}[gone]
        loader.write_text(loader.read_text().replace(old, f"gone{old}"))
    output = build_output(lines=600)
    model.script = [Call("bash", {"command": "sh build.sh"})]
    assert "lattice: " in pi(model, "Build it")
    assert model.results() == [output]
