"""One room's state, as far as the bot needs it."""

import unicodedata

from nightref.adapter import Account
from nightref_matrix import _limits
from nightref_matrix._ids import localpart
from nightref_matrix._json import Json, dict_at, id_at, list_at, number_at, sent_at, text_at

MEMBER = "m.room.member"
CREATE = "m.room.create"
TOMBSTONE = "m.room.tombstone"
ENCRYPTION = "m.room.encryption"
POWER_LEVELS = "m.room.power_levels"
JOIN_RULES = "m.room.join_rules"
HISTORY = "m.room.history_visibility"
NAME = "m.room.name"
ALIAS = "m.room.canonical_alias"
STATE_TYPES = (
    MEMBER,
    CREATE,
    TOMBSTONE,
    ENCRYPTION,
    POWER_LEVELS,
    JOIN_RULES,
    HISTORY,
    NAME,
    ALIAS,
)

CHAT_WITH = "nightref.chat_with"
"""In the create event of a private chat that the bot made: whom it is for."""

_MODERATOR_LEVEL = 50
_VERSIONS_WITH_MORTAL_CREATORS = {str(version) for version in range(1, 12)}
# Enough to know that a room has not always been a private chat.
_REMEMBERED_MEMBERS = 10
_KEY_MESSAGES, _KEY_MILLISECONDS = 100, 7 * 24 * 3600 * 1000
_DIRECTION_MARKS = "\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069"


def tidy_name(name: str) -> str:
    """A name on one line, that cannot turn the text after it around."""
    name = name[: _limits.NAME_CHARACTERS]
    kept = (c for c in name if c.isspace() or unicodedata.category(c) != "Cc")
    return " ".join("".join(c for c in kept if c not in _DIRECTION_MARKS).split())


class Room:
    """What the state events of a room say."""

    def __init__(self, id: str, me: str) -> None:
        self.id = id
        self._me = me
        self._state: dict[str, Json] = {}
        self._names: dict[str, str] = {}
        self.memberships: dict[str, str] = {}
        self.relayed: dict[str, Account] = {}
        """The people lately heard through a bridge, by account id."""
        self.direct = False
        """The bot was invited to this room as a private chat."""
        self.complete = False
        """All the state is here. Until then nothing may be sent: the room may be encrypted."""
        self.last_active = 0.0

    @property
    def name(self) -> str:
        """The name that a client shows, or else the room's id."""
        name = text_at(self._state.get(NAME, {}), "content", "name")
        alias = text_at(self._state.get(ALIAS, {}), "content", "alias")
        return tidy_name(name or alias) or self.id

    def mark_complete(self) -> bool:
        """Note that all the state has been applied, if it is that of a room that the bot is in."""
        self.complete = CREATE in self._state and self.has(self._me)
        return self.complete

    def apply(self, event: Json) -> None:
        kind, key = event.get("type"), event.get("state_key")
        if kind == MEMBER and isinstance(key, str):
            self.memberships[key] = text_at(event, "content", "membership")
            self._names[key] = tidy_name(text_at(event, "content", "displayname"))
            if key == self._me:
                self.last_active = max(self.last_active, sent_at(event))
            gone = self.memberships[key] not in ("join", "invite")
            if gone and len(self.memberships) > _REMEMBERED_MEMBERS:
                del self.memberships[key], self._names[key]
        elif kind in STATE_TYPES and key == "":
            self._state[kind] = event

    @property
    def encrypted(self) -> bool:
        # Even an emptied event counts: encryption cannot be turned off.
        return ENCRYPTION in self._state

    @property
    def key_lifetime(self) -> tuple[float, float]:
        """For how many messages and seconds one encryption key may be used."""
        settings = dict_at(self._state, ENCRYPTION, "content")
        messages = number_at(settings, "rotation_period_msgs") or _KEY_MESSAGES
        return messages, (number_at(settings, "rotation_period_ms") or _KEY_MILLISECONDS) / 1000

    @property
    def shares_history(self) -> bool:
        """Whether someone who comes later may read what is said now."""
        return self._visibility not in ("invited", "joined")

    @property
    def closed(self) -> bool:
        return text_at(self._state, JOIN_RULES, "content", "join_rule") in ("", "invite")

    @property
    def _visibility(self) -> str:
        return text_at(self._state, HISTORY, "content", "history_visibility")

    @property
    def successor(self) -> str:
        return id_at(self._state, TOMBSTONE, "content", "replacement_room")

    @property
    def upgraded_by(self) -> str:
        return text_at(self._state, TOMBSTONE, "sender")

    @property
    def predecessor(self) -> str:
        return text_at(self._state, CREATE, "content", "predecessor", "room_id")

    @property
    def made_for(self) -> str:
        """The person for whom the bot made this room, if it did."""
        ours = text_at(self._state, CREATE, "sender") == self._me
        return text_at(self._state, CREATE, "content", CHAT_WITH) if ours else ""

    @property
    def members(self) -> set[str]:
        """The users who have joined or are invited."""
        return {user for user, state in self.memberships.items() if state in ("join", "invite")}

    @property
    def readers(self) -> set[str]:
        """The users who may read what is said now."""
        return {user for user in self.members if self._visibility != "joined" or self.has(user)}

    @property
    def partner(self) -> str | None:
        """In a private chat, the only person besides the bot who has ever been let in."""
        made_for = self.made_for
        if not (self.direct or made_for):
            return None
        others = {*self.memberships, made_for} - {self._me, ""}
        closed = self.closed and self._visibility != "world_readable"
        return others.pop() if closed and len(others) == 1 else None

    def account(self, user: str) -> Account:
        return Account(id=user, name=self._names.get(user) or localpart(user), login=user)

    def name_of(self, user: str) -> str:
        return self.account(user).name if user in self.memberships else ""

    def has(self, account: str) -> bool:
        return self.memberships.get(account) == "join" or account in self.relayed

    def is_moderator(self, user: str) -> bool:
        create = dict_at(self._state, CREATE)
        creator = user == create.get("sender")
        version = text_at(create, "content", "room_version") or "1"
        if version not in _VERSIONS_WITH_MORTAL_CREATORS and (
            creator or user in list_at(create, "content", "additional_creators")
        ):
            return True
        if POWER_LEVELS not in self._state:
            return creator
        levels = dict_at(self._state, POWER_LEVELS, "content")
        try:  # old room versions allow a level in quotes
            level = int(dict_at(levels, "users").get(user, levels.get("users_default")) or 0)
        except (TypeError, ValueError):
            return False
        return level >= _MODERATOR_LEVEL

    def note_relayed(self, account: Account) -> None:
        self.relayed.pop(account.id, None)
        self.relayed[account.id] = account
        _limits.keep_latest(self.relayed, _limits.RELAYED_PEOPLE)

    def find(self, name: str) -> Account | None:
        """The one person with this id, display name or localpart."""
        wanted = _fold(name)
        members = [self.account(u) for u in self.memberships if u != self._me and self.has(u)]
        # An id comes first, so that nobody can take another's as a display name.
        found = [member for member in members if _fold(member.id) == wanted] or [
            account
            for account in (*members, *self.relayed.values())
            if wanted == _fold(account.name)
            or (account.login and wanted == _fold(localpart(account.id)))
        ]
        return found[0] if len(found) == 1 else None


def _fold(name: str) -> str:
    return unicodedata.normalize("NFKC", tidy_name(name)).casefold().lstrip("@").rstrip(":,")
