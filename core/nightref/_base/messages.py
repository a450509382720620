"""What passes between a network and the engine."""

from dataclasses import dataclass, field
from typing import Literal

from nightref._base.spans import Span

Urgency = Literal["card", "answer", "listing"]


@dataclass(frozen=True, slots=True)
class Account:
    """Someone on a network."""

    id: str
    """Stays the same for as long as it is the same person, and is never given to another."""
    name: str
    """What the table calls them now."""
    login: str | None = None
    """A name that the network vouches for, as the configuration's `operators` would write it."""


@dataclass(frozen=True, slots=True, weakref_slot=True)
class File:
    """An attachment."""

    name: str
    """The file's name, without a folder. An upload's name is the sender's own text."""
    content: bytes
    """The whole file."""
    media_type: str = "application/octet-stream"
    """Such as `text/markdown`."""
    dimensions: tuple[int, int] | None = None
    """For a picture that is to be shown: its width and height in pixels."""
    fetched: bool = True
    """False, with no content, for an upload that was not wanted or could not be had."""


@dataclass(frozen=True, slots=True)
class Upload:
    """The upload that a command takes."""

    limit: int
    """In bytes. An adapter need not fetch more than one byte past it."""
    picture: bool = False
    """Only a picture will do."""


@dataclass(frozen=True, slots=True)
class Reference:
    """The earlier message that a reply or a reaction is for."""

    ref: str
    """What the network calls it."""
    offers: tuple[str, ...] = ()
    """If the bot sent it: the ids of its parcel's offers."""


@dataclass(frozen=True, slots=True)
class Message:
    """Something that a person said. Pass on talk too: the engine finds the commands in it."""

    sender: Account
    """Who said it."""
    room: str | None
    """The room's lasting id on its network, or None for a private message."""
    text: str
    """Without markup, and without quotations that a client added."""
    id: str | None = None
    """Set it if the network can deliver a message twice. Each id is obeyed once."""
    time: float | None = None
    """When it was sent, in seconds since the epoch, if that may be well before now."""
    thread: str | None = None
    """Comes back on the parcel that answers."""
    addressed: bool = False
    """The message began with the bot's name, which has been taken off `text`."""
    action: bool = False
    """The message is an action (`/me`)."""
    moderator: bool = False
    """The sender moderates the room."""
    encrypted: bool = False
    """The room is end-to-end encrypted."""
    relayed: bool = False
    """A bridge passed it on for `sender`, so the original may reach us too."""
    edits: str | None = None
    """The id of the message that this one corrects."""
    file: File | None = None
    """An upload that goes with it, as for `!rules load`."""
    offer: str | None = None
    """The id of an `Offer` that the sender takes up, in place of any text."""
    ref: str | None = field(default=None, compare=False)
    """What a reply to it would call it. A refusal brings it back as `Parcel.reply_to`."""
    reply: Reference | None = None
    """The message that it replies or reacts to. A command is then about that one."""
    reaction: str | None = None
    """A reaction to `reply`, in place of any text."""
    spans: tuple[Span, ...] = ()
    """If it has emphasis or mentions: its words as they are shown, in `italic`, `bold`,
    `bold italic` and `struck`, or as a `spoiler`. The words themselves are taken from `text`.
    A span with an `account` is a mention: in a command, its words mean that account."""
    retracts: str | None = None
    """The id of a message that the sender deletes, in place of any text."""


@dataclass(frozen=True, slots=True)
class Offer:
    """A command that an answer invites, for a network to show as a reaction or a button."""

    id: str
    """Names the very call or request. From the wrong person, or too late, it does nothing."""
    label: str
    """A word for it, such as `Roll`."""
    command: str
    """What one would type for it, without the prefix."""
    reaction: str = ""
    """The emoji that takes it up."""
    suggested: bool = True
    """The offer is worth a button, or a first reaction. The offer to repeat a roll is not."""


@dataclass(frozen=True, slots=True)
class Parcel:
    """One message to send, either to a room or privately to an account."""

    id: str
    """Random, and the same on every try, even after a restart."""
    room: str | None
    """The room's id, or None for a private message."""
    account: str | None
    """For a private message: the id of its reader's account."""
    spans: tuple[Span, ...]
    """What to say."""
    thread: str | None = None
    """The `Message.thread` of the command that it answers."""
    file: File | None = None
    """Given only to an adapter that `takes_files`."""
    chatter: bool = False
    """The parcel is relayed talk, which yields to the game's own answers."""
    refused: bool = False
    """The parcel says why a command was not obeyed."""
    cause: str | None = None
    """The same for all parcels that one person brought about, for sharing a network's pace."""
    offers: tuple[Offer, ...] = ()
    """Its text already says what to type, so an adapter may ignore these."""
    reply_to: str | None = None
    """For a refusal in a room: the `Message.ref` of its command."""
    speaker: str | None = None
    """The character whose speech all of it is. Its first span, which is bold, has the name too."""
    urgency: Urgency = "answer"
    """A `card` stops the game, so it goes before all else. A `listing` is long and changed
    nothing, so it yields to an `answer`."""
