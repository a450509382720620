"""Telling a network which upload to fetch, before the message is heard."""

from collections.abc import Iterable
from contextlib import suppress

from nightref._base.errors import Refusal
from nightref._base.messages import Message, Upload
from nightref._commands import menu_for
from nightref._commands.services import Services
from nightref._engine.posts import read_post
from nightref._engine.story import wants_picture
from nightref._files.pictures import MAX_PICTURE_BYTES, seems_a_picture
from nightref._game.menu import Menu
from nightref._game.uploads import upload_of
from nightref._parsing.words import matches, nearest
from nightref._state.records import DEFAULT_PREFIX
from nightref._store.database import StoreFailure


def upload_for(services: Services, network: int, message: Message) -> Upload | None:
    """Only the core's commands take uploads, and the story a picture that is posted as talk."""
    room, menu = None, menu_for(services.catalog, None)
    with suppress(StoreFailure):
        room = services.store.rooms.find(network, message.room or "")
    prefix = room.prefix if room else DEFAULT_PREFIX
    commands = read_post(message, prefix, lambda: [menu], inline=False).commands
    if message.file and seems_a_picture(message.file) and not commands:
        with suppress(StoreFailure):
            if wants_picture(services, network, message):
                return Upload(MAX_PICTURE_BYTES, picture=True)
    return upload_among(menu, commands)


def upload_among(menu: Menu, commands: Iterable[str]) -> Upload | None:
    """What any of a post's commands would take."""
    uploads = []
    for text in commands:
        with suppress(Refusal):
            if (found := menu.find(_as_meant(menu, text))) and (upload := upload_of(found[0])):
                uploads.append(upload)
    if not uploads:
        return None
    return Upload(max(each.limit for each in uploads), all(each.picture for each in uploads))


def _as_meant(menu: Menu, text: str) -> str:
    """The upload of a mistyped command is that command's too, and must not go to the next."""
    if menu.split(text):
        return text
    word, _, rest = text.partition(" ")
    heads = sorted({command.name.partition(" ")[0] for command in menu if upload_of(command)})
    near = nearest(word, heads) or next(iter(matches(word, heads)), None)
    return f"{near} {rest}" if near else text
