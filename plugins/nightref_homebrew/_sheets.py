"""Sheets: stats, notes, and where a character's tracks start."""

import re
from collections.abc import Iterable, Iterator, Mapping

from nightref import Fact, Refusal, Ruleset, Sentence, fold, number, pick
from nightref_homebrew._effects import move
from nightref_homebrew._file import LARGEST, MAX_TEXT
from nightref_homebrew._game import FileGame
from nightref_homebrew._moment import Moment
from nightref_homebrew._names import ANY, find, is_name, key, label
from nightref_homebrew._state import Actor, Play

MAX_STATS = 120


def declare(game: FileGame, rules: Ruleset) -> None:
    @rules.hook
    def edit_sheet(t: Play, character: Actor, values: Mapping[str, str], new: bool) -> None:
        _edit(game, t, character, values, new)

    @rules.hook
    def describe_sheet(t: Play, character: Actor) -> Iterator[Fact]:
        sheet = character.sheet
        for name in game.own_tracks:
            if game.file.tracks[name].personal:
                yield Fact(
                    str(Sentence("Starting {track}", track=name)), game.start(t, name, character)
                )
        yield from (Fact(*stat) for stat in game.stats_of(character).items())
        yield from (Fact(*note) for note in sheet.notes.items())
        if unused := [f"{n} {value}" for n, value in sheet.stats.items() if not game.stat_rule(n)]:
            yield Fact("Set aside", ", ".join(unused))

    @rules.hook
    def sheet_numbers(t: Play, character: Actor) -> dict[str, int]:
        return game.stats_of(character)


def example(game: FileGame) -> str:
    """What follows `!char new` in the line that new players copy."""
    stats = [
        f"{key(name)}={rule.fit(None)}" for name, rule in game.stats.items() if not rule.derived
    ][:4]
    if not stats and ANY in game.file.stats:
        stats = [f"cool={game.file.stats[ANY].fit(1)}"]
    return game.file.example or " ".join(["Ida", *stats])


def example_stat(game: FileGame) -> str:
    keys = [word.partition("=")[0] for word in example(game).split() if "=" in word]
    unrolled = [n for n in (*game.tracks, *game.file.notes) if n not in game.rolled_tracks]
    stats = [k for k in keys if not find(k, unrolled)]
    return next(iter(stats), key(next(iter(game.rollable(None)), "cool")))


def stat_named(
    game: FileGame, t: Play, roller: Actor | None, word: str, opponent: Actor | None = None
) -> str:
    """The stat that a word means in a check. An opponent's own are never suggested or completed."""
    if opponent and (exact := find(word, game.rollable(opponent))):
        return exact
    own = game.rollable(roller)
    if exact := find(word, own):
        return exact
    others = {name for c in t.party for name in game.rollable(c)}
    if exact := find(word, sorted(others)):
        return exact
    if any(fold(name).startswith(fold(word)) for name in own):
        return pick(word, own, "stat")
    known = {fold(name): name for name in [*sorted(others), *own]}
    name = pick(word, known.values(), "stat", or_new=ANY in game.file.stats)
    return name if name in known.values() else _new_stat(game, name)


def is_known_stat(game: FileGame, t: Play, stat: str, owner: Actor | None) -> bool:
    """Whether the file, its example or a sheet at the table has it."""
    on_sheets = [name for c in (owner, *t.party) if c for name in game.rollable(c)]
    in_example = [word.partition("=")[0] for word in example(game).split()[1:]]
    return find(stat, [*game.stats, *on_sheets, *in_example]) is not None


def fit_tracks(game: FileGame, t: Play, character: Actor, cause: str) -> None:
    """Start the tracks that are new to a character, and keep the rest under their own limits."""
    for name in game.own_tracks:
        track = game.tracks[name]
        if fold(name) not in character.sheet.starts:
            start = max(-LARGEST, min(game.start(t, name, character), LARGEST))
            character.sheet.starts[fold(name)] = start
            t.start_at(track, min(start, game.ceiling(t, name, character)), character)
        elif (over := t.value(track, character) - game.ceiling(t, name, character)) > 0:
            t.change(track, -over, character, cause=cause, secret=character.secret)


def revise(game: FileGame, t: Play, character: Actor) -> list[Sentence]:
    """Fit a sheet to a revised file, and give what no longer fits. Nothing is taken off it."""
    sheet, misfits = character.sheet, []
    for name in game.rolled_tracks:
        # What was rolled as a stat is now a track, which starts where the stat stood.
        if (
            (stat := find(name, sheet.stats))
            and name in game.own_tracks
            and fold(name) not in sheet.starts
        ):
            sheet.starts[fold(name)] = sheet.stats.pop(stat)
            t.start_at(game.tracks[name], sheet.starts[fold(name)], character)
    for name, value in sheet.stats.items():
        rule = game.stat_rule(name)
        if rule is None:
            misfits.append(Sentence("{stat} {value} is set aside", stat=name, value=value))
        elif rule.fit(value) != value:
            misfits.append(
                Sentence(
                    "{stat} {value} counts as {fitted}",
                    stat=name,
                    value=value,
                    fitted=rule.fit(value),
                )
            )
    for name, rule in game.stats.items():
        if not (rule.derived or find(name, sheet.stats)):
            sheet.stats[name] = rule.fit(None)
    fit_tracks(game, t, character, "the new rules")
    return misfits


def _edit(game: FileGame, t: Play, character: Actor, values: Mapping[str, str], new: bool) -> None:
    sheet = character.sheet
    stats = game.stats_of(character)
    given = {key_named(game, stats, word, value): value for word, value in values.items()}
    if len(given) < len(values):
        raise Refusal("One stat is given twice.")
    if new:
        sheet.stats = {
            name: rule.fit(None) for name, rule in game.stats.items() if not rule.derived
        }
    tracks = {name: given.pop(name) for name in game.own_tracks if name in given}
    for name, value in given.items():
        if name in game.file.notes:
            if len(value) > MAX_TEXT:
                raise Refusal("Keep {name} to {most} characters at most.", name=name, most=MAX_TEXT)
            notes = sheet.notes | {find(name, sheet.notes) or name: value}
            sheet.notes = {title: text for title, text in notes.items() if text}
        elif rule := game.stat_rule(name):
            sheet.stats[find(name, sheet.stats) or name] = number(value, name, rule.min, rule.max)
    if len(sheet.stats) > MAX_STATS:
        raise Refusal("A sheet holds {most} stats at most.", most=MAX_STATS)
    for name, value in tracks.items():
        _set_track(game, t, character, name, value, new)
    fit_tracks(game, t, character, "the new sheet")


def _set_track(game: FileGame, t: Play, character: Actor, name: str, typed: str, new: bool) -> None:
    rule, track = game.file.tracks[name], game.tracks[name]
    if not (rule.personal or character.secret):
        raise Refusal(
            "{track} is not set on a sheet. A GM changes it with !{command}",
            track=name,
            command=rule.command,
        )
    sets_limit = rule.personal and rule.max and "start" in rule.max.names
    amount = number(
        typed, name, rule.min, LARGEST if sets_limit else game.ceiling(t, name, character)
    )
    # A wound given with !npc set does not lower where the track started.
    if new or not character.secret or amount > game.ceiling(t, name, character):
        character.sheet.starts[fold(name)] = amount
    if new:
        t.start_at(track, amount, character)
    elif character.secret or rule.rolled:
        by = t.aim(track, amount, character)
        move(Moment.now(game, t, character), name, by, character, "", secret=character.secret)


def key_named(game: FileGame, on_sheet: Iterable[str], word: str, value: str) -> str:
    """The stat, track or note that a key in `!char new` or `!char set` means."""
    stats, notes = list(dict.fromkeys([*game.stats, *on_sheet])), game.file.notes
    if exact := find(word, [*stats, *game.own_tracks, *notes]):
        return exact
    if ANY not in game.file.stats:
        return pick(word, [*stats, *game.own_tracks, *notes], "stat")
    if not value.lstrip("+-").isdigit():
        return pick(word, [*stats, *notes], "stat", or_new=True)
    numbers = [*stats, *(name for name in game.own_tracks if game.file.tracks[name].personal)]
    if any(fold(name).startswith(fold(word)) for name in numbers):
        return pick(word, numbers, "stat")
    # Only a slip for one of the file's own stats is refused: a sheet may hold both Lock and Luck.
    return _new_stat(game, pick(word, game.stats, "stat", or_new=True))


def _new_stat(game: FileGame, word: str) -> str:
    plans = [game.plans[name] for name in game.typed_checks]
    taken = ["vs", "mod", "name", *game.tracks]
    taken += [option for plan in plans for option in (*plan.rule.flags, *plan.rule.numbers)]
    taken += [plan.name for plan in plans if not plan.takes_stat]
    if not is_name(label(word)) or find(word, taken) or re.match(r"(?i)d\d", word):
        raise Refusal('"{word}" cannot be a stat here.', word=word[:30])
    return label(word.lower())
