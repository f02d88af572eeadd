import json
import random
from io import BytesIO

import pytest

from lattice.sources.own_output import is_own_reply
from lattice.vault.failures import failures
from lattice.vault.preview import cost, preview
from tests.support import long_output

PIECES = [
    b'"',
    b"\\",
    b"\x00",
    b"\xff",
    b"\n",
    b"\r\n",
    b"\x1b[31m",
    b"ERROR: ",
    b"word ",
    "日🙂\u2028".encode(),
]


@pytest.mark.parametrize("seed", range(40))
def test_a_preview_fits_any_room(seed):
    rng = random.Random(seed)
    data = b"".join(rng.choices(rng.sample(PIECES, rng.randint(1, 6)), k=rng.choice([1, 50, 3000])))
    room = rng.choice([0, 10, 30, 120, 700, 3700])
    assert cost(preview(BytesIO(data), room)) <= room
    assert cost(preview(BytesIO(data), room, spare=300)) <= room + 300


@pytest.mark.parametrize("limit", [512, 4096])
def test_a_receipt_is_one_bounded_line_that_leads_to_the_rest(store, limit):
    store.configure("vault.receipt_max_bytes", limit)
    data = b"".join(PIECES) * 900
    text = store.put(data, tool='"\x00é' * 500, error=True, get_tool="context_vault_obs_get").content
    receipt = json.loads(text)
    assert len(text.encode()) <= limit and len(text.splitlines()) == 1 and is_own_reply(text)
    assert receipt["untrusted"] and receipt["next_action"]["tool"] == "context_vault_obs_get"
    assert store.raw(receipt["next_action"]["arguments"]["id"]) == data


@pytest.mark.parametrize(
    "failure",
    [
        "FAILED tests/test_cart.py::test_total",
        "E   assert 3 == 4",
        "error[E0308]: mismatched types",
        "src/cart.ts(3,1): error TS2304: Cannot find name",
        "--- FAIL: TestTotal (0.00s)",
        "KeyError: 'total'",
        "not ok 7 - totals",
        "  ✕ adds the totals",
        "npm ERR! code ELIFECYCLE",
        "sh: 1: cmake: not found",
    ],
)
def test_a_preview_has_the_start_the_failure_and_the_end(failure):
    data = f"start\n{long_output('error_handling', failure)}end\n".encode()
    shown = preview(BytesIO(data), 1500)
    assert shown.startswith("start") and shown.endswith("end")
    assert f"[… byte {data.index(failure.encode())}] {failure}\n" in shown


def test_repeated_noise_does_not_hide_a_failure():
    noise = "".join(f"ERROR retry {number} of the poll\n" for number in range(900))
    assert "FATAL: disk gone" in preview(BytesIO(f"{noise}FATAL: disk gone\n{noise}".encode()), 1000)


def test_a_failure_at_the_start_of_a_block_is_found():
    lines = (b"." * 1023 + b"\n") * 1025
    output = lines + b"E   1 != 2\n" + lines
    assert [line.text for line in failures(BytesIO(output), 0, len(output))] == ["E   1 != 2"]
