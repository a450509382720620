"""Hydrogen, a Matrix client for the web, served on loopback and worked through its own screens."""

from contextlib import asynccontextmanager
from pathlib import Path

from aiohttp import web

from tests.support.browser import DESKTOP, chromium
from tests.support.processes import free_port, missing

_BUILT = Path(__file__).parents[3] / ".peers" / "hydrogen"
_SDK = _BUILT / "node_modules" / "hydrogen-view-sdk"
_PAGE = """<!doctype html><meta charset="utf-8"><title>Hydrogen</title>
<link rel="stylesheet" href="assets/theme-element-light.css">
<body class="hydrogen"><script type="module" src="bundle.js"></script>"""
_DEADLINE_MS = 60_000


class Hydrogen:
    """One person's window. Whatever it looks for, it waits for."""

    def __init__(self, page):
        self.page = page

    async def accept_invitation(self, name):
        await self.open(name)
        await self.page.get_by_role("button", name="Accept").click()
        await self._composer.wait_for()

    async def open(self, name):
        await self.page.locator(".RoomList a", has_text=name).click()
        await self.page.locator(".middle-header h2", has_text=name).wait_for()

    async def say(self, text):
        await self._composer.fill(text)
        await self._composer.press("Enter")

    async def send_picture(self, png):
        await self.page.get_by_title("Pick attachment").click()
        async with self.page.expect_file_chooser() as asked:
            await self.page.get_by_role("button", name="Send picture").click()
        chooser = await asked.value
        await chooser.set_files({"name": "a.png", "mimeType": "image/png", "buffer": png})
        await self.page.locator(".Timeline_message.own:not(.unsent) img[alt='a.png']").wait_for()

    async def sees(self, text):
        """Someone else's latest message with this text."""
        found = self.page.locator(".Timeline_message:not(.own)", has_text=text).last
        await found.wait_for()
        return found

    async def sees_picture(self, caption):
        """Its width and height, once it is decrypted. Hydrogen has a caption only as a tooltip."""
        found = self.page.get_by_title(caption).and_(self.page.locator("img[src^='blob:']"))
        # `decode()` would fail whenever Hydrogen draws the picture anew, so wait for a size.
        for _ in range(_DEADLINE_MS // 100):
            size = await found.evaluate("i => [i.naturalWidth, i.naturalHeight]")
            if all(size):
                break
            await self.page.wait_for_timeout(100)
        return size

    async def timeline(self):
        return await self.page.locator(".Timeline").inner_text()

    @property
    def _composer(self):
        return self.page.get_by_placeholder("Send an encrypted message")


@asynccontextmanager
async def hydrogen(synapse, user):
    if not (_BUILT / "bundle.js").exists():
        missing("Hydrogen", "run scripts/test-peers")
    async with _served() as address, chromium() as browser:
        page = await browser.new_page(viewport=DESKTOP)
        page.set_default_timeout(_DEADLINE_MS)
        await page.goto(f"{address}/?homeserver={synapse.url}")
        await page.get_by_label("Username").fill(user.id)
        await page.get_by_label("Password").fill(user.password)
        await page.get_by_role("button", name="Log In").click()
        await page.locator(".SessionView").wait_for()
        yield Hydrogen(page)


@asynccontextmanager
async def _served():
    async def page(_):
        return web.Response(text=_PAGE, content_type="text/html")

    app = web.Application()
    app.router.add_get("/", page)
    app.router.add_static("/assets", _SDK / "asset-build" / "assets")
    app.router.add_static("/olm", _BUILT / "node_modules" / "@matrix-org" / "olm")
    app.router.add_static("/", _BUILT)
    runner, port = web.AppRunner(app, access_log=None, shutdown_timeout=0.1), free_port()
    await runner.setup()
    try:
        await web.TCPSite(runner, "127.0.0.1", port).start()
        yield f"http://127.0.0.1:{port}"
    finally:
        await runner.cleanup()
