"""Stored text stays text, on every screen and in the exported file."""

from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from lattice.web.export import export_html
from tests.support import tool_result, tool_use, write
from tests.web.support import add, image, track, turns

ATTACK = (
    "</title></pre></style>\"'><script>window.hit=1</script><img src=/bait onerror=window.hit=1>"
    "<iframe src=/bait></iframe><style>@import '/bait';</style><meta http-equiv=refresh content='0;/bait'>"
)
MARKDOWN = (
    f"marmot {ATTACK}\n\n[a](javascript:window.hit=1) [b](/bait '{ATTACK}') ![{ATTACK}](/bait) ![c][d] "
    f"<http://bait.invalid/> [![e](/bait)](/bait)\n\n[d]: /bait\n\n```{ATTACK}\n{ATTACK}\n```\n\n"
    f"```html\n{ATTACK}\n```\n\n| {ATTACK} |\n|:-:|\n| x |\n\n<div>\n{ATTACK}\n</div>"
)
SVG = b'<svg xmlns="http://www.w3.org/2000/svg" onload="window.hit=1"><image href="/bait"/></svg>'
FILE = "a&amp;b' onclick='window.hit=1 #%3C.html"  # What every system allows in a name.
LIVE = """() => [...document.querySelectorAll('main *')].filter(
    (element) => element.matches('script, img, iframe, style, meta, [style]')
        || element.protocol && (element.origin !== location.origin || element.pathname === '/bait')
        || element.getAttributeNames().some((name) => name.startsWith('on'))
).map((element) => element.outerHTML)"""


@pytest.fixture
def hostile(store):
    records = turns(
        store,
        "s1",
        [{"type": "text", "text": MARKDOWN}, image(SVG, "image/svg+xml"), image(SVG + b" ")],
        [{"type": "thinking", "thinking": MARKDOWN}, {"type": "text", "text": MARKDOWN}],
        ATTACK,
        tool_use("c1", "Write", file_path=str(store.path.parent / FILE), content=ATTACK),
        tool_result("c1", ATTACK),
        tool_use("c2", "Edit", file_path=ATTACK, old_string=ATTACK, new_string=ATTACK * 2),
        tool_result("c2", store.put(f"{ATTACK}\n" * 200, tool=ATTACK, arguments=ATTACK).content),
        tool_use("c3", ATTACK, command=ATTACK),
        [tool_result("c3", ATTACK)[0] | {"is_error": True}],
        gitBranch=ATTACK,
    )
    records[1]["message"] |= {"model": ATTACK, "usage": {"output_tokens": 1}}
    track(store, {FILE: ATTACK})
    add(store, "s2", turns(store, "s2", f"Elsewhere {ATTACK}", cwd=ATTACK))
    return add(store, "s1", records)


def assert_inert(tab, url):
    fetched = []
    tab.on("request", lambda request: fetched.append(request.url))
    tab.goto(url)
    assert "window.hit=1" in tab.locator("main").text_content(), url
    assert (tab.evaluate(LIVE), tab.evaluate("window.hit")) == ([], None), url
    assert [each for each in fetched if "/bait" in each and each != tab.url] == []


def test_no_screen_obeys_it_even_without_the_policy(store, hostile, open_tab):
    tab = open_tab(bypass_csp=True)
    record, attack = store.search("marmot").results[0].id, quote(ATTACK, safe="")
    output = store.page(hostile).steps[-2].receipts[0].observation
    screens = [
        *("/", f"/?branch={attack}", f"/?since={attack}", "/search?q=marmot+script+onerror", "/stats"),
        *(f"/search?q={attack}&phrase=1", f"/c/{hostile}", f"/c/{hostile}/outline", "/log/HEAD"),
        *(f"/r/{record}?mark={attack}", f"/r/{record}/text", f"/r/{output}/text", "/blame/"),
        *(f"/blame/{quote(FILE)}", f"/blame/{attack}"),
    ]
    for path in screens:
        assert_inert(tab, path)
    tab.goto("/blame/")
    tab.locator(".path").click()
    expect(tab.locator("h1")).to_have_text(FILE)
    tab.goto(f"/r/{output}/raw")
    expect(tab.locator("body")).to_contain_text(ATTACK)


def test_nor_does_the_exported_file(store, hostile, open_tab, tmp_path):
    file = write(tmp_path / "export.html", b"".join(export_html(store, hostile)))
    assert_inert(open_tab(bypass_csp=True), file.as_uri())
