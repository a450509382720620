"""Each track's own command, its thresholds, and what a scene's end does to it."""

from collections.abc import Callable

from nightref import Refusal, Ruleset, Text, Track
from nightref_homebrew._effects import Moment, count_step
from nightref_homebrew._game import Game
from nightref_homebrew._state import Actor, Play


def declare(game: Game, rules: Ruleset) -> None:
    for name, rule in game.file.tracks.items():
        handler = (_shared if rule.shared else _own)(game, name)
        handler.__doc__ = (
            f"Show {name}. A GM moves it with +1 or -1, or sets it, and may give a reason."
            f" Example: !{rule.command} {'' if rule.shared else 'Ida '}+1"
        )
        rules.command(name=rule.command)(handler)

    @rules.hook
    def threshold(t: Play, track: Track, level: int, owner: Actor | None) -> None:
        count_step(t)
        effect = game.file.tracks[track.name].thresholds[str(level)]
        moment = Moment.now(game, t, owner)
        if moment.allows(effect):
            moment.apply(effect)


def end_scene(game: Game, t: Play) -> None:
    owner: Actor | None
    for owner in (None, *(c for c in t.characters if not c.out)):
        moment, secret = Moment.now(game, t, owner), bool(owner and owner.secret)
        for name, rule in game.file.tracks.items():
            if rule.scene_end is None or rule.shared != (owner is None):
                continue
            if rule.resets:
                by = game.start(t, name, owner) - t.value(game.tracks[name], owner)
            else:
                by = moment.work_out(name, rule.scene_end, secret=secret)
            if by:
                moment.move(name, by, owner, "the scene's end", secret=secret)


def _shared(game: Game, name: str) -> Callable[..., None]:
    def command(t: Play, amount: str = "", reason: Text = "") -> None:
        _show_or_move(game, t, name, None, amount, reason)

    return command


def _own(game: Game, name: str) -> Callable[..., None]:
    def command(
        t: Play, character: Actor | None = None, amount: str = "", reason: Text = ""
    ) -> None:
        _show_or_move(game, t, name, character or t.character, amount, reason)

    return command


def _show_or_move(
    game: Game, t: Play, name: str, owner: Actor | None, amount: str, reason: str
) -> None:
    track, secret = game.tracks[name], bool(owner and owner.secret)
    if not t.is_gm and (amount or secret):
        raise Refusal(f"Only a GM can change {name}." if amount else "That is the GM's secret.")
    if amount:
        was_out = owner and owner.out
        by = t.amount(amount, track, owner)
        moved = Moment.now(game, t, owner).move(name, by, owner, reason)
        if moved or (owner and owner.out != was_out):
            return
    top = f"/{game.ceiling(t, name, owner)}" if game.file.tracks[name].max else ""
    level = f"{name} {'stays at ' if amount else ''}{t.value(track, owner)}{top}."
    (t.confide if secret else t.reply)(owner and f"{owner}:", level)
