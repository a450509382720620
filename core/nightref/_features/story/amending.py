"""An edit or a redaction changes what the story has kept."""

from contextlib import suppress

from nightref._base.errors import Refusal
from nightref._base.messages import Message
from nightref._base.sentences import Sentence
from nightref._base.spans import Span
from nightref._campaign.campaign import Campaign
from nightref._engine import hooks as engine
from nightref._engine.posts import HeardPost, read_post
from nightref._engine.runner import Runner
from nightref._features.story.posts import PostRow, Posts
from nightref._features.story.recording import (
    message_key,
    talk_of,
    tell_writer,
    within_limit,
)
from nightref._features.story.rows import MAX_POST, erase_post, pictures_of
from nightref._game.entries import pack
from nightref._game.feature import Feature
from nightref._game.secrecy import Secrecy
from nightref._game.services import Origin
from nightref._store.database import dump
from nightref._store.tallies import size_of

feature = Feature("amending")


@feature.on(engine.retracted)
def retract(run: Runner, network: int, message: Message) -> None:
    """Erase a post that its author, or a moderator of its room, has redacted."""
    store = run.services.store
    person = store.people.person_with(network, message.sender.id)
    for row in Posts(store).of_message(message_key(message.room, message.retracts or "")):
        campaign = run.services.campaign(row.campaign)
        if campaign and (message.moderator or _wrote(run, person, row)):
            erase_post(campaign, row)
            store.erasures.record("post", row.message)
            _note_change(run, row)


@feature.on(engine.message_done)
def amend(run: Runner, origin: Origin) -> None:
    """Follow an author's edit. What the bot said for them with `!say` stands as it was heard."""
    message = origin.message
    if origin.private or not message.edits:
        return
    key = message_key(message.room, message.edits)
    rows = [
        row
        for row in Posts(run.services.store).of_message(key)
        if row.message == key and not row.body.get("said") and _wrote(run, origin.person.id, row)
    ]
    campaign = run.services.campaign(rows[0].campaign) if rows else None
    if campaign is None:
        return
    menu = run.services.menu_for(campaign)
    post = read_post(message, origin.room.prefix, lambda: [menu], inline=origin.room.inline)
    talk, stretches = talk_of(message, post), _open_talk(run, origin, campaign, post)
    # The last of the kept pieces takes any that the edit has added.
    stretches[len(rows) - 1 :] = [[line for more in stretches[len(rows) - 1 :] for line in more]]
    pieces: list[list[Span]] = [talk.lines(lines).spans() for lines in stretches]
    edit = message_key(message.room, message.id) if message.id else None
    for row, spans in zip(rows, pieces + [[]] * len(rows), strict=False):
        text = pack(within_limit(run, origin, spans, MAX_POST))
        text += pictures_of(row)
        if text != row.body["text"] and _fits_the_quota(run, origin, row, text):
            Posts(run.services.store).rewrite(
                row._replace(edit=edit, body=row.body | {"text": text})
            )
            _note_change(run, row)


def _fits_the_quota(run: Runner, origin: Origin, row: PostRow, text: list[object]) -> bool:
    try:
        if (growth := size_of(dump(text)) - size_of(dump(row.body["text"]))) > 0:
            run.services.quota.require(origin.person.id, growth)
    except Refusal as refusal:
        news = Sentence("{who}, the story keeps that post as it was.", who=origin.account.name)
        tell_writer(run, origin, news, refusal)
        return False
    return True


def _open_talk(run: Runner, origin: Origin, campaign: Campaign, post: HeardPost) -> list[list[int]]:
    """The lines between a post's commands, which are not run again and so are judged by name."""
    if Secrecy.UNRECORDED in run.secrecy:
        return []
    menu, known = run.services.menu_for(campaign), True
    for text in post.commands:
        found = None
        with suppress(Refusal):
            found = menu.find(text)
        if found and (found[0].secret or found[0].urgent):
            return []
        known = known and (found is not None or run.is_meant(origin, campaign, text))
    places = range(len(post.commands) + 1 if known else 1)
    return [lines for place in places if (lines := post.talk_before(place))]


def _wrote(run: Runner, person: int | None, row: PostRow) -> bool:
    campaign = run.services.campaign(row.campaign)
    return bool(campaign and person and campaign.roster.row(row.player).person == person)


def _note_change(run: Runner, row: PostRow) -> None:
    run.outcome.erased = True
    run.outcome.campaigns.add(row.campaign)
