"""Debian's Chromium, driven by Playwright."""

import contextlib
import shutil
from pathlib import Path

from tests.support.processes import missing
from tests.support.tiers import leave_out_if_quick

PHONE = {"width": 390, "height": 844}
DESKTOP = {"width": 1280, "height": 900}

_AXE = Path(__file__).parent / "axe/node_modules/axe-core/axe.min.js"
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
    # Playwright would print the refusal of its process.
    leave_out_if_quick()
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


async def barriers(page):
    """What axe-core finds against WCAG 2.2 AA and its own best practices, with every fold open."""
    if not _AXE.exists():
        missing("axe-core", "npm install, in tests/support/axe")
    await page.evaluate(_AXE.read_text())
    return await page.evaluate("""async () => {
        // Further down, what stays in view covers whatever happens to lie under it.
        scrollTo(0, 0);
        const closed = [...document.querySelectorAll("details:not([open])")];
        for (const fold of closed) fold.open = true;
        const { violations } = await axe.run({ rules: { "target-size": { enabled: true } } });
        for (const fold of closed) fold.open = false;
        return violations.map((v) => [v.id, v.nodes[0].html, v.nodes[0].failureSummary]);
    }""")
