import functools
import os
import pickle
import shutil
import subprocess
import sys
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

ROOT = Path(__file__).parents[2]
CHROMIUM = shutil.which("chromium") or shutil.which("google-chrome")
# Emulating a GPU costs CPU time, and the pages need none.
NO_GPU = ["--disable-gpu", "--disable-software-rasterizer"]
expect.set_options(timeout=20_000)


class Site:
    """Both languages, built afresh with warnings as errors."""

    def __init__(self, folder):
        self.html = folder / "html"
        self._doctrees = folder / "doctrees"
        for language in ("en", "zh"):  # In turn: they share one run of the gallery.
            options = ["-qW", "-d", self._doctrees / language, ROOT, self.html / language]
            done = subprocess.run(
                [sys.executable, "-m", "sphinx", *options],
                env={**os.environ, "FLUIDBRIDGE_LANGUAGE": language},
                capture_output=True,
                text=True,
            )
            assert done.returncode == 0, done.stderr
        shutil.copy(ROOT / "docs" / "_templates" / "entry.html", self.html / "index.html")

    def doctree(self, language, page):
        return pickle.loads((self._doctrees / language / f"{page}.doctree").read_bytes())


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    return Site(tmp_path_factory.mktemp("site"))


class Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *arguments):
        pass


@pytest.fixture(scope="session")
def base(site):
    """The site, served on loopback under a path prefix."""
    handler = functools.partial(Quiet, directory=site.html.parent)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/{site.html.name}/"
        server.shutdown()


@pytest.fixture(scope="module")
def browser():
    """One for each file, since Playwright holds the thread's event loop while it runs."""
    if not (CHROMIUM or os.environ.get("FLUIDBRIDGE_REQUIRE_BROWSER")):
        pytest.skip("neither chromium nor google-chrome is on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=NO_GPU)


@pytest.fixture
def page(browser, base):
    """Fails the test on a script error, a missing file, or a request that leaves the site."""
    trouble = []

    def guard(route):
        if route.request.url.startswith(base):
            route.continue_()
        else:
            trouble.append(route.request.url)
            route.abort()

    with browser.new_context(base_url=base, viewport={"width": 1400, "height": 900}) as context:
        context.route("**/*", guard)
        page = context.new_page()
        page.on("pageerror", lambda error: trouble.append(str(error)))
        page.on("response", lambda r: r.status < 400 or trouble.append(f"{r.status} {r.url}"))
        yield page
    assert trouble == []
