"""One room, with whoever the keyboard says is speaking."""

import re
from collections.abc import Awaitable, Callable, Iterable

from prompt_toolkit import PromptSession
from prompt_toolkit.history import InMemoryHistory
from prompt_toolkit.patch_stdout import patch_stdout
from rich.console import Console
from rich.text import Text

from nightref.adapter import Account, Adapter, File, Host, Message, Model, Parcel
from nightref_console._completion import SPEAKER, TableCompleter
from nightref_console._posts import KEYS, posts

_ROOM = "table"
_OWN_NAME = re.compile(r"^@?nightref\b[:,]? *", re.IGNORECASE)
_STYLES = {
    "bold": "bold",
    "code": "cyan",
    "struck": "strike dim",
    "mention": "bold yellow",
    "dim": "dim",
    "success": "bold green",
    "failure": "bold red",
    "prose": "italic",
}
_WELCOME = (
    'Type !help for the commands. "ida: text" changes the speaker, and "ida (private): text" is'
    " said to me alone. Tab completes, and Alt-Enter adds a line. Ctrl-D leaves, and the game is"
    " kept."
)
_TOO_LATE = "That post has been sent. To add a line to one, press Alt-Enter before Enter."
_SILENCE = "(I keep quiet for talk, and for commands that are not mine. !help lists those.)"


class ConsoleConfig(Model):
    """What `nightref play` lends the terminal. No other adapter can script dice or time."""

    direct: Callable[[str], Awaitable[str | None]]
    """Obeys an @ line, or with no text waits for the answers. The result is any complaint."""
    words: Callable[[], list[str]]
    take_file: Callable[[], File | None] = lambda: None
    """Gives what `@file` has attached, once."""
    opening: str = ""
    """A transcript to play first. Its comments are shown."""


class ConsoleAdapter(Adapter[ConsoleConfig]):
    Config = ConsoleConfig
    takes_files = True
    takes_styles = frozenset({"dim", "success", "failure", "prose"})

    def __init__(self, config: ConsoleConfig, host: Host) -> None:
        super().__init__(config, host)
        self._screen = Console(highlight=False)
        self._speaker = host.recall("speaker") or "gm"
        self._answered = self._explained_silence = False
        self._people = {self._speaker.lower(): self._speaker}

    async def run(self) -> None:
        # In memory only: a file would keep who sent an X-card.
        session: PromptSession[str] = PromptSession(
            history=InMemoryHistory(),
            completer=TableCompleter(self.config.words),
            complete_while_typing=False,
            key_bindings=KEYS,
        )
        self._screen.print(Text(_WELCOME, "dim"))
        await self._open()
        with patch_stdout(raw=True):
            while True:
                try:
                    typed = await session.prompt_async([("bold", f"{self._speaker}> ")])
                except KeyboardInterrupt:
                    continue
                except EOFError:
                    return
                if typed.strip().lower() in ("quit", "exit", "/quit", "!quit"):
                    return
                for post in posts(typed):
                    await self._take(post)

    async def send(self, parcel: Parcel) -> None:
        self._answered = True
        text = Text()
        if parcel.account:
            text.append(f"(to {self._people.get(parcel.account, parcel.account)}) ", "magenta")
        for span in parcel.spans:
            text.append(span.text, _STYLES.get(span.style))
        if parcel.file:
            path = self.host.folder / parcel.file.name
            path.write_bytes(parcel.file.content)
            text.append(f" Saved as {path}", "dim")
        self._screen.print(text)

    def find(self, room: str, name: str) -> Account | None:
        known = self._people.get(name.lower())
        return Account(known.lower(), known) if known else None

    def rooms_of(self, account: str) -> Iterable[str]:
        return (_ROOM,)

    async def _open(self) -> None:
        for line in posts(self.config.opening):
            if line.startswith("#"):
                self._screen.print(Text(line[2:], "green"))
            elif SPEAKER.match(line):
                self._screen.print(Text(line, "dim"))
            await self._take(line)

    async def _take(self, line: str) -> None:
        if not line or line.startswith(("#", ">")):
            return
        complaint = await (self.config.direct(line) if line.startswith("@") else self._speak(line))
        if complaint:
            self._screen.print(Text(complaint, "red"))

    async def _speak(self, line: str) -> str | None:
        if line.startswith("|"):
            return _TOO_LATE
        private = False
        if match := SPEAKER.match(line):
            self._speaker = self._people.setdefault(match[1].lower(), match[1])
            private, line = bool(match[2]), line[match.end() :]
        account = Account(self._speaker.lower(), self._speaker)
        self.host.remember("speaker", self._speaker, about=account.id)
        if not line:
            return None
        self._answered = False
        line, addressed = _OWN_NAME.subn("", line)
        room = None if private else _ROOM
        file = self.config.take_file()
        await self.host.hear(Message(account, room, line, addressed=bool(addressed), file=file))
        complaint = await self.config.direct("")
        if not (self._answered or self._explained_silence):
            self._explained_silence = True
            self._screen.print(Text(_SILENCE, "dim"))
        return complaint
