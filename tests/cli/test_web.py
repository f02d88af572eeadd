import json
import socket
import subprocess
import sys
import threading
import webbrowser
from urllib.parse import urlsplit

from lattice.web.server import Server
from tests.cli.support import Result
from tests.web.support import Client


def test_it_prints_its_address_at_once_and_serves_the_store(chat):
    command = [sys.executable, "-P", "-m", "lattice", "web", "--no-open", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        try:
            url = json.loads(process.stdout.readline())["url"]
            assert "Why do uploads stall?" in Client(urlsplit(url).port).enter(url).get("/").text
        finally:
            process.kill()


def test_the_browser_is_started_with_another_token(cli, store, monkeypatch):
    opened, started = [], threading.Event()
    monkeypatch.setattr(webbrowser, "open", lambda url: (opened.append(url), started.set()))
    monkeypatch.setattr(Server, "run", lambda self: started.wait(60))
    printed, given = urlsplit(cli("web").stdout.strip()), urlsplit(opened[0])
    assert (printed.hostname, printed.port) == ("127.0.0.1", given.port)
    assert printed.query != given.query


def test_a_taken_port_is_named(cli, store):
    with socket.create_server(("127.0.0.1", 0)) as other:
        port = other.getsockname()[1]
        assert cli(f"web --no-open --port {port}") == Result(
            stderr=(
                f"error: Port {port} is in use.\n"
                "hint: Choose another, or leave out --port to get a free one.\n"
            ),
            status=2,
        )


def test_export_writes_html(cli, chat):
    assert cli(f"export {chat} --format html").stdout.startswith("<!doctype html>")


def test_no_command_loads_the_page_until_it_runs():
    code = "import sys, lattice.cli.main as main; main.run(['-h']); sys.exit('lattice.web' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True).returncode == 0
