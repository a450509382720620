"""Making and editing characters, and the players' commands for their own."""

import re
from collections.abc import Mapping

from nightref._base.errors import Refusal
from nightref._campaign.players import Player
from nightref._engine.offers import open_offers
from nightref._features.characters.about import about_of, set_about
from nightref._features.characters.new_sheets import is_the_games_key, read_new_sheet
from nightref._game import hooks
from nightref._game.cast import AnyCharacter
from nightref._game.examples import unused_sheet
from nightref._game.feature import Feature
from nightref._game.game import Game
from nightref._game.sheets import announce_edit, own_facts, phrase, whole_sheet
from nightref._game.speech import Bold, Code, joined
from nightref._parsing.names import is_word_of
from nightref._parsing.reader import Word
from nightref._parsing.signature import Text
from nightref._parsing.words import fold, is_number, is_quotable, plainly, sentence, shorten, within
from nightref._state.records import CAST, PLAYER_KIND, CharacterRecord, character_part

MAX_NAME = 40
MAX_CHARACTERS = 100
MAX_CHARACTERS_EVER = 1000
MAX_EACH = 20
MAX_EACH_EVER = 50

_NOT_NAMES = ("all", "cancel", "me", "vs")

feature = Feature("characters")


def create(
    g: Game, name: str, kind: str, values: Mapping[str, str], player: Player | None = None
) -> AnyCharacter:
    _check_room_for_one(g, kind)
    record = CharacterRecord(name=_free_name(g, name), kind=kind, player=player and player.id)
    cast = g.state.edit(CAST)
    cast.count += 1
    g.state.put(character_part(cast.count), record)
    g.state.put(g.rules.sheet(cast.count), g.rules.sheet_model())
    character = g.cast[cast.count]
    g.tracks.reset(character)
    _apply(g, character, values, new=True)
    return character


def edit(g: Game, character: AnyCharacter, values: Mapping[str, str]) -> None:
    """Apply typed values to a sheet, and tell what changed, old and new."""
    if not values:
        raise Refusal(f"Say what to change, as in: {_example_values(g, character)}")
    if len(values) == 1 and _describes(g, character, values):
        _describe(g, character, values["about"])
        return
    values, record, changes = dict(values), g.cast.edit(character.id), []
    if (name := values.pop("name", record.name)) != record.name:
        changes.append(f"name {record.name}→{name}")
        record.name = _free_name(g, name, but=character)
        if record.told and record.told.name != name:
            changes[-1] += f" (the table knows {record.told.name} until you !reveal it)"
    before = {fact.label: fact for fact in own_facts(g, character)}
    tracks, events = g.tracks.values([character]), len(g.voice.events)
    if values:
        _apply(g, character, values, new=False)
    for fact in own_facts(g, character):
        old = before.pop(fact.label, None)
        if old is None:
            changes.append(f"new {phrase(fact)}")
        elif old.value != fact.value:
            changes.append(f"{fact.label} {old.value}→{fact.value}")
    changes += [f"no more {phrase(fact)}" for fact in before.values()]
    if not (changes or g.tracks.values([character]) != tracks or len(g.voice.events) > events):
        raise Refusal("The sheet says that already.")
    announce_edit(g, character, ", ".join(changes) or "changed")


def retire(g: Game, character: AnyCharacter) -> None:
    """Take it out of the story, in front of the table."""
    g.cast.edit(character.id).retired = True
    if told := g.cast.tell(character.id):
        told.retired = True
    cast = g.state.edit(CAST)
    cast.present = [id for id in cast.present if id != character.id]
    put_down(g, character)
    g.hook(hooks.cast_change)


@feature.command(topic="start", taught={"start": 60, "play": 10})
def char_new(g: Game, /, *name: Word, **values: str) -> None:
    """Make a character and play it. Alone, it gives an example to copy.

    Example: !char new {sheet}
    """
    player = g.sender.player
    chosen, values = read_new_sheet(g, PLAYER_KIND, name, values)
    if not chosen and values:
        raise Refusal(f"The name is missing. Example: !char new {g.rules.example}")
    if not chosen:
        names = [each.name for each in (*g.cast.party(), *g.cast.ready())]
        example = Code(f"!char new {unused_sheet(g.rules, names)}")
        g.voice.answer_here("Copy this, and change the name and the numbers:", example)
        return
    if not values and (ready := [c for c in g.cast.ready() if is_word_of(chosen, c.name)]):
        raise Refusal(
            f"{ready[0]} is ready to play. For a new character, add a value. To take this one:"
            f" !char take {ready[0]}"
        )
    character = create(g, chosen, PLAYER_KIND, values, player)
    if g.cast.has_checked(player):
        g.cast.actor = None
        g.needs_approval(f"asks to bring in {character}: {whole_sheet(g, character)}")
    g.cast.actor = character
    take_up(g, player, character)
    g.voice.say(player, "plays", Bold(character.name), ":", whole_sheet(g, character))


@feature.command
def char_set(g: Game, name: str = "", /, **values: str) -> None:
    """Change your sheet, with name= its name, or with about="..." its description.

    After a first check, the GM must approve all but a description.

    Example: !char set {stat}
    """
    g.cast.actor = character = own_character(g, name)
    edit(g, character, values)


@feature.command
def char_play(g: Game, name: Text) -> None:
    """Switch to another of your characters. Example: !char play Ida"""
    character, player = g.cast.find(name, PLAYER_KIND, "character"), g.sender.player
    if character.player is None:
        raise Refusal(f"Nobody plays {character} yet. To take it: !char take {character}")
    if character.player != player:
        hint = "Act for it with !as" if g.sender.is_gm else "A GM can hand it over with !char give"
        raise Refusal(f"{character} is not yours. {hint}")
    current = g.cast.played_by(player)
    if current == character:
        raise Refusal(f"You are playing {character} already.")
    if current and (current.out or is_awaited(g, current)):
        g.needs_approval(f"asks to play {character} in place of {current}")
    take_up(g, player, character)
    g.voice.say(player, "now plays", character, ".")


@feature.command
def char_retire(g: Game, name: Text = "") -> None:
    """Take your character out of the story. Example: !char retire Ida"""
    g.cast.actor = character = own_character(g, name)
    if character.secret:
        raise Refusal(f"For one of the GM's, use !{character.kind} remove")
    if is_awaited(g, character):
        g.needs_approval("asks to leave the story, with a check still to roll")
    g.voice.say(character, "leaves the story.")
    retire(g, character)


@feature.command(gm=True)
def char_give(g: Game, character: AnyCharacter, player: Player) -> None:
    """Hand a character to someone, who then plays it. Example: !char give Ida bram"""
    if character.secret:
        raise Refusal("Only a player's character can be handed over.")
    if character.player == player and g.cast.played_by(player) == character:
        raise Refusal(f"{player} plays {character} already.")
    put_down(g, character)
    g.cast.edit(character.id).player = player.id
    take_up(g, player, character)
    g.voice.say(player, "now plays", character, ".")


@feature.command
def char_list(g: Game) -> None:
    """List the players' characters, and those that are ready to take."""
    described = [
        [Bold(c.name), "(", joined([c.player, *g.tracks.meters(c), *(["out"] * c.out)]), ")"]
        for c in g.cast.party()
    ]
    if described:
        g.voice.reply(joined(described), ".")
    if ready := g.cast.ready():
        g.voice.reply("Ready to play:", joined(Bold(c.name) for c in ready), ". Take one:")
        g.voice.reply(Code(f"!char take {ready[0]}"))
    elif not described:
        g.voice.reply("No characters yet:", Code(f"!char new {g.rules.example}"))


def _check_room_for_one(g: Game, kind: str) -> None:
    """The GM's characters are counted apart, and a GM can add players' when those are full."""
    is_gm, secret = g.sender.is_gm, kind != PLAYER_KIND
    alike = [record for record in g.cast.records().values() if record.secret == secret]
    spare = 2 if is_gm and not secret else 1
    limits = [(alike, "A campaign holds", MAX_CHARACTERS * spare, MAX_CHARACTERS_EVER * spare)]
    if not is_gm:
        roster, player = g.roster, g.sender.player
        own = [r for r in alike if r.player is not None and roster[r.player] == player]
        limits.append((own, "A player can make", MAX_EACH, MAX_EACH_EVER))
    for records, subject, at_once, ever in limits:
        if len(records) >= ever or sum(not record.retired for record in records) >= at_once:
            hint = "" if is_gm else " A GM can make another, and !char give it."
            raise Refusal(f"{subject} {at_once} characters at once and {ever:,} in all.{hint}")


def _describe(g: Game, character: AnyCharacter, text: str) -> None:
    """It changes no number, so it waits for no approval."""
    if text == about_of(g, character):
        raise Refusal("The sheet says that already.")
    set_about(g, character, text)
    tell = g.voice.confide if character.secret else g.voice.say
    tell(character, ":", sentence(text) if text else "no description now.")


def _apply(g: Game, character: AnyCharacter, values: Mapping[str, str], *, new: bool) -> None:
    values = dict(values)
    if _describes(g, character, values):
        set_about(g, character, values.pop("about"))
    if (new or values) and not g.hook(hooks.edit_sheet, character, dict(values), new) and values:
        raise Refusal(f"A sheet in this game has no {shorten(next(iter(values)))}.")
    g.hook(hooks.values_given, character, values, new)


def _describes(g: Game, character: AnyCharacter, values: Mapping[str, str]) -> bool:
    if "about" not in values:
        return False
    return bool(about_of(g, character)) or not is_the_games_key(
        g, character.kind, "about", values["about"] or "-"
    )


def own_character(g: Game, name: str) -> AnyCharacter:
    character = g.cast.find(name) if name else g.character
    if character.player != g.sender.player and not g.sender.is_gm:
        raise Refusal(f"{character} is not yours.")
    return character


def is_awaited(g: Game, character: AnyCharacter) -> bool:
    return any(open.character == character.id for open in open_offers(g))


def take_up(g: Game, player: Player, character: AnyCharacter) -> None:
    cast, roster = g.state.edit(CAST), g.roster
    cast.playing = {n: id for n, id in cast.playing.items() if roster[n] != player}
    cast.playing[player.id] = character.id
    roster.seat(player)
    g.hook(hooks.taken, character)


def put_down(g: Game, character: AnyCharacter) -> None:
    cast = g.state.edit(CAST)
    cast.playing = {player: id for player, id in cast.playing.items() if id != character.id}
    g.hook(hooks.withdraw, character, None)


def _free_name(g: Game, name: str, but: AnyCharacter | None = None) -> str:
    """A player may take a name that the table has not heard: a refusal would give it away."""
    within(name, MAX_NAME, "A name")
    is_typable = re.match(r"[^\W_][^=]*$", plainly(name)) and is_quotable(name)
    if is_number(name) or fold(name) in _NOT_NAMES or not is_typable:
        raise Refusal(
            f'"{name}" would be misread in commands. Choose a name that starts with a letter.'
        )
    others = [record for id, record in g.cast.records().items() if g.cast[id] != but]
    known = [r.public for r in others if r.public and not r.public.retired]
    secret = [r for r in others if not r.retired and fold(r.name) == fold(name)]
    if any(fold(other.name) == fold(name) for other in known):
        raise Refusal("That name is taken. Choose another.")
    if secret and g.sender.is_gm:
        g.typed.secret = True
        raise Refusal("That name is taken. Choose another.")
    if secret:
        rename = Code(f'!{secret[0].kind} set "{secret[0].name}" name=NAME')
        g.voice.tell_gms("A player has taken the name of one of yours. Rename yours:", rename)
    return name


def _example_values(g: Game, character: AnyCharacter) -> str:
    example = g.rules.foe_example if character.secret else g.rules.example
    return next((word for word in example.split() if "=" in word), "name=Ivy")
