"""The routes over plain HTTP."""

import re

import pytest

from tests.support import say, tool_result, tool_use, write
from tests.web.support import add, full_session, image, png, track, turns

MISTAKES = {
    "/?since=zork": (400, "zork"),
    "/?since=2026-03-05&until=2026-03-01": (400, "ends"),
    "/?agent=nobody": (400, "no agent"),
    "/?page=0": (400, "whole number"),
    "/?page=%C2%B2": (400, "whole number"),
    "/stats?measure=__class__": (400, "no measure"),
    "/search?q=a&until=2026-13-45": (400, "2026-13-45"),
    "/search?q=a&n=-1": (400, "whole number"),
    "/c/0000000": (404, "No conversation"),
    "/c/%00": (404, "No conversation"),
    "/c/s1?page=9": (400, "no page 9"),
    "/r/0000000": (404, "Nothing in the store"),
    "/r/0000000/raw": (404, "Nothing in the store"),
    "/r/HEAD": (404, "No record"),
    "/r/HEAD/text": (404, "No record"),
    "/r/s1:1/images/0": (404, "no such image"),
    "/log/s1": (404, "No snapshot"),
    "/blame/": (400, "not in a git checkout"),
    "/static/../app.py": (404, "no such page"),
}


def test_a_mistake_gets_a_plain_page_that_names_it(store, client):
    say(store, "s1", "Hello.")
    for path, (status, cause) in MISTAKES.items():
        reply = client.get(path)
        assert (reply.status, cause in reply.text) == (status, True), path
    assert client.get("/", "POST").status == 405


def test_odd_parameters_are_no_failure(store, client):
    full_session(store)
    names = [
        "q",
        "page",
        "n",
        "since",
        "project",
        "branch",
        "host",
        "file",
        "conversation",
        "tool",
        "offset",
        "c",
    ]
    for value in ("%00", "%FF", "9" * 15, "~nobody/%25_"):
        for path in ("/?", "/search?q=backoff&", "/r/shop:3/text?", "/r/shop:3?"):
            for name in names:
                assert client.get(f"{path}{name}={value}").status < 500, (path, name, value[:20])


@pytest.mark.posix("symbolic links")
def test_blame_shows_only_what_git_tracks(store, client, home):
    project, outside = store.path.parent, write(home / "outside/secret.txt", "ocelot")
    track(store, {"kept.txt": "public", "swapped.txt": "public", "folder/secret.txt": "public"})
    write(project / ".env", "ocelot")
    for name, target in {"swapped.txt": project / ".env", "folder": outside.parent}.items():
        (project / name).rename(project / f"{name}.old")
        (project / name).symlink_to(target)
    assert "public" in client.get("/blame/kept.txt").text
    escapes = [
        "../outside/secret.txt",
        "%2e%2e/outside/secret.txt",
        outside.as_posix(),
        ".env",
        ".git/config",
    ]
    for path in [*escapes, "swapped.txt", "folder/secret.txt", "kept.txt%00"]:
        reply = client.get(f"/blame/{path}")
        assert (reply.status in (400, 404), "ocelot" in reply.text) == (True, False), path


def test_a_long_file_comes_in_pieces(store, client):
    track(store, {"long.py": "".join(f"x = {n}\n" for n in range(1200))})
    pages = [client.get(f"/blame/long.py?page={number}").text for number in (1, 2)]
    assert re.findall(r'data-line="(\d+)"', "".join(pages)) == [str(n) for n in range(1, 1201)]
    assert ['rel="next"' in page for page in pages] == [True, False]


def test_a_record_that_forks_share_opens_in_the_conversation_asked_for(store, client):
    first = turns(store, "s1", "Shared.", "The first way.")
    fork = [first[0], *turns(store, "s2", "Shared.", "The second way.", "And on.")[1:]]
    ids = add(store, "s1", first), add(store, "s2", fork)
    record = store.page(ids[0]).steps[0].message.id
    for conversation, reply in zip(ids, ("The first way.", "The second way."), strict=True):
        assert reply in client.get(f"/r/{record}?c={conversation}").text
    store.forget(ids[0])
    assert "The second way." in client.get(f"/r/{record}?c={ids[0]}").text


def test_a_link_outlasts_a_redaction_that_the_page_shows_at_once(store, client):
    say(store, "s1", "The door code is tangerine-falcon today.")
    record, before = store.search("door").results[0].id, client.get("/revision").text
    assert "tangerine" in client.get(f"/r/{record}").text
    store.redact("tangerine-falcon")
    text = client.get(f"/r/{record}").text
    assert ("The door code" in text, "tangerine" in text) == (True, False)
    assert client.get("/revision").text != before


def test_a_long_output_is_cut_and_leads_to_the_rest(store, client):
    output = "\x1b[31mred\x1b[0m \u202egnp.exe\n" + "filler\n" * 2000 + "the end"
    records = turns(store, "s1", "Go.", tool_use("c", "Bash", command="ls"), tool_result("c", output))
    page = client.get(f"/c/{add(store, 's1', records)}").text
    assert (r"red \u202egnp.exe" in page, "the end" in page) == (True, False)
    assert "the end" in client.get(re.search(r'class="rest" href="(.*?)"', page)[1]).text


@pytest.mark.parametrize("claimed", ["image/png", "text/html"])
def test_an_image_is_served_as_what_its_bytes_are(store, client, claimed):
    page = client.get(f"/c/{add(store, 's1', turns(store, 's1', [image(png(3), claimed)]))}").text
    reply = client.get(re.search(r'<img src="(/r/.*?)"', page)[1])
    assert (reply.getheader("Content-Type"), reply.data) == ("image/png", png(3))


def test_an_output_without_a_conversation_is_shown_alone(store, client):
    artifact = store.put("a lone output", tool="Bash").artifact
    assert "a lone output" in client.get(client.get(f"/r/{artifact}").getheader("Location")).text
