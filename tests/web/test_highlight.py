import html
import re

import pytest

from lattice.web.highlight import code_block, diff_lines, file_lines


@pytest.mark.parametrize("language", ["python", "console", "raw", "robotframework", "json", "no-such", ""])
def test_colour_never_changes_the_text(language):
    code = '\n\tif a < "b\r":  # \x0c c\n"""open\n\n$ ls'
    assert html.unescape(re.sub("<[^>]*>", "", code_block(code, language))) == code


def test_a_token_over_several_lines_is_coloured_on_each():
    assert file_lines(["/* a", "b */"], r"C:\shop\main.go") == [
        '<span class="t-comment">/* a</span>',
        '<span class="t-comment">b */</span>',
    ]


def test_a_very_long_line_stays_plain():
    assert file_lines(["if " * 1000], "a.py") == ["if " * 1000]


def test_a_diffs_signs_become_classes():
    lines = diff_lines([" a", "@@", "-b", "+@c", ""], "notes")
    assert lines == [("kept", "a"), ("gap", ""), ("removed", "b"), ("added", "@c"), ("kept", "")]
