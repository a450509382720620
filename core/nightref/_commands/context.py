"""One command or timer as it runs: its game, and the rooms and people around that."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from nightref._base.errors import Frozen, Refusal
from nightref._base.messages import File
from nightref._campaign.campaign import Campaign
from nightref._campaign.story import Draft
from nightref._commands.services import Origin, Profile, Services
from nightref._features.checks import begins_with_a_stat
from nightref._files.pictures import seems_a_picture
from nightref._game.budget import Budget
from nightref._game.game import Game, Surroundings
from nightref._game.menu import Menu
from nightref._game.players import Player, Sender
from nightref._game.speech import Picture
from nightref._game.subject import Subject
from nightref._game.uploads import upload_of
from nightref._game.voice import Voice
from nightref._parsing.mentions import Mentions
from nightref._parsing.names import name_length, named, pick_name
from nightref._parsing.words import clean, fold, shorten
from nightref._state.players import PlayerRow
from nightref._state.records import DEFAULT_PREFIX
from nightref._store.database import load
from nightref._store.people import AccountRow
from nightref._store.rooms import RoomRow


@dataclass
class Effects:
    """What a command has done beyond its own campaign."""

    left_rooms: list[RoomRow] = field(default_factory=list)
    """Rooms that are no longer the campaign's, but must hear this."""
    notices: list[tuple[RoomRow, str]] = field(default_factory=list)
    """What to say in other rooms."""
    leaving: list[RoomRow] = field(default_factory=list)
    moved_from: AccountRow | None = None
    """The account whose waiting whispers should now come to the sender's."""
    forgotten: list[AccountRow] = field(default_factory=list)
    """The accounts whose waiting whispers must go."""
    erased: bool = False
    """Something was deleted for good."""
    took_file: bool = False
    boards_changed: bool = False
    drafts: list[Draft] = field(default_factory=list)
    """What it has added to the story."""
    keeps_bookmark: bool = False
    """`!catchup` does not count it as the sender's last command."""


class CommandContext:
    game: Game

    def __init__(
        self,
        services: Services,
        now: float,
        campaign: Campaign | None,
        source: Origin | None,
        menu: Menu,
        budget: Budget,
    ) -> None:
        self.services = services
        self.store = services.store
        self.now = now
        self.source = source
        """None for a timer."""
        self.menu = menu
        self.effects = Effects()
        self.opened: list[Campaign] = []
        """Every campaign that it may have changed."""
        self.replaying = False
        """It is an undo, a redo or a campaign's start, none of which can itself be undone."""
        self.repeating = False
        """It is a timer that will come round again."""
        self.on_behalf_of: Player | None = None
        """For a timer: whoever set it."""
        self.roll_record: dict[str, Any] | None = None
        """Loaded by `rolls`."""
        self._budget = budget
        self._profile: Profile | None = None
        self._play(campaign, self._prefix(campaign))
        if source:
            self.game.typed.ref = source.message.ref
            if reply := source.message.reply:
                ran = self.store.mail.has_run(source.room.network, reply.ref)
                number = campaign.id if campaign else 0
                self.game.typed.subject = Subject(reply.ref, reply.offers, number, ran)

    @property
    def origin(self) -> Origin:
        if self.source is None:
            raise RuntimeError("A timer has no player.")
        return self.source

    @property
    def campaign(self) -> Campaign:
        """Raises `NoCampaign`. See also `at_table`."""
        self.game.saved  # noqa: B018
        assert self.at_table
        return self.at_table

    @property
    def title(self) -> str:
        """The campaign's name for a private message: with its room, if a reader might doubt it."""
        campaign = self.campaign
        is_doubtful = self.store.campaigns.has_namesake(campaign.id, campaign.name)
        return self.services.title_of(campaign) if is_doubtful else campaign.name

    @property
    def voice(self) -> Voice:
        return self.game.voice

    @property
    def sender(self) -> Sender:
        return self.game.sender

    @property
    def room(self) -> RoomRow:
        if self.origin.private:
            raise Refusal("Say that in the room where the game is played.")
        return self.origin.room

    @property
    def is_operator(self) -> bool:
        return self.services.is_operator(self.origin.message.sender)

    @property
    def takes_files(self) -> bool:
        """Whether the sender can send one from where they are, and be sent one."""
        return self.services.networks[self.origin.account.network].takes_files

    def require_chat(self) -> None:
        """A page's link stands for a place at one table, and not for the person."""
        if self.origin.from_page:
            raise Refusal("That is about your account, so say it to me in chat.")

    @property
    def profile(self) -> Profile:
        if self._profile is None:
            self._profile = Profile.model_validate_json(self.origin.person.profile)
        return self._profile

    def save_profile(self) -> None:
        self.origin.person.profile = self.profile.model_dump_json()
        self.store.people.save_profile(self.origin.person.id, self.origin.person.profile)

    def rolls(self) -> dict[str, Any]:
        """The sender's last roll in this room, and their faces so far."""
        if self.roll_record is None:
            self.roll_record = load(self.origin.rolls)
        return self.roll_record

    def oversees(self, campaign: Campaign) -> bool:
        """Whether the sender is an operator, or moderates the room where the campaign began."""
        return self.is_operator or (
            self.origin.message.moderator
            and self.store.rooms.is_home(self.origin.room.id, campaign.id)
        )

    def open(self, id: int) -> Campaign:
        """Another campaign, or this one."""
        campaign = next((c for c in self.opened if c.id == id), None) or self.services.campaign(id)
        assert campaign
        if campaign not in self.opened:
            self.opened.append(campaign)
        return campaign

    def turn_to(self, campaign: Campaign | None, prefix: str | None = None) -> None:
        """Go on with another campaign, when a command has replaced the room's."""
        before = self.game
        self._play(campaign, prefix or before.voice.prefix)
        self.game.typed, self.voice.events = before.typed, before.voice.events

    def run(self, text: str) -> None:
        """Run a command, written without its prefix."""
        found = self.menu.find(text)
        if found is None and self.is_a_check(text):
            found = self.menu.find(text := f"check {text}")
        if found is None:
            near = self.menu.suggestion(text)
            hint = f"Did you mean !{near}?" if near else "See !help"
            raise Refusal(f'There is no command "{shorten(text.partition(" ")[0])}". {hint}')
        g, (command, rest) = self.game, found
        g.typed.command, g.typed.text = command, text
        if command.secret:
            g.typed.keep_secret()
        if command.gm:
            g.require_gm(f"use !{command.name}")
        arguments, said = g.read(command, rest), len(g.voice.events)
        command.handler(g.receiver(command.owner), *arguments.ordered, **arguments.named)
        if label := g.typed.label:
            g.typed.label = ""
            self.voice.label(label, since=said)
        unused = self.source and self.source.message.file and not self.effects.took_file
        if unused and (upload := upload_of(command)) and upload.picture:
            note = f"(Only the text was taken: {command.name} carries no file but a picture.)"
            self.voice.answer_here(note)

    def is_a_check(self, text: str) -> bool:
        """Whether what is no command begins with a stat, as `!escape` does."""
        seat = self.at_table and self.at_table.roster.of_person(self.origin.person.id)
        with suppress(Frozen):
            character = self.game.cast.actor or (seat and self.game.cast.played_by(seat))
            return bool(character and begins_with_a_stat(self.game, character, text))
        return False

    def take_file(self) -> File | None:
        """What came with the command, which must be declared with `@takes_file`."""
        file, upload = self.origin.message.file, upload_of(self.game.typed.command)
        assert upload, "Without @takes_file, no network fetches a command's upload"
        self.effects.took_file = True
        if file is None:
            return None
        name, limit = shorten(clean(file.name[:1000]), 60) or "That file", upload.limit
        if not file.fetched:
            raise Refusal(f"I could not fetch {name}, so nothing was done. Send it again.")
        if len(file.content) > limit:
            size = f"{limit >> 20} MB" if limit % 2**20 == 0 else f"{limit >> 10:,} KB"
            raise Refusal(f"{name} is over the limit of {size}.")
        return file

    def take_picture(self) -> Picture | None:
        """Keep the picture that came with the command, which must have `@takes_picture`."""
        campaign, file = self.campaign, self.origin.message.file
        if not (file and seems_a_picture(file) and self.take_file()):
            return None
        return Picture(campaign.pictures.add(file.content, file.name, self.sender.player))

    def how_to_attach(self) -> str:
        if self.takes_files:
            return "Send it with the command as its caption, or reply to it with the command."
        return "This network carries none. To send it from one that does, see !help iam"

    def person_name_length(self, words: Sequence[str]) -> int:
        """How many of the words make the name of someone who has spoken in the campaign's rooms."""
        return name_length(words, {account.name for account in self._members()})

    def find_player(self, name: str) -> Player:
        """Whoever goes by a name in the campaign's rooms now, or else went by it last."""
        roster, name = self.campaign.roster, self.game.address_of(name).rstrip(":")
        self.game.typed.names_people = True
        people: dict[int, str] = {}
        for room in self.store.rooms.playing(self.campaign.id):
            adapter = self.services.networks.get(room.network)
            found = adapter and (
                adapter.find(room.key, name) or adapter.find(room.key, name.lstrip("@"))
            )
            if found:
                account, _ = self.store.people.meet(room.network, found.id, shown_name(found.name))
                people[account.person] = account.name
        if not people:
            members = self._members()
            by_id = {a.person: a.name for a in members if a.key.lower() == name.lower()}
            names = dict.fromkeys(account.name for account in members)
            if not by_id and not named(name, names):
                raise Refusal(f'I know nobody here called "{shorten(name)}". Have they spoken yet?')
            wanted = "" if by_id else fold(pick_name(name, names, "person"))
            people = by_id or {a.person: a.name for a in members if fold(a.name) == wanted}
        if len(people) > 1:
            raise Refusal(f'Several people go by "{shorten(name)}". Use their full address.')
        return roster.admit(*people.popitem())

    def _members(self) -> list[AccountRow]:
        rooms = self.store.rooms.playing(self.campaign.id)
        return [account for room in rooms for account in self.store.people.members(room.id)]

    def _play(self, campaign: Campaign | None, prefix: str) -> None:
        self.at_table = campaign
        if campaign and campaign not in self.opened:
            self.opened.append(campaign)
        services = self.services
        surroundings = Surroundings(
            self.now, services.die, prefix, services.catalog.configs, self._budget
        )
        self.game = Game(campaign, self._sender(campaign), surroundings)
        self.game.dispatcher = self
        if self.source and self.source.message.spans:
            self.game.typed.mentions = Mentions(self.source.message.spans)

    def _sender(self, campaign: Campaign | None) -> Sender:
        if self.source is None:
            return Sender(is_timer=True)
        person, name, private = self.source.person.id, self.source.account.name, self.source.private
        if campaign is None:
            return Sender(lambda: Player(PlayerRow(0, person, name)), private=private)
        seat = campaign.roster.of_person(person)
        admit = partial(campaign.roster.admit, person, name, seat)
        return Sender(admit, seat is not None and seat.is_gm, private)

    def _prefix(self, campaign: Campaign | None) -> str:
        if self.source and not self.source.private:
            return self.source.room.prefix
        rooms = self.store.rooms.playing(campaign.id) if campaign else []
        return rooms[0].prefix if rooms else DEFAULT_PREFIX


def shown_name(name: str) -> str:
    """A name from a network, fit to store and to say."""
    return shorten(clean(name), 60) or "someone"
