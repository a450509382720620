"""The story in brief: scenes, who fell, how the tracks went, clues and notes."""

from collections.abc import Iterator

from nightref._base.spans import in_styles, plain_text
from nightref._features.story.reading import summaries_of
from nightref._game.cards import appendices_for, titles_in
from nightref._game.speech import Bold
from nightref._game.view import View
from nightref._parsing.words import listed, sentence, shorten

_SCENES = 10
_ITEMS = 10
_NOTES = 5


def recap(view: View) -> list[object]:
    parts: list[object] = [Bold(f"{view.campaign.name}, so far."), _standing(view)]
    for scene in _scenes(view, _SCENES):
        parts += ["\n", scene]
    for listing in appendices_for(view.game, "recap"):
        parts += ["\n", Bold(f"{listing.title}:"), _latest(titles_in(listing), _ITEMS)]
    notes = view.lines(view.journal.marked(view.campaign.id, "note"))
    for note in list(notes)[-_NOTES:]:
        parts += ["\n", shorten(plain_text(in_styles(tuple(note.spans), ())), 300)]
    return parts


def previously(view: View) -> list[object]:
    """A few sentences to open a game night with."""
    scenes = list(_scenes(view, 3))
    lists = [
        f"{each.title}: {_latest(titles_in(each), 3)}"
        for each in appendices_for(view.game, "recap")
    ]
    if not scenes and not lists:
        return ["\nPreviously... nothing. The story starts tonight."]
    return ["\n", Bold("Previously..."), *scenes, *lists, _standing(view)]


def _standing(view: View) -> str:
    meters = view.game.tracks.meters(None)
    fallen = listed(map(view.name_of, view.fallen()))
    now = f"Now: {', '.join(meters)}." if meters else ""
    return f"{now} Fallen: {fallen}.".strip() if fallen else now


def _scenes(view: View, latest: int) -> Iterator[str]:
    campaign = view.campaign.id
    openings = view.journal.marked(campaign, "scene", latest)
    ends = [*(entry.position - 1 for entry in openings[1:]), view.journal.end(campaign)]
    fallen, summaries = view.fallen(), summaries_of(view)
    for opening, end in zip(openings, ends, strict=False):
        happened = []
        for track in view.game.tracks.of(None):
            first, last = view.value_at(track, opening.position), view.value_at(track, end)
            peak = view.journal.peak(view.key_of(track), opening.position + 1, end) or 0
            movement = f"stayed at {first}" if first == last else f"went from {first} to {last}"
            if peak > max(first, last):
                movement = f"went from {first} up to {peak}, then to {last}"
            happened.append(f"{track.name} {movement}")
        if names := [c.name for c, entry in fallen.items() if opening.position <= entry <= end]:
            happened.append(f"{listed(names)} fell")
        heading = sentence(f"Scene {opening.body['scene']}: {opening.body['title']}")
        if summary := summaries.get(opening.body["scene"]):
            heading = f"{heading} {sentence(summary)}"
        yield f"{heading} {'; '.join(happened)}." if happened else heading


def _latest(items: list[str], count: int) -> str:
    earlier = f" (and {len(items) - count} earlier)" if len(items) > count else ""
    return sentence("; ".join(shorten(item, 160).rstrip(".") for item in items[-count:]) + earlier)
