"""A server on the test's store, and one browser for all the tests here."""

import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.web.support import Client, serving

BROWSERS = ("chromium", "chromium-browser", "google-chrome", "chrome", "msedge")
PATIENCE_MS = 30_000


@pytest.fixture
def server(store):
    with serving(store) as running:
        yield running


@pytest.fixture
def client(server):
    """Plain HTTP, with the cookie."""
    return Client(server.port).enter(server.url)


# Playwright keeps an event loop running in this thread, so it must stop before other packages' tests.
@pytest.fixture(scope="package")
def browser(tmp_path_factory):
    path = next(filter(None, map(shutil.which, BROWSERS)), None)
    if path is None:
        pytest.skip(f"No browser is installed: none of {', '.join(BROWSERS)} is on PATH.")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        environment = os.environ | {"HOME": str(tmp_path_factory.mktemp("browser"))}
        yield playwright.chromium.launch(executable_path=path, env=environment)


@pytest.fixture
def open_tab(browser, server):
    """Opens tabs with the cookie. The test fails if a script breaks, or the policy blocks anything."""
    contexts, faults = [], []

    def open_one(**options):
        contexts.append(browser.new_context(base_url=f"http://127.0.0.1:{server.port}", **options))
        tab = contexts[-1].new_page()
        tab.on("pageerror", faults.append)
        tab.on("console", lambda said: "Security Policy" in said.text and faults.append(said.text))
        tab.goto(server.url)
        return tab

    yield open_one
    for context in contexts:
        context.close()
    assert faults == []


@pytest.fixture
def tab(open_tab):
    return open_tab(permissions=["clipboard-read", "clipboard-write"])
