import pytest

from lattice.web.markdown import markdown


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("[the docs](https://docs.invalid/a%20b)", "the docs (https://docs.invalid/a b)"),
        ("[retry.py](/srv/shop/retry.py:12)", "retry.py"),
        ("<https://docs.invalid>", "https://docs.invalid"),
        ("![a chart](https://docs.invalid/c.png)", "[image: a chart] (https://docs.invalid/c.png)"),
        ("[note]: # (unseen)", "[note]: # (unseen)"),
        ("<b>bold</b>", "<b>bold</b>"),
    ],
)
def test_links_images_and_html_stay_text(text, shown):
    html = markdown(text)
    assert html.striptags() == shown
    assert [tag for tag in ("<a", "<img", "<b") if tag in html] == []


def test_a_table_is_aligned_without_a_style():
    assert '<td class="right">1</td>' in markdown("| n |\n|--:|\n| 1 |")
