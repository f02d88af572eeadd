import pytest

from tests.support import claude_record, jsonl, long_output, say, tool_result, tool_use, write

ERROR = "src/orders/tax.py:88: TypeError: unsupported operand for rounding 'net_total' in batch 4411"


@pytest.fixture
def fixed(store, home):
    turns = [
        ("user", "Run the nightly job."),
        ("assistant", tool_use("t", "Bash", command="make nightly")),
        ("user", tool_result("t", long_output("nightly", middle=ERROR))),
        ("assistant", "A column came back as text."),
        ("assistant", "I cast it to Decimal on reading, and the job passes."),
    ]
    store.add(
        write(home / "s1.jsonl", jsonl(*(claude_record("s1", n, *turn) for n, turn in enumerate(turns))))
    )
    say(store, "s2", *(f"In batch {n} the rounding of an operand is unsupported by type." for n in range(30)))
    return store


def trace(count):
    return "Traceback (most recent call last):\n" + "".join(
        f'  File "/srv/app/step_{n}.py", line {n}, in StageRunner{n}\n    run(stage{n})\n'
        for n in range(count)
    )


@pytest.mark.parametrize(
    "pasted",
    [
        ERROR,
        "lib/billing/vat.py:7: TypeError: unsupported operand for rounding 'gross' in batch 9",
        "2026-05-03 10:00:01 QuotaWorker TypeError: unsupported operand for rounding 'fee' in batch 12",
        f"{trace(400)}TypeError: unsupported operand for rounding 'x' in batch 1",
    ],
    ids=["the same", "another place", "a date and a new name", "a long trace"],
)
def test_an_error_is_found_again_with_what_fixed_it(fixed, pasted):
    answer = fixed.search(pasted, max_bytes=8000)
    assert [hit.source.line for hit in answer.results[:3]] == [3, 4, 5]
    assert ERROR in answer.results[0].text


def test_another_error_with_the_same_trace_is_not_taken_for_it(fixed):
    fixed.put(f"{trace(5)}KeyError: the tenant has no locale")
    pasted = f"{trace(5)}ZlibError: inflating hit a corrupt dictionary"
    assert fixed.search(pasted).abstained


def test_a_quoted_line_beats_its_scattered_words(store):
    line = "keep the lease until the writer has flushed"
    say(store, "s1", *(f"Has the writer flushed? Keep lease {n} until the end." for n in range(20)))
    store.put(long_output("api", middle=f"# {line}"))
    assert line in store.search(line).results[0].text


def test_the_fix_comes_before_the_errors_other_occurrences(fixed):
    for number in range(3):
        fixed.put(long_output(f"run {number}", middle=ERROR.replace("4411", str(number))))
    assert [hit.source.line for hit in fixed.search(ERROR).results[:4]] == [3, 4, 5, None]
