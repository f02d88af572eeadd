"""Every screen, used in a browser as a person would use it."""

import re

import pytest
from playwright.sync_api import expect

from tests.support import canonical, claude_log, say, write
from tests.web.support import full_session, long_session


def clipboard(tab):
    expect(tab.locator("#notice")).to_have_text("Copied")
    return tab.evaluate("navigator.clipboard.readText()")


def many_sessions(store, count):
    for n in range(count):
        day = f"2026-{1 + n // 28:02}-{1 + n % 28:02}"
        write(store.path.parent / "logs" / f"s{n}.jsonl", claude_log(f"s{n}", f"Topic {n}.", day=day))
    store.add(store.path.parent / "logs")


def test_an_empty_store_says_how_to_fill_it_and_then_follows_it(store, tab):
    expect(tab.locator("main")).to_contain_text("lattice add --all")
    say(store, "s1", "The doomed aardvark.")
    tab.get_by_text("The doomed aardvark.").click()
    expect(tab.locator(".said")).to_contain_text("aardvark")
    store.forget(store.ls()[0].id)
    expect(tab.get_by_role("alert")).to_contain_text("No conversation")
    assert "aardvark" not in tab.content()
    tab.go_back()
    expect(tab.locator("main")).to_contain_text("Nothing is stored yet")


def test_a_growing_conversation_keeps_its_open_folds(store, tab):
    conversation = full_session(store)
    tab.goto(f"/c/{conversation}")
    tab.locator("summary", has_text="make lint").click()
    log = store.path.parent.parent / "logs/shop.jsonl"
    last = log.read_text(encoding="utf-8").splitlines()[-1].replace("shop/15", "shop/16")
    write(log, log.read_bytes() + last.replace("They stay.", "One more thing.").encode() + b"\n")
    store.add(log)
    expect(tab.get_by_text("One more thing.")).to_be_visible()
    expect(tab.locator("pre", has_text="no rule for lint")).to_be_visible()


def test_sessions_come_by_day_with_subagents_folded_and_can_be_filtered(store, tab):
    full_session(store)
    say(store, "s2", "A later session.", day="2026-03-05")
    store.add(write(store.path.parent / "a.json", canonical("a", {"role": "user", "content": "No date."})))
    tab.reload()
    expect(tab.locator(".day")).to_have_text(["Thu 5 Mar 2026", "Sun 1 Mar 2026", "Undated"])
    expect(tab.get_by_text("Review the backoff")).to_be_hidden()
    tab.get_by_text("1 subagent").click()
    expect(tab.get_by_text("Review the backoff")).to_be_visible()

    tab.get_by_label("file").fill("retry.py")
    tab.keyboard.press("Enter")
    expect(tab.locator(".session .title")).to_have_text(["Why do uploads stall?"])
    expect(tab).to_have_url("/?file=retry.py")
    tab.get_by_text("Clear filters").click()
    tab.locator(".chart a").last.click()
    expect(tab.locator(".session .title")).to_have_text(["A later session."])
    expect(tab.get_by_label("since")).to_have_value("2026-03-05")


def test_a_long_list_grows_and_back_returns_to_the_place(store, tab):
    many_sessions(store, 130)
    tab.reload()
    expect(tab.locator(".session")).to_have_count(60)
    for count in (120, 130):
        tab.keyboard.press("End")
        expect(tab.locator(".session")).to_have_count(count)
    tab.get_by_text("Topic 40.").click()
    expect(tab.locator("h1")).to_have_text("Topic 40.")
    tab.go_back()
    expect(tab.get_by_text("Topic 40.")).to_be_in_viewport()


def test_search_by_keyboard_leads_to_the_message_and_back(store, tab):
    long_session(store)
    tab.reload()
    tab.keyboard.press("/")
    tab.keyboard.type("word170x")
    expect(tab).to_have_url("/search?q=word170x")
    expect(tab.locator(".hit mark").first).to_have_text("word170x")
    expect(tab.locator(".hits h2").first).to_contain_text("Question 0 of many?")
    expect(tab.locator(".verdict")).to_contain_text(re.compile(r"confidence\s+[01]\.\d\d"))
    tab.keyboard.press("Enter")
    expect(tab.locator(".hit a").first).to_be_focused()
    tab.keyboard.press("Enter")
    expect(tab.locator(".target")).to_contain_text("Answer 170")
    expect(tab.locator(".target")).to_be_in_viewport()
    tab.wait_for_function("() => [...CSS.highlights.get('match') ?? []].join() === 'word170x'")
    tab.go_back()
    expect(tab.get_by_label("Search", exact=True)).to_have_value("word170x")
    tab.go_back()
    expect(tab.locator(".session")).to_have_count(1)


def test_j_and_k_move_through_a_list(store, tab):
    many_sessions(store, 3)
    tab.reload()
    for key in ("j", "j", "j", "k", "Enter"):
        tab.keyboard.press(key)
    expect(tab.locator("h1")).to_have_text("Topic 1.")


def test_search_filters_and_offers_the_nearest_hits(store, tab):
    full_session(store)
    tab.goto("/search?q=backoff")
    tab.get_by_label("role").select_option("user")
    expect(tab).to_have_url("/search?q=backoff&role=user")
    expect(tab.locator(".excerpt")).to_have_text(["Add a backoff, please."])
    tab.goto("/search?q=which+penguin+volcano+chocolate+has+a+backoff")
    expect(tab.locator(".verdict")).to_contain_text("nearest hits")
    expect(tab.locator(".hit mark").first).to_have_text("backoff")
    tab.goto("/search?q=buried+wombat")
    tab.get_by_text("open the output at this place").click()
    expect(tab.locator(".whole")).to_contain_text("the buried wombat")


def test_a_conversation_shows_each_kind_of_step(store, tab):
    tab.goto(f"/c/{full_session(store)}")
    expect(tab.locator(".prose strong")).to_have_text("together")
    expect(tab.locator(".prose .t-keyword").first).to_have_text("while")
    expect(tab.locator(".said img")).to_have_js_property("naturalWidth", 7)
    expect(tab.locator(".diff .added").first).to_have_text("def retry_delay(attempt):")
    expect(tab.locator(".failure")).to_have_text("make: no rule for lint")
    expect(tab.locator(".said.abandoned")).to_contain_text(["Delete the tests.", "They are gone."])
    for folded in (tab.locator(".thinking .prose"), tab.locator("pre", has_text="File created.")):
        expect(folded).to_be_hidden()
    tab.locator(".thinking summary").click()
    expect(tab.locator(".thinking .prose")).to_be_visible()
    tab.locator(".step", has_text="Task").locator("a.subagent").click()
    tab.get_by_text("subagent of").click()
    expect(tab.locator("h1")).to_have_text("Why do uploads stall?")


def test_a_receipt_opens_its_whole_output_in_pieces(store, tab):
    tab.goto(f"/c/{full_session(store)}")
    tab.locator("summary", has_text="make test").click()
    expect(tab.locator(".output:visible")).to_have_text(re.compile("^tests/gateway/test_case_0000"))
    tab.get_by_text("Open the full output").click()
    expect(tab.locator(".piece")).to_have_count(1)
    for count in (2, 3):
        tab.keyboard.press("End")
        expect(tab.locator(".piece")).to_have_count(count)
    whole = store.raw(store.search("wombat").results[0].id).decode()
    assert "".join(tab.locator(".whole pre").all_text_contents()) == whole


def test_a_message_has_a_link_a_citation_and_raw_bytes(store, tab):
    tab.goto(f"/c/{full_session(store)}")
    hit = store.search("Add a backoff", phrase=True).results[0]
    message = tab.locator(".said", has_text="Add a backoff")
    message.get_by_role("link", name="link").click()
    expect(tab.locator(".target")).to_contain_text("Add a backoff")
    message.get_by_role("link", name="raw").click()
    expect(tab.locator("body")).to_have_text(store.raw(hit.id).decode())
    tab.go_back()
    message.get_by_role("link", name="cite").click()
    expect(tab.locator(".citation")).to_contain_text(hit.source.sha256)
    tab.get_by_text("Copy citation").click()
    assert clipboard(tab) == f"{hit.source.path}:3 ({hit.id})"


def test_buttons_copy_the_resume_command_and_the_handoff(store, tab):
    conversation = full_session(store)
    tab.goto(f"/c/{conversation}")
    tab.get_by_text("Copy resume command").click()
    assert clipboard(tab) == f"lattice resume {conversation[:16]}"
    tab.reload()
    tab.get_by_text("Copy handoff").click()
    assert clipboard(tab) == store.handoff(conversation).text


def test_a_long_conversation_loads_in_pieces_and_has_a_whole_outline(store, tab):
    tab.goto(f"/c/{long_session(store)}")
    expect(tab.locator("#outline li")).to_have_count(200)
    expect(tab.locator(".said")).to_have_count(100)
    for number in (30, 120):  # One is on this page, and the other is not.
        tab.locator("#outline").get_by_text(f"Question {number} of").click()
        expect(tab.locator(".said", has_text=f"Question {number} of")).to_be_in_viewport()
    tab.get_by_text("Earlier messages").click()
    expect(tab.locator(".said").first).to_contain_text("Question 50 of")
    expect(tab.locator(".said", has_text="Question 100 of")).to_be_in_viewport()
    tab.get_by_text("Jump to the end").click()
    expect(tab.get_by_text("Answer 199,")).to_be_in_viewport()


def test_blame_leads_from_a_file_to_the_edit(store, tab):
    full_session(store)
    tab.get_by_role("link", name="Blame").click()
    tab.get_by_label("Find a file").fill("RETRY")
    expect(tab.locator(".path")).to_have_text(["src/retry.py"])
    tab.locator(".path").click()
    expect(tab.locator(".run:not(.written)")).to_have_text("import random")
    expect(tab.locator(".run.written pre")).to_contain_text("return min(30, 2**attempt)")
    tab.get_by_text("Add a backoff, please.").click()
    expect(tab.locator(".target .diff")).to_contain_text("def retry_delay")


def test_stats_chart_what_was_chosen(store, tab):
    full_session(store)
    tab.get_by_role("link", name="Stats").click()
    expect(tab.locator(".tiles [aria-current] b")).to_have_text(str(store.stats().totals.prompts))
    tab.locator(".tiles").get_by_text("tool calls").click()
    expect(tab.locator(".chart title")).to_have_text("2026-03-01: 4 tool calls")
    expect(tab.locator("section", has_text="By tool").locator(".bar").first).to_have_text("Bash 2")


def test_the_log_leads_to_a_diff_and_on_to_the_message(store, tab):
    many_sessions(store, 15)
    say(store, "s3", "Topic 3.", "A late reply.", day="2026-01-04")
    store.tag("v1")
    tab.get_by_role("link", name="Log", exact=True).click()
    expect(tab.locator(".snapshot")).to_contain_text(["v1", "+15 conversations"])
    tab.locator(".snapshot").last.click()
    tab.keyboard.press("End")
    expect(tab.locator(".hits")).to_have_count(15)
    tab.go_back()
    tab.locator(".snapshot").first.click()
    expect(tab.locator(".new .title")).to_have_text(["A late reply."])
    tab.locator(".new").click()
    expect(tab.locator(".target")).to_contain_text("A late reply.")


def test_it_works_without_a_script(store, open_tab):
    long_session(store)
    tab = open_tab(java_script_enabled=False)
    tab.get_by_label("Search", exact=True).fill("word140x")
    tab.keyboard.press("Enter")
    tab.locator(".hit a").first.click()
    expect(tab.locator(".target")).to_be_in_viewport()
    tab.get_by_text("Later messages").click()
    expect(tab.locator(".said").first).to_contain_text("Question 150 of")
    tab.get_by_text("All prompts").click()
    expect(tab.locator("#outline li")).to_have_count(200)


@pytest.mark.parametrize(("theme", "background"), [("light", "252, 252, 251"), ("dark", "21, 23, 26")])
def test_every_screen_fits_400_pixels_in_either_theme(store, open_tab, theme, background):
    conversation = full_session(store)
    say(store, "wide", "x" * 500, f"| a | b |\n|--:|---|\n| {'y' * 300} | z |\n\n```\n{'w' * 300}\n```")
    wide = store.search("x" * 50, phrase=True).results[0]
    tab = open_tab(viewport={"width": 400, "height": 700}, color_scheme=theme)
    screens = ["/", "/search?q=backoff", f"/c/{conversation}", f"/r/{wide.id}", f"/r/{wide.id}/text"]
    for path in [*screens, "/blame/", "/blame/src/retry.py", "/stats", "/log", "/log/HEAD"]:
        assert tab.goto(path).status == 200
        assert tab.evaluate("document.documentElement.scrollWidth") <= 400, path
        expect(tab.locator("body")).to_have_css("background-color", f"rgb({background})")
