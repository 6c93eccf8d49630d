import os
import shutil

import pytest
from playwright.sync_api import sync_playwright

QUIET = "disable-quic disable-background-networking disable-component-update disable-sync"


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("google-chrome")
    if not chromium and not os.environ.get("CI"):
        pytest.skip("needs chromium")
    with sync_playwright() as playwright:
        flags = [f"--{flag}" for flag in QUIET.split()]
        yield playwright.chromium.launch(executable_path=chromium, args=flags)


@pytest.fixture
def visit(browser):
    """Opens a page offline, and fails if it has an error, a dialog or a request for a file."""
    trouble, pages = [], []

    def open_page(path, width=1100, **options):
        page = browser.new_page(offline=True, viewport={"width": width, "height": 900}, **options)
        pages.append(page)
        page.on("pageerror", trouble.append)
        page.on("dialog", lambda dialog: (trouble.append(dialog), dialog.dismiss()))
        page.on("request", lambda r: r.url == path.as_uri() or trouble.append(r.url))
        page.set_default_timeout(120_000)
        page.goto(path.as_uri())
        assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
        return page

    yield open_page
    for page in pages:
        page.close()
    assert not trouble
