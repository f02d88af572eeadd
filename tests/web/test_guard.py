from urllib.parse import urlsplit

import pytest

from tests.web.support import Client, serving


def test_nothing_is_served_without_the_token_or_the_cookie(server, client):
    stranger, token = Client(server.port), urlsplit(server.url).query.removeprefix("token=")
    paths = [
        "/",
        "/static/page.js",
        "/revision",
        "/nowhere",
        "/?token=",
        "/?token=%C3%A9",
        f"/?token={token}x",
    ]
    assert {stranger.get(path).status for path in paths} == {403}
    for value in ("", token, "é"):
        assert stranger.get("/", Cookie=f"lattice-{server.port}={value}").status == 403
    assert client.get("/").status == 200


def test_the_token_is_swapped_for_a_cookie_of_this_port(server):
    token = urlsplit(server.url).query
    reply = Client(server.port).get(f"/search?q=a+b&{token}")
    assert (reply.status, reply.getheader("Location")) == (303, "/search?q=a+b")
    cookie = reply.getheader("Set-Cookie")
    assert cookie.startswith(f"lattice-{server.port}=")
    assert cookie.endswith("; HttpOnly; Path=/; SameSite=lax")
    for path in ("//other.invalid/", "/%5Cother.invalid/"):
        assert Client(server.port).get(f"{path}?{token}").getheader("Location")[1] not in "/\\"


def test_the_address_that_a_browser_is_started_with_works_once(server):
    path = f"/?{urlsplit(server.single_use_url()).query}"
    assert [Client(server.port).get(path).status for _ in range(2)] == [303, 403]


def test_a_foreign_host_is_refused_even_with_the_token(server, client):
    path = f"/?{urlsplit(server.url).query}"
    for host in ("other.invalid", f"other.invalid:{server.port}", "127.0.0.1", "127.0.0.1.other.invalid", ""):
        assert client.get(path, Host=host).status == 403
    assert client.get("/", Host=f"localhost:{server.port}").status == 200


@pytest.mark.parametrize("site", ["same-site", "cross-site"])
def test_another_page_may_link_here_but_load_nothing(client, site):
    kinds = ("document", "iframe", "image", "empty")
    statuses = [client.get("/", Sec_Fetch_Site=site, Sec_Fetch_Dest=kind).status for kind in kinds]
    assert statuses == [200, 403, 403, 403]


def test_every_reply_binds_the_browser(server, client):
    for reply in (client.get("/"), client.get("/nowhere"), Client(server.port).get("/")):
        assert reply.getheader("Content-Security-Policy").startswith("default-src 'none';")
        assert "unsafe" not in reply.getheader("Content-Security-Policy")
        assert reply.getheader("Cache-Control") == "no-store"
        assert reply.getheader("Referrer-Policy") == "no-referrer"


def test_the_token_leaves_the_address_and_the_back_button(server, tab):
    assert tab.url == f"http://127.0.0.1:{server.port}/"
    assert tab.evaluate("document.cookie") == ""
    tab.go_back()
    assert tab.url == "about:blank"


def test_two_servers_do_not_share_a_cookie(store, server, tab):
    with serving(store) as second:
        assert tab.goto(f"http://127.0.0.1:{second.port}/").status == 403
        assert tab.goto(second.url).status == 200
        assert tab.goto("/").status == 200
