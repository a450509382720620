"""Taking what is one person's out of a campaign, for good."""

from nightref._campaign.campaign import Campaign
from nightref._campaign.players import Player
from nightref._features.story.rows import erase_posts, has_opted_out
from nightref._game.entries import GMS
from nightref._state.arrangements import ARRANGEMENTS
from nightref._store.journal import EntryRow
from nightref._store.posts import PostRow


def keep_out_of_story(campaign: Campaign, player: Player) -> int:
    """Give how many posts were erased."""
    if not has_opted_out(campaign, player):
        campaign.parts.edit(ARRANGEMENTS).unrecorded.append(player.id)
    return erase_posts(campaign, player)


def erase_note(campaign: Campaign, note: EntryRow) -> None:
    """It keeps its mark, and so its number among the notes."""
    campaign.store.journal.rewrite(campaign.id, note._replace(body={"said": []}))


def erase_post(campaign: Campaign, post: PostRow) -> None:
    campaign.store.posts.rewrite(post._replace(message=None, edit=None, body={"text": []}))
    if pictures_of(post):
        campaign.pictures.prune()


def pictures_of(post: PostRow) -> list[object]:
    return [part for part in post.body["text"] if isinstance(part, list) and part[1] == "picture"]


def forget(campaign: Campaign, person: int, now: float) -> None:
    """Their characters and rolls stay, as someone's."""
    store, roster = campaign.store, campaign.roster
    player = roster.of_person(person)
    assert player
    rows = store.campaigns.players(campaign.id)
    numbers = {row.number for row in rows if roster[row.number] == player}
    _erase_entries(campaign, numbers)
    arranged = campaign.parts.edit(ARRANGEMENTS)
    arranged.reminders = {n: r for n, r in arranged.reminders.items() if r.player not in numbers}
    arranged.tipped = [number for number in arranged.tipped if number not in numbers]
    arranged.unrecorded = [number for number in arranged.unrecorded if number not in numbers]
    erase_posts(campaign, player)
    for number in numbers:
        store.posts.drop_bookmark(campaign.id, number)
        store.pages.revoke(campaign.id, number)
        arranged.away.pop(number, None)
        if arranged.night:
            arranged.night.answers.pop(number, None)
    campaign.pictures.erase(numbers)
    roster.update(player, person=None, name="", gm=0, seated=0)
    campaign.save(now)
    campaign.pictures.prune()


def _erase_entries(campaign: Campaign, numbers: set[int]) -> None:
    journal = campaign.store.journal

    def blank(entry: EntryRow) -> None:
        journal.rewrite(campaign.id, entry._replace(mark=None, body={"said": []}))

    for entry in [entry for n in numbers for entry in journal.maybe_private(campaign.id, n)]:
        private = all(readers and set(readers) <= numbers for readers, _ in entry.body["said"])
        if entry.mark in ("note", "whisper") or (private and entry.mark is None):
            blank(entry)
    for entry in journal.marked(campaign.id, "whisper"):
        said = [piece for piece in entry.body["said"] if numbers.isdisjoint(piece[0] or ())]
        if not any(set(readers or ()) - {GMS} for readers, _ in said):
            blank(entry)
        elif said != entry.body["said"]:
            journal.rewrite(campaign.id, entry._replace(body=entry.body | {"said": said}))
