"""Taking what is one person's out of a campaign, for good."""

from nightref._campaign.campaign import Campaign
from nightref._game import hooks
from nightref._game.entries import GMS
from nightref._store.journal import EntryRow


def forget(campaign: Campaign, person: int, now: float) -> None:
    """The person's characters and rolls stay in the story, under no name."""
    player = campaign.roster.of_person(person)
    assert player
    numbers = campaign.roster.numbers_of(player)
    campaign.catalog.call(hooks.forget, campaign, numbers)
    _erase_entries(campaign, numbers)
    campaign.pictures.erase(numbers)
    campaign.roster.update(player, person=None, name="", gm=0, seated=0)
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
