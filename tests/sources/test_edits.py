"""What commands write, and the commits that they make."""

import pytest

from lattice.sources.commits import commits_made
from lattice.sources.details import RecordDetails
from lattice.sources.edits import shell, whole_file
from lattice.sources.model import Event
from lattice.sources.outcomes import successful_edits


def python(script):
    return f"python3 - <<'EOF'\n{script}\nEOF"


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("cd src && cat >> a.py <<'EOF'\nx = $1\nEOF\npytest", {"src/a.py": ["+x = $1"]}),
        ("echo done | tee a.txt", {"a.txt": ["+done"]}),
        ("apply_patch <<'E'\n*** Begin Patch\n*** Add File: a\n+x\n*** End Patch\nE", {"a": ["+x"]}),
        (
            r"sed -i.bak -e 's/a\.b/c/g; s|^d\||e|' x y",
            {name: ["-a.b", "+c", "@@", "-d|", "+e"] for name in "xy"},
        ),
        ("find . -name '*.go' -exec sed -i '' 's/old/new/' {} +", {"*": ["-old", "+new"]}),
        (r"perl -0pi -e 's/f\(x\)/g(x)/' a.go", {"a.go": ["-f(x)", "+g(x)"]}),
        (r"sed -i 's/[0-9]*/n/; s/\(a\)/\1/; s/a/&&/' a", {}),
        ("sed 's/old/new/' a", {}),
        ("echo sed -i s/old/new/ a", {}),
        ("cat <<EOF\nonly printed\nEOF", {}),
        (python("from pathlib import Path\n(Path('d') / 'a').write_text('x' + 'y')"), {"d/a": ["+xy"]}),
        (
            python(
                "def swap(p, a, b):\n    with open(p) as f: s = f.read()\n"
                "    with open(p, 'w') as f: f.write(s.replace(a, b, 1))\n"
                "for name in ['x', 'y']: swap(name, 'old', 'new')"
            ),
            {name: ["-old", "+new"] for name in "xy"},
        ),
        (python("s = open('a').read()\nopen('a', 'w').write(s[:4] + 'new' + s[9:])"), {"a": ["+new"]}),
        (python("import sys\nsys.stdout.write(open('a').read().replace('x', 'y'))"), {}),
        (python("def f(): f(); open('a', 'w').write('x')\nf()"), {}),
        (python("s = 'write'\n" + "s += s\n" * 60), {}),
        (python("open('a', 'w').write("), {}),
    ],
)
def test_what_a_command_writes(command, expected):
    assert {edit.path: list(edit.diff) for edit in shell("call", command)} == expected


def test_a_call_id_may_recur():
    details = [RecordDetails(succeeded_calls=["call_0"])]
    for text, outcome in (("x", "failed_calls"), ("y", "succeeded_calls"), ("z", "succeeded_calls")):
        details += [
            RecordDetails(edits=whole_file("call_0", "a", text)),
            RecordDetails(**{outcome: ["call_0"]}),
        ]
    assert [edit.lines for _, edit in successful_edits(details)] == [["y"], ["z"]]


@pytest.mark.parametrize(
    ("command", "output", "hashes"),
    [
        ("git commit -m One", "[main (root-commit) 4f2a9c1] One\n 1 file changed", ["4f2a9c1"]),
        ("git -C app cherry-pick abc", "[detached HEAD 4f2a9c1] One", ["4f2a9c1"]),
        (
            "git commit -qm 'Add the backoff'; git log --oneline",
            "4f2a9c1 Add the backoff\n1111111 Start it all",
            ["4f2a9c1"],
        ),
        ("cat notes.txt", "[main 4f2a9c1] One", []),
    ],
)
def test_the_commits_that_a_command_made(command, output, hashes):
    events = [
        Event("assistant", "tool_call", command, call="c"),
        Event("tool", "tool_result", output, call="c"),
    ]
    assert commits_made(events) == hashes


def test_a_commit_counts_when_codex_reads_its_output_with_a_later_call():
    steps = [
        ('exec_command\n{"cmd":"git commit -m One"}', "Process running with session ID 17\nOutput:\n"),
        ('write_stdin\n{"session_id":18}', "Output:\n[main 1111111] From another command"),
        ('write_stdin\n{"session_id":17}', "Process running with session ID 17\nOutput:\n"),
        ('write_stdin\n{"session_id":17}', "Process exited with code 0\nOutput:\n[main 4f2a9c1] One"),
        ('write_stdin\n{"session_id":17}', "Output:\n[main 2222222] The number was given out again"),
    ]
    events = []
    for number, (call, output) in enumerate(steps):
        events.append(Event("assistant", "tool_call", call, call=f"c{number}"))
        events.append(Event("tool", "tool_result", output, call=f"c{number}"))
    assert commits_made(events) == ["4f2a9c1"]
