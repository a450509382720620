"""House rules: the ruleset's settings and the room's own."""

from collections.abc import Mapping, Sequence

from nightref._commands.registry import core
from nightref._engine.turn import Turn
from nightref._errors import Refusal, SetupError
from nightref._files.toml import Document, read_for_chat
from nightref._model import Model
from nightref._rules.catalog import HOUSE_RULES
from nightref._rules.speech import Bold, Code, joined
from nightref._typed.reader import Reader
from nightref._typed.settings import choices, shown, updated
from nightref._typed.signature import Text
from nightref._typed.words import fold, listed, pick, sentence


def groups(t: Turn) -> dict[str, Model]:
    """Each key, and the settings that hold it."""
    models = (t._game.room, t.settings)
    holders = {key: model for model in models for key in type(model).model_fields}
    return {key: holders[key] for key in (*type(t.settings).model_fields, *holders)}


def meaning(settings: Model, key: str) -> str:
    return " ".join((type(settings).model_fields[key].description or "").split())


def default(settings: Model, key: str) -> str:
    return shown(type(settings)(), key)


@core.command
def rules(t: Turn, key: Text = "") -> None:
    """Show the house rules, those that differ from the default first, or explain one."""
    holders = groups(t)
    if key:
        key = pick(key, holders, "house rule")
        allowed = choices(type(holders[key]), key)
        t.reply(
            _describe(holders[key], key),
            f"Choose from {listed(allowed, 'or')}." if allowed else None,
        )
        return
    changed = [key for key, model in holders.items() if shown(model, key) != default(model, key)]
    t.reply(Bold(f"House rules for {t._campaign.rules.title}."), "A GM changes one with")
    t.reply(Code("!rules set KEY VALUE"))
    # Several to a line, since IRC rations lines.
    keys = [*changed, *(key for key in holders if key not in changed)]
    for place, key in enumerate(keys):
        t.reply("|" if place % 3 else "\n", _describe(holders[key], key))


def _describe(settings: Model, key: str) -> list[object]:
    value, usual = shown(settings, key), default(settings, key)
    differs = f"(default {usual})" if value != usual else None
    return [Code(key), Bold(value), differs, ":", sentence(meaning(settings, key) or "No help")]


@core.command(gm=True)
def rules_set(t: Turn, key_and_value: Text) -> None:
    """Change a house rule. Example: !rules set nudge_after 12h"""
    holders = groups(t)
    reader = Reader(key_and_value)
    word = reader.take()
    key, value = word.key or word.text, reader.take_rest()
    if word.key:
        value = f"{word.text} {value}".strip()
    # A key may be typed with spaces for its underscores.
    for length in range(value.count(" "), 0, -1):
        *more, rest = value.split(" ", length)
        if fold(" ".join([key, *more])) in map(fold, holders):
            key, value = " ".join([key, *more]), rest
            break
    key = pick(key, holders, "house rule")
    if not value:
        raise Refusal(f"Give {key} a value. It is {shown(holders[key], key)} now.")
    apply(t, {key: value}, "House rule:")


@core.command(gm=True)
def rules_reset(t: Turn, key: Text) -> None:
    """Put a house rule, or all, back to the default. Example: !rules reset nudge_after"""
    holders = groups(t)
    keys = holders if fold(key) == "all" else [pick(key, holders, "house rule")]
    apply(t, {key: default(holders[key], key) for key in keys}, "Back to the default:")


@core.command(gm=True)
def rules_preset(t: Turn, name: Text = "") -> None:
    """Apply a named set of house rules. Alone, list them."""
    presets = t.world.catalog.presets(t._campaign.rules)
    if not presets:
        raise Refusal(f"{t._campaign.rules.title} has no presets.")
    if not name:
        t.reply("Presets:", joined(map(Code, presets)), ".")
        return
    name = pick(name, presets, "preset")
    try:
        apply_document(t, read_for_chat(presets[name]), f"Preset {name}:")
    except SetupError as error:
        raise Refusal(str(error)) from None


def apply_saved(t: Turn, document: Document) -> None:
    """Apply the house rules that a ruleset's file was saved with, if any."""
    for key in document.data:
        if fold(key) == fold(HOUSE_RULES):
            apply_document(t, document, "House rules:", [key])


def apply_document(t: Turn, document: Document, heading: str, path: Sequence[str] = ()) -> None:
    holders = groups(t)
    values = document.match_keys(path, document.data[path[0]] if path else document.data, holders)
    try:
        apply(t, values, heading)
    except Refusal:
        for key, value in values.items():
            try:
                updated(holders[key], {key: value})
            except Refusal as refusal:
                raise document.error([*path, key], str(refusal).removeprefix(f"{key}: ")) from None
        raise


def apply(t: Turn, values: Mapping[str, object], heading: str) -> None:
    holders = groups(t)
    game = t._game
    game.settings = updated(
        game.settings, {k: v for k, v in values.items() if holders[k] is game.settings}
    )
    game.room = updated(game.room, {k: v for k, v in values.items() if holders[k] is game.room})
    changes = [
        f"{key} {shown(holders[key], key)}→{shown(now, key)}"
        for key, now in groups(t).items()
        if shown(holders[key], key) != shown(now, key)
    ]
    if not changes:
        t.reply("That is how the rules stand already.")
        return
    t.say(heading, sentence(", ".join(changes)))
    t._hook("rules_change")
    t._ledger.settle("a house rule")
