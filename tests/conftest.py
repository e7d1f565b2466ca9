from functools import cache

import pytest
from hypothesis import settings
from playwright.sync_api import sync_playwright
from serving import serving
from support import REFERENCE, need_program

settings.register_profile("seeded", derandomize=True, database=None, deadline=None)
settings.load_profile("seeded")

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


@pytest.fixture(scope="module")
def launch():
    """Each browser starts once for a file of tests, and only if one of them asks for it."""
    with sync_playwright() as playwright:

        @cache
        def launched(name):
            if name == "firefox":  # This channel drives the system's own Firefox, over WebDriver BiDi.
                firefox = need_program("firefox-esr", "firefox")
                return playwright.firefox.launch(channel="moz-firefox", executable_path=firefox)
            chromium = need_program("chromium", "chromium-browser", "google-chrome")
            reader = ["--force-renderer-accessibility"] * (name == "chromium with a screen reader")
            return playwright.chromium.launch(executable_path=chromium, args=QUIET + reader)

        yield launched


@pytest.fixture(scope="module")
def browser(launch, request):
    return launch(getattr(request, "param", "chromium"))


@pytest.fixture
def site(tmp_path, request):
    with serving(tmp_path, getattr(request, "param", REFERENCE)) as site:
        yield site
