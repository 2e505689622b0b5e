"""The real server, and the real page in Chromium."""

import http.client
import json
import shutil
import subprocess
import sys
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def address():
    command = [sys.executable, "-m", "teachuse", "lab", "--port", "0", "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as lab:
        yield lab.stdout.readline().strip()
        lab.terminate()


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    assert program, "these tests need Chromium"
    with sync_playwright() as web:
        yield web.chromium.launch(executable_path=program)


@pytest.fixture
def tab(browser, address):
    """Opens tabs, none of which may fail or ask for anything from elsewhere."""
    context, faults = browser.new_context(), []
    context.set_default_timeout(60_000)
    context.on("weberror", lambda error: faults.append(error.error))
    context.on("request", lambda r: r.url.startswith(address) or faults.append(r.url))

    def open_tab(name):
        page = context.new_page()
        page.goto(f"{address}#{name}")
        page.wait_for_selector(
            {"plane": ".point", "patterns": ".cell"}.get(name, "#board option"), state="attached"
        )
        return page

    yield open_tab
    context.close()
    assert not faults


@pytest.fixture
def duplicate():
    """A window that a page opens inherits its session storage, as a duplicated tab does."""

    def opened_by(page):
        with page.context.expect_page() as opened:
            page.evaluate("void window.open(location.href)")
        return opened.value

    return opened_by


@pytest.fixture
def ask(address):
    def request(path, body=None, status=200, **headers):
        connection = http.client.HTTPConnection(urlsplit(address).netloc)
        sent = body if body is None or isinstance(body, bytes) else json.dumps(body)
        connection.request("GET" if body is None else "POST", path, sent, headers)
        response = connection.getresponse()
        text = response.read().decode()
        assert response.status == status, text
        return json.loads(text) if text.startswith("{") else text

    return request


@pytest.fixture
def bench(ask):
    def new(what):
        name = ask(f"/api/new/{what}", {})["name"]
        return lambda action, status=200, **body: ask(f"/api/benches/{name}/{action}", body, status)

    return new
