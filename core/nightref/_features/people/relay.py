"""Carrying talk to a campaign's other rooms. The talk is never stored."""

from typing import NamedTuple

from nightref._base.lazy import Lazy
from nightref._base.model import Model
from nightref._base.sentences import Sentence
from nightref._base.spans import Span, in_styles, plain_text
from nightref._engine import hooks as engine
from nightref._engine.addressing import Place, letter_to
from nightref._engine.guards import Echoes
from nightref._engine.posts import MAX_POST_LENGTH, HeardPost
from nightref._engine.runner import Runner
from nightref._files.pictures import seems_a_picture
from nightref._game.feature import Feature
from nightref._game.secrecy import Secrecy
from nightref._game.services import Memory, Origin, Services
from nightref._parsing.spoilers import marked_lines, spans_in
from nightref._parsing.words import shorten, storable

MAX_RELAYED_LINES = 12
MAX_RELAYED_LENGTH = 2000
REMEMBERED_POSTS = 2000


class RelayedPost(NamedTuple):
    """Hashes of a post that has been passed on, by which to judge an edit of it."""

    talk: int
    open_commands: int | None
    """The hash of its commands, if they all ran and none was secret."""


class _RecentRelays(Memory):
    survives_rollback = False

    def __init__(self, services: Services) -> None:
        self.posts: dict[str, RelayedPost] = {}


class Relaying(Model):
    on: bool = False


feature = Feature("relay")
RELAY = feature.lasting(Relaying, secret=False)


@feature.on(engine.talk_heard)
def follow(run: Runner, origin: Origin, post: HeardPost) -> "Relay":
    relay = Relay(run, origin, post)
    relay.begin()
    return relay


@feature.on(engine.edit_heard)
def follow_edit(run: Runner, origin: Origin, post: HeardPost) -> None:
    Relay(run, origin, post).pass_on_edit()


class Relay:
    """One post, while its commands run. Its talk keeps its place between their answers."""

    def __init__(self, run: Runner, origin: Origin, post: HeardPost) -> None:
        self._run = run
        self._origin = origin
        self._post = post
        self._echoes = run.services.of(Echoes)
        self._recent = run.services.of(_RecentRelays).posts
        self._places: dict[int, tuple[int, int]] = {}
        """Before each command: the id of the latest letter, and how many the outcome has."""
        self._room_left = MAX_RELAYED_LINES, MAX_RELAYED_LENGTH
        self._rooms = self._others()

    def begin(self) -> None:
        """Pass on what comes before the first command."""
        message, post = self._origin.message, self._post
        if not self._rooms:
            return
        lines = self._lines(post.talk_before(0))
        # A file that goes with a command may be as secret as the command.
        if message.file and not post.commands:
            label = Sentence("[picture]") if seems_a_picture(message.file) else Sentence("[file]")
            lines[:1] = [" ".join([str(label), *lines[:1]])]
        self._send(lines, self._here(), leads=bool(post.commands or post.inline_rolls))
        self._remember(message.id, is_open=not post.commands, passed_on=bool(lines))

    def reach(self, command: int) -> None:
        if self._post.talk and self._post.commands:
            self._places[command] = self._here()

    def finish(self, *, all_ran: bool) -> None:
        """Pass on the rest, unless a command was a secret, or may have been meant as one."""
        if not (self._post.commands and all_ran) or Secrecy.UNREPEATED in self._run.secrecy:
            return
        # A command may have turned the relay on or off.
        self._rooms = self._others()
        if not self._rooms:
            return
        places, passed_on = [*self._places.values(), self._here()], False
        added = 0
        for command in range(1, len(places)):
            if lines := self._lines(self._post.talk_before(command)):
                after, index = places[command]
                self._send(lines, (after, index + added), leads=command < len(self._places))
                added, passed_on = len(self._run.outcome.letters) - places[-1][1], True
        self._remember(self._origin.message.id, is_open=True, passed_on=passed_on)

    def pass_on_edit(self) -> None:
        """Pass on an edit of a relayed post. A new command may not run, so it counts as secret."""
        post, id = self._post, self._origin.message.edits
        key, mail = self._key(id), self._run.services.store.mail
        if not (self._rooms and mail.has_run(self._origin.room.network, key)):
            return
        before = self._recent.get(key)
        is_open = not post.commands or (
            before is not None and before.open_commands == hash(tuple(post.commands))
        )
        lines = self._lines(post.talk_lines if is_open else post.talk_before(0))
        if lines and not (before and before.talk == self._talk_hash(is_open)):
            lines[0] = str(Sentence("(edited) {line}", line=lines[0]))
            self._send(lines, self._here(), leads=bool(post.commands or post.inline_rolls))
        self._remember(id, is_open=is_open, passed_on=False)

    def _others(self) -> list[Place]:
        origin, services = self._origin, self._run.services
        message, campaign = origin.message, origin.room.campaign
        has_talk = self._post.talk or message.file
        if not (has_talk and campaign) or origin.private or message.relayed:
            return []
        rooms = services.store.rooms.playing(campaign)
        others = [Place(r.network, r.key, None) for r in rooms if r.id != origin.room.id]
        table = services.campaign(campaign) if 0 < len(others) < len(rooms) else None
        return others if table and table.parts.read(RELAY).on else []

    @Lazy
    def _marked(self) -> list[str]:
        message = self._origin.message
        return marked_lines(message.text[:MAX_POST_LENGTH], message.spans)

    def _lines(self, numbers: list[int]) -> list[str]:
        return [storable(self._marked[number]) for number in numbers]

    def _here(self) -> tuple[int, int]:
        return self._run.services.store.mail.last_id(), len(self._run.outcome.letters)

    def _send(self, lines: list[str], place: tuple[int, int], *, leads: bool) -> None:
        run, origin = self._run, self._origin
        name = origin.account.name
        speaker = f"* {name}" if origin.message.action else f"<{name}>"
        spans: list[Span] = []
        for line in self._within_limits(lines):
            said = Span(speaker, "bold"), Span(" "), *spans_in(line)
            echo = plain_text(in_styles(said, ()))
            self._echoes.note_relayed(run.now, origin.room.campaign or 0, echo)
            spans += [Span("\n"), *said]
        after, index = place
        cause = str(origin.person.id) if leads else None
        for room in self._rooms if spans else ():
            letter = letter_to(room, spans[1:], run.now, chatter=True, cause=cause)
            letter.after, letter.leads = after, leads
            run.outcome.letters.insert(index, letter)

    def _within_limits(self, lines: list[str]) -> list[str]:
        """The lines, cut to what is left of the whole post's limits."""
        most_lines, most_length = self._room_left
        if not lines or min(self._room_left) < 1:
            return []
        text = shorten("\n".join(lines), most_length)
        lines = text.split("\n")
        if len(lines) > most_lines:
            lines[most_lines - 1 :] = [" ".join(lines[most_lines - 1 :])]
        self._room_left = max(most_lines - len(lines), 1), most_length - len(text)
        return lines

    def _key(self, id: str | None) -> str:
        return f"relayed {self._origin.room.campaign} {self._origin.account.id} {id}"

    def _talk_hash(self, is_open: bool) -> int:
        return hash(
            tuple(self._lines(self._post.talk_lines if is_open else self._post.talk_before(0)))
        )

    def _remember(self, id: str | None, *, is_open: bool, passed_on: bool) -> None:
        if id is None:
            return
        key, run = self._key(id), self._run
        if passed_on:
            run.services.store.mail.mark_handled(self._origin.room.network, key, run.now, ran=True)
        commands = hash(tuple(self._post.commands)) if is_open else None
        self._recent[key] = RelayedPost(self._talk_hash(is_open), commands)
        if len(self._recent) > REMEMBERED_POSTS:
            del self._recent[next(iter(self._recent))]
