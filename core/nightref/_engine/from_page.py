"""A command that comes from someone's own page: whose it is, and where it counts as said."""

from dataclasses import replace

from nightref._base.errors import Refusal
from nightref._base.messages import Message
from nightref._base.sentences import Sentence
from nightref._campaign.campaign import Campaign
from nightref._engine.posts import read_post
from nightref._game.services import Origin, Services
from nightref._parsing.words import shorten
from nightref._store.people import PersonRow


def origin_of(
    services: Services, network: int, campaign: int, person: int, message: Message, aloud: bool
) -> Origin:
    """If `aloud`, it is in one of the campaign's rooms: on the person's network, if one is."""
    store = services.store
    latest = store.people.accounts(person)[0]
    rooms = store.rooms.playing(campaign) if aloud else []
    rooms = sorted(rooms, key=lambda room: room.network != latest.network)
    room = rooms[0] if rooms else store.rooms.enter(network, "")
    return Origin(
        replace(message, room=room.key if rooms else None),
        room,
        latest._replace(network=network, key=message.sender.id),
        PersonRow(person, latest.id, store.people.profile(person)),
        latest,
    )


def command_in(services: Services, campaign: Campaign, message: Message) -> str:
    """Its one command, with or without a prefix. A line that is no part of it is refused."""
    bare = replace(message, room=None, text=message.text.strip())
    if bare.text[:1].isalnum():
        bare = replace(bare, text=f"!{bare.text}")
    post = read_post(bare, "!", lambda: [services.menu_for(campaign)], inline=False)
    if not post.commands:
        raise Refusal(Sentence("Type a command, such as roll 2d6. For them all: help"))
    if extra := [*post.commands[1:], *post.talk]:
        raise Refusal(
            'Send one command at a time. "{text}" is no part of the first.', text=shorten(extra[0])
        )
    return post.commands[0]
