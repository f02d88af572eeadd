from playwright.sync_api import expect

from lattice.web.export import export_html
from tests.support import write
from tests.web.support import full_session, long_session


def test_the_file_looks_like_the_page_and_needs_nothing_else(store, tab, tmp_path):
    conversation = full_session(store)
    look = "(said) => said.map((each) => [getComputedStyle(each).background, each.clientWidth])"
    tab.goto(f"/c/{conversation}")
    on_the_page = tab.locator(".said").evaluate_all(look)

    file = write(tmp_path / "export.html", b"".join(export_html(store, conversation))).as_uri()
    fetched = []
    tab.on("request", lambda request: fetched.append(request.url))
    tab.goto(file)
    assert tab.locator(".said").evaluate_all(look) == on_the_page
    expect(tab.locator(".said img")).to_have_js_property("naturalWidth", 7)
    tab.locator("summary", has_text="make test").click()
    expect(tab.locator("pre", has_text="the buried wombat")).to_be_visible()
    assert tab.locator("a:not([href^='#']), script").count() == 0
    assert fetched == [file]


def test_it_holds_every_page(store):
    html = b"".join(export_html(store, long_session(store))).decode()
    assert html.count("<article") == 400


def test_a_receipt_stays_where_its_output_is_gone(store):
    conversation = full_session(store)
    store.forget(store.search("wombat").results[0].id)
    html = b"".join(export_html(store, conversation)).decode()
    assert "lattice_receipt" in html
    assert "wombat" not in html
