"""Debian's Chromium, driven by Playwright."""

import contextlib
import shutil

from tests.support.processes import missing

PHONE = {"width": 390, "height": 844}
DESKTOP = {"width": 1280, "height": 900}

# So that the browser reaches for nothing but the page.
_QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
]


@contextlib.asynccontextmanager
async def chromium():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not program:
        missing("Chromium", "apt-get install chromium")
    from playwright.async_api import async_playwright

    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=program, args=_QUIET)
        try:
            yield browser
        finally:
            await browser.close()
