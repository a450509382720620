"""`nightref play`: a transcript from a pipe, or the terminal adapter with a director."""

import asyncio
import json
import os
import select
import socket
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, suppress
from functools import partial
from io import FileIO
from pathlib import Path
from tempfile import TemporaryDirectory

from nightref._base.errors import Frozen, SetupError
from nightref._base.messages import File
from nightref._files.text import decode, read_text
from nightref._game.entries import Edition
from nightref._game.view import View
from nightref._runtime.config import TERMINAL, Config, NetworkConfig, default_data, load_adapter
from nightref._store import Store
from nightref._store.sqlite import in_memory
from nightref._transcript.files import attachment
from nightref._transcript.lines import (
    At,
    Attach,
    DiceLine,
    Spoken,
    TranscriptError,
    WaitLine,
    numbered,
    read_line,
)
from nightref._transcript.player import Performance
from nightref._transcript.stage import TABLE, Heard, OnStage, ScriptedDice, Stage

_CHUNK = 1024 * 1024
_MORE_SECONDS = 0.05
_PAGES = "web"


def play(
    data: Path | None, start: Path | None, *, as_json: bool, web: bool, port: int | None
) -> None:
    interactive = sys.stdin.isatty() and not as_json
    with ExitStack() as stack:
        # A transcript plays the same every time, unless it is given a place to keep its game.
        if web and not (data or interactive):
            # A page is read on other threads, which cannot share a store in memory.
            data = Path(stack.enter_context(TemporaryDirectory(prefix="nightref-")))
        config = Config(data or default_data() / "terminal")
        config.settings.limits.commands_per_minute = 0
        opened = config.open_database(writer=True) if data or interactive else closing(in_memory())
        store = Store(stack.enter_context(opened))
        is_new = not store.campaigns.headings()
        opening = read_text(start, _CHUNK) if start and is_new else ""
        folder = start.parent if start else Path()
        if web:
            config.networks.append(_page_server(port))
        if interactive:
            asyncio.run(_sit_down(config, store, opening, folder))
            return
        stage = Stage(store, config.catalog())

        def perform(on_stage: OnStage) -> None:
            run = partial(_perform, on_stage, as_json=as_json)
            run(Performance(stage, folder), [opening], narrate=not as_json)
            run(Performance(stage, Path()), _arriving_text(), narrate=False)

        if web:
            from nightref._cli.showing import show

            show(config, stage, perform, partial(_tell, as_json=as_json))
        else:
            perform(lambda step: step())


def _page_server(wanted: int | None) -> NetworkConfig:
    """The web section. By default it has the usual port, if free, so that links last."""
    adapter = load_adapter(_PAGES)
    section = adapter.Config.model_validate({"listen": wanted} if wanted else {})
    host, _, port = section.model_dump()["listen"].rpartition(":")
    try:
        socket.create_server((host, int(port))).close()
    except OSError as error:
        if wanted:
            cause = os.strerror(error.errno or 0)
            raise SetupError(
                f"I cannot listen on {host}:{port}: {cause}. Try another --port"
            ) from None
        with socket.create_server((host, 0)) as spare:
            section = adapter.Config.model_validate({"listen": f"{host}:{spare.getsockname()[1]}"})
    return NetworkConfig(_PAGES, _PAGES, adapter, section)


def _arriving_text() -> Iterator[str]:
    """Whole lines as they come, so that another program can hold a conversation."""
    # Not sys.stdin's own buffer: Python cannot exit while another thread waits on that.
    with open(sys.stdin.fileno(), "rb", buffering=0, closefd=False) as stream:
        while chunk := stream.read(_CHUNK):
            # What comes next may be more of the last post.
            while (not chunk.endswith(b"\n") or _has_more(stream)) and (
                more := stream.read(_CHUNK)
            ):
                chunk += more
            yield decode(chunk, "The input").removesuffix("\n")


def _has_more(stream: FileIO) -> bool:
    try:
        return bool(select.select([stream], [], [], _MORE_SECONDS)[0])
    except OSError:
        return False


def _perform(
    on_stage: OnStage,
    performance: Performance,
    texts: Iterable[str],
    *,
    as_json: bool,
    narrate: bool,
) -> None:
    number, lines, speaker = 0, 0, "gm"
    try:
        for text in texts:
            performance.introduce(text)
            for number, raw in numbered(text, lines + 1):
                if narrate and raw.strip() and not raw.startswith(">"):
                    _print(raw.lstrip("# "))
                heard: list[Heard] = []
                try:
                    if not raw.lstrip().startswith(">") and (line := read_line(raw, speaker)):
                        speaker = line.person if isinstance(line, Spoken) else speaker
                        on_stage(partial(performance.step, line, number, heard))
                finally:
                    for message in heard:
                        _tell(message, as_json=as_json)
            lines += text.count("\n") + 1
        performance.finish()
    except TranscriptError as error:
        raise SetupError(f"line {number}: {error}") from None


def _tell(message: Heard, *, as_json: bool) -> None:
    _print(_as_json(message) if as_json else _as_text(message))


def _as_json(message: Heard) -> str:
    fields = {
        "line": message.line,
        "to": message.to,
        "text": _text(message),
        "refused": message.refused,
    }
    return json.dumps(fields, ensure_ascii=False)


def _as_text(message: Heard) -> str:
    return _text(message) if message.to == TABLE else f"(to {message.to}) {_text(message)}"


def _text(message: Heard) -> str:
    if message.file is None:
        return message.text
    if not message.file.dimensions:
        with suppress(UnicodeDecodeError):
            return f"{message.text}\n{message.file.content.decode()}"
    return f"{message.text}\n({message.file.name}, {len(message.file.content):,} bytes)"


def _print(text: str) -> None:
    sys.stdout.buffer.write(f"{text}\n".encode())
    sys.stdout.buffer.flush()


async def _sit_down(config: Config, store: Store, opening: str, folder: Path) -> None:
    from nightref._runtime.bot import Bot

    dice, files = ScriptedDice(), list[File]()

    async def direct(text: str) -> str | None:
        """Obey a line that starts with @, or with no text, wait for the last line's answers."""
        if not text:
            await bot.drain()
            return dice.finish()
        try:
            line = read_line(text)
            if isinstance(line, Attach):
                files[:] = [attachment(line.path, folder if text in opening else Path())]
                return None
        except TranscriptError as error:
            return str(error)
        if isinstance(line, DiceLine):
            dice.load(line.faces)
            return None
        assert isinstance(line, At | WaitLine)
        until = line.time if isinstance(line, At) else bot.now() + line.seconds
        if until < bot.now():
            return "The clock only goes forward."
        while (due := store.campaigns.next_due()) and due[1] <= until:
            bot.skipped += max(0, due[1] - bot.now())
            await bot.fire_timers()
        bot.skipped += max(0, until - bot.now())
        await bot.drain()
        return None

    def words() -> list[str]:
        """What can be completed: commands, then names."""
        room = store.rooms.enter(next(iter(bot.adapters)), TABLE)
        services = bot.engine.services
        campaign = services.campaign(room.campaign, to_read=True)
        commands = [room.prefix + command.name for command in services.menu_for(campaign)]
        try:
            known = View(campaign, Edition(), bot.now()).game.cast.known() if campaign else []
        except Frozen:
            known = []
        return commands + [character.name for character in known]

    adapter = load_adapter(TERMINAL)
    lent = {"direct": direct, "words": words, "take_file": lambda: files.pop() if files else None}
    section = adapter.Config.model_validate(lent | {"opening": opening})
    if config.networks:
        _print("The table's page is being served. Once a campaign runs, !page gives its link.")
    config.networks.insert(0, NetworkConfig(TERMINAL, "terminal", adapter, section))
    bot = Bot(config, store, dice)
    await bot.run()
