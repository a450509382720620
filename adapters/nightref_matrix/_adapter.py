"""The Matrix adapter, as the engine sees it."""

from collections.abc import Iterable
from typing import Any

from nightref.adapter import Account, Adapter, Host, Parcel, Span
from nightref_matrix._config import EXAMPLE, MatrixConfig
from nightref_matrix._heisenbridge import is_puppet
from nightref_matrix._ids import USER_ID, server_of


class MatrixAdapter(Adapter[MatrixConfig]):
    """One Matrix account, in any number of rooms."""

    Config = MatrixConfig
    example = EXAMPLE
    takes_files = takes_boards = True
    takes_styles = frozenset(
        {"dim", "success", "failure", "prose", "italic", "bold italic", "spoiler"}
    )

    def __init__(self, config: MatrixConfig, host: Host) -> None:
        # nio takes most of a second to import, which a bot without Matrix should not pay.
        from nightref_matrix._connection import Connection

        super().__init__(config, host)
        self._connection = Connection(config, host)

    @classmethod
    def parse_url(cls, url: str) -> tuple[str, dict[str, Any]] | None:
        return (server_of(url), {"user": url}) if USER_ID.fullmatch(url) else None

    @classmethod
    def address(cls, config: MatrixConfig) -> str:
        return config.user.lower()

    async def run(self) -> None:
        await self._connection.run()

    async def send(self, parcel: Parcel) -> None:
        await self._connection.send(parcel)

    def make_way(self, parcel: Parcel, urgency: str) -> None:
        self._connection.make_way(parcel)

    def show_board(self, room: str, spans: tuple[Span, ...] | None) -> None:
        self._connection.boards.show(room, spans)

    @property
    def connected(self) -> bool:
        return self._connection.up.is_set()

    async def diagnose(self) -> str:
        return await self._connection.diagnose()

    async def leave(self, room: str) -> None:
        await self._connection.leave(room)

    def find(self, room: str, name: str) -> Account | None:
        rooms = self._connection.rooms
        known = rooms.get(room) if rooms else None
        return known.find(name) if known else None

    def room_name(self, room: str) -> str:
        rooms = self._connection.rooms
        known = rooms.get(room) if rooms else None
        return known.name if known else room

    def can_whisper(self, account: str) -> bool:
        rooms = self._connection.rooms or ()
        return bool(USER_ID.fullmatch(account)) and not is_puppet(account, rooms)

    def rooms_of(self, account: str) -> Iterable[str]:
        rooms = self._connection.rooms
        return rooms.shared_with(account) if rooms else ()
