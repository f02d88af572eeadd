"""What a receipt stands for can be found again, and comes back byte for byte."""

import json
import runpy
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.benchmarks import pressure
from tests.support import ROOT, assert_sound, claude_log, has, lattice, long_output, write

FACT = "the numbat quota is 4417"
FILLERS = {
    "not UTF-8": b"caf\xe9 \xff\xfe\x00\x80\x80\x80\x80\x80 row\n",
    "colour codes": b"\x1b[1;32m\x1b[4m\x1b[38;5;208mok\x1b[0m\n",
    "one line": b'{"key":"value"},',
    "one word": b"x",
    "wide characters": "日本語のログ🙂".encode(),
}


@pytest.mark.parametrize("filler", FILLERS.values(), ids=FILLERS)
@pytest.mark.parametrize("after", [0, 20_000])
def test_awkward_output_is_searchable_to_its_end(store, filler, after):
    data = filler * (70_000 // len(filler)) + f" {FACT} ".encode() + filler * (after // len(filler))
    observation = json.loads(store.put(data).content)["id"]
    for _ in ("pending", "committed"):
        assert store.raw(observation) == data
        for phrase in (False, True):
            step = store.search("numbat quota", phrase=phrase).results[0].next_action.arguments
            assert FACT in store.show(step["id"], offset=step["offset"]).text
        assert FACT in store.show(observation, grep="NUMBAT").matches[0].text
        store.commit()


def test_eight_puts_during_an_import_lose_nothing(store, home):
    for number in range(30):
        write(home / "logs" / f"{number}.jsonl", claude_log(f"s{number}", *(f"turn {n}" for n in range(100))))
    outputs = [long_output(f"job{number}", f"marker{number}x") for number in range(8)]
    with ThreadPoolExecutor(9) as pool:
        adding = pool.submit(lattice, "add", home / "logs")
        receipts = [json.loads(done.stdout) for done in pool.map(lambda o: lattice("put", stdin=o), outputs)]
        adding.result()
    assert [store.raw(receipt["id"]).decode() for receipt in receipts] == outputs
    assert all(has(store, f"marker{number}x") for number in range(8))
    assert_sound(store)


def test_a_fact_outside_every_preview_is_recovered():
    run = pressure.trial(seed=0)
    assert run.recovered and not run.leaked and run.bytes_before_search <= pressure.MOST_BYTES_SEEN


def test_the_example_recovers_its_line(capsys):
    runpy.run_path(str(ROOT / "examples" / "agent_loop.py"), run_name="__main__")
    assert capsys.readouterr().out.endswith("note: the refund window is 45 days\n")
