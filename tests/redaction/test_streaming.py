import random
import tracemalloc

import pytest

from lattice.redaction import Redactor, StreamRedactor
from tests.redaction.samples import IN_CONTEXT, STRONG, key_lines, noise

MB = 1 << 20
FILLER = b"compiling the next module\n"


def streamed(data, size):
    redactor = StreamRedactor()
    pieces = [redactor.feed(data[start : start + size]) for start in range(0, len(data), size)]
    return b"".join([*pieces, redactor.finish()]), redactor.count


@pytest.mark.parametrize(("separator", "size"), [("\n", 4096), (" ", 65_537), ("\n", 3 * MB)])
def test_blocks_give_the_same_result_as_the_whole(separator, size):
    rng = random.Random(size)
    texts = [text.replace("§", secret) for text, secret, _ in IN_CONTEXT]
    texts += ["\n".join(key_lines()[0]), "building " * 3000] * 5
    data = separator.join(rng.choices(texts, k=1700)).encode()
    assert len(data) > 2 * MB
    assert streamed(data, size) == Redactor().clean(data)


@pytest.mark.parametrize("edge", [MB - (1 << 16), MB])
@pytest.mark.parametrize("first_line", [0, 1], ids=["whole", "without-begin"])
def test_a_key_across_the_edge_of_the_window_is_cleaned(edge, first_line):
    lines, body = key_lines()
    data = (FILLER * 50_000)[: edge - 200] + b"\n" + "\n".join(lines[first_line:]).encode() + FILLER * 9000
    cleaned, count = streamed(data, 1 << 16)
    assert (cleaned, count) == Redactor().clean(data)
    assert not any(line.encode() in cleaned for line in body)


@pytest.mark.parametrize("opening", [b"DB_PASSWORD=", b"data "], ids=["secret", "harmless"])
def test_an_endless_line_takes_bounded_memory(opening):
    block, redactor = noise(1 << 16).encode(), StreamRedactor()
    tracemalloc.start()
    size = len(redactor.feed(opening)) + sum(len(redactor.feed(block)) for _ in range(400))
    size += len(redactor.finish())
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert size == len(Redactor().clean(opening + block * 400)[0])
    assert peak < 8 * MB


def test_preview_shows_what_is_held_back_and_changes_nothing():
    redactor = StreamRedactor()
    assert redactor.feed(f"DB_PASSWORD={STRONG}\n".encode()) == b""
    assert redactor.preview() == b"DB_PASSWORD=[REDACTED:password]\n"
    redactor.feed(b"done\n")
    assert (redactor.finish(), redactor.count) == (b"DB_PASSWORD=[REDACTED:password]\ndone\n", 1)
