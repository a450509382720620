"""Characters and tracks, as one reader may see them."""

from collections.abc import Iterator

from nightref._features.belongings.conditions import shown_conditions
from nightref._features.belongings.items import shown_items
from nightref._features.characters import ready
from nightref._features.characters.portraits import portrait_of
from nightref._features.checks.calls import call_of
from nightref._features.page.actions import offered, typed_name
from nightref._game.cast import AnyCharacter
from nightref._game.sheets import facts_of, public_facts
from nightref._game.view import View
from nightref._rules.declarations import Track
from nightref.pages import Action, Meter, Sheet


def sheet_of(view: View, character: AnyCharacter) -> Sheet:
    g, whole = view.game, view.is_gm or not character.secret
    call = call_of(g.state, character.id)
    is_awaited = view.is_running and not g.is_away(character.player)
    lists = {"Items": shown_items(g, character), "Conditions": shown_conditions(g, character)}
    return Sheet(
        name=view.name_of(character),
        kind=character.kind if whole else None,
        player=character.player.name if character.player and not character.secret else None,
        secret=character.secret,
        known=character.known,
        present=character in g.cast.present(),
        out=character.out,
        called=call.title if call and is_awaited else None,
        meters=meters_of(view, character) if whole else (),
        facts=tuple(
            (fact.label, fact.value if type(fact.value) is int else str(fact.value))
            for fact in (facts_of if whole else public_facts)(g, character)
        ),
        lists={label: tuple(items) for label, items in lists.items() if items and whole},
        portrait=portrait_of(g, character, secrets=view.is_gm),
        played=character == view.character,
        actions=tuple(_actions(view, character)) if view.can_act else (),
    )


def meters_of(view: View, owner: AnyCharacter | None) -> tuple[Meter, ...]:
    return tuple(meter_of(view, track, owner) for track in view.game.tracks.of(owner))


def meter_of(view: View, track: Track, owner: AnyCharacter | None) -> Meter:
    g = view.game
    value, maximum = g.tracks.value(track, owner), g.tracks.maximum(track)
    if limit := g.rules.limits.get(track.name):
        maximum = max(limit(g.receiver(g.rules), owner), value)
    thresholds = tuple(
        level
        for level in g.tracks.thresholds(track)
        if level > track.minimum and (maximum is None or level <= maximum)
    )
    return Meter(track.name, value, track.minimum, maximum, thresholds, _moves(view, track, owner))


def _moves(view: View, track: Track, owner: AnyCharacter | None) -> tuple[Action, ...]:
    rules = view.game.rules
    command = rules.track_commands.get(track.name, track.name.lower())
    if not (view.is_gm and view.can_act and command in rules.commands):
        return ()
    start = f"{command} {typed_name(view, owner)}" if owner else command
    aloud = owner is None or not owner.secret or owner in view.game.cast.present()
    return tuple(Action(by, f"{start} {by}", aloud=aloud) for by in ("-1", "+1"))


def _actions(view: View, character: AnyCharacter) -> Iterator[Action]:
    g, name = view.game, typed_name(view, character)
    if not view.is_gm:
        playing = view.character
        if g.cast.record(character.id).ready and (playing is None or playing.out):
            yield offered(view, ready.offer_of(character))
        elif character.player == view.player and character != playing and not character.out:
            yield Action(f"Play {character.name}", f"char play {name}", aloud=True)
    elif character in g.cast.present():
        yield Action("Send away", f"{character.kind} leave {name}")
    elif character.kind == g.rules.foe and not character.out:
        yield Action("Bring in", f"{character.kind} enter {name}")
    elif character.secret and not character.known:
        yield Action("Introduce", f"reveal {name} name")
