import json

import pytest

from lattice.redaction import Redactor, spans
from tests.redaction.samples import EMBEDDINGS, key_lines, noise

LAYOUTS = {
    "file": "\n".join,
    "crlf": "\r\n".join,
    "one-line": " ".join,
    "env": "\\n".join,
    "arrows": lambda lines: "\n".join(f"{n:6}→{line}" for n, line in enumerate(lines, 98)),
    "tabs": lambda lines: "\n".join(f"{n:6}\t{line}" for n, line in enumerate(lines, 98)),
    "grep": lambda lines: "\n".join(f"deploy/id.pem:{n}:{line}" for n, line in enumerate(lines)),
    "diff": lambda lines: "\n".join(f"-{line}" for line in lines),
    "colour": lambda lines: "\n".join(f"\x1b[32m+{line}\x1b[m" for line in lines),
    "array": lambda lines: json.dumps(lines, indent=2),
    "source": lambda lines: " +\n".join(f'"{line}\\n"' for line in lines),
}
CUTS = {"whole": slice(None), "no-end": slice(-1), "no-start": slice(3, None)}


@pytest.mark.parametrize("embed", EMBEDDINGS.values(), ids=EMBEDDINGS)
@pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
@pytest.mark.parametrize("cut", CUTS.values(), ids=CUTS)
def test_no_line_of_a_key_survives(embed, layout, cut):
    lines, body = key_lines()
    cleaned = Redactor().clean_text(embed(f"opening words\n{layout(lines[cut])}\nclosing words"))
    unescaped = cleaned.replace("\\", "")
    assert [line for line in body if line[:8] in unescaped or line[-8:] in unescaped] == []
    assert "opening words" in cleaned and "closing words" in cleaned
    assert spans(cleaned.encode()) == []


@pytest.mark.parametrize(
    ("label", "headers"),
    [
        ("OPENSSH PRIVATE KEY", []),
        ("EC PRIVATE KEY", ["Proc-Type: 4,ENCRYPTED", "DEK-Info: AES-128-CBC," + "0F" * 16, ""]),
        ("PGP PRIVATE KEY BLOCK", ["Version: GnuPG v2", "Comment: release signing", ""]),
    ],
)
def test_the_armour_stays_around_one_marker(label, headers):
    lines, _ = key_lines(label, headers)
    expected = [lines[0], *headers, "[REDACTED:private-key]", lines[-1]]
    assert Redactor().clean_text("\n".join(lines)) == "\n".join(expected)


def test_a_cut_off_key_does_not_reach_into_the_next_member():
    lines, _ = key_lines()
    record = {"content": "\n".join(lines[:3]), "parentUuid": noise(40)}
    cleaned = json.loads(Redactor().clean_text(json.dumps(record)))
    assert cleaned == {**record, "content": lines[0] + "\n[REDACTED:private-key]"}
