import pytest

from lattice.cli.markdown import markdown_lines


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("The **cap** is `30`.", "The cap is 30."),
        ("Use Vec<String> in <div>[bold]it[/bold]</div>", "Use Vec<String> in <div>[bold]it[/bold]</div>"),
        ("[the docs](https://example.com/a)", "the docs (https://example.com/a)"),
        ("[1]: https://example.com/a", "[1]: https://example.com/a"),
        ("a\x1b]0;title\x07 &#x202e;b", "a\\x1b]0;title\\x07 \\u202eb"),
    ],
)
def test_markdown_is_rendered_and_hides_nothing(monkeypatch, text, shown):
    monkeypatch.setenv("NO_COLOR", "1")
    assert list(markdown_lines(text, 60)) == [shown]
