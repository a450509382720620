"""`!check`, with a grammar made from the file's own flags and numbers."""

import keyword
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from inspect import Parameter, Signature
from typing import Any

from nightref import Check, Refusal, Ruleset, Sentence, fold, number, pick
from nightref_homebrew._attempts import Ready, prepare, roll
from nightref_homebrew._file import LARGEST
from nightref_homebrew._game import FileGame, standing
from nightref_homebrew._moment import Moment
from nightref_homebrew._names import LISTED_STAT, find, key
from nightref_homebrew._odds import odds
from nightref_homebrew._options import name_item, read_terms, take_bare, take_flags, with_defaults
from nightref_homebrew._paying import require
from nightref_homebrew._plan import CheckPlan
from nightref_homebrew._sheets import example_stat, is_known_stat, stat_named
from nightref_homebrew._state import Actor, Play

MAX_MOD = 1000


@dataclass(frozen=True)
class _Check(Check):
    ready: Ready

    @property
    def title(self) -> str:
        return self.ready.title

    def odds(self) -> Callable[[], str]:
        return partial(odds, self.ready.dice, self.ready.answer)

    def roll(self, *, called: bool) -> None:
        roll(self.ready)


def declare(game: FileGame, rules: Ruleset) -> None:
    typed_checks = [game.file.checks[name] for name in game.typed_checks]
    flags = {fold(flag): flag for rule in typed_checks for flag in rule.flags}
    numbers = {fold(name): name for rule in typed_checks for name in rule.numbers}
    with_dice = [
        rule for rule in typed_checks if any(option.dice for option in rule.numbers.values())
    ]
    dice = {fold(name) for rule in with_dice for name in rule.numbers}
    options: dict[str, tuple[Any, object]] = {"vs": (tuple[str, ...], ()), "mod": (int, 0)}
    options |= {_parameter(n): (str if fold(n) in dice else int, None) for n in numbers.values()}
    options |= {_parameter(flag): (bool, False) for flag in flags.values()}

    def check(
        t: Play, /, *words: str, vs: Sequence[str] = (), mod: int = 0, **typed: int | str
    ) -> Check:
        return _prepare(
            game, t, words, vs, mod, typed and {fold(name): n for name, n in typed.items()}
        )

    # A command's signature is its grammar, and only the file knows this one's.
    parameters = [
        Parameter("_table", Parameter.POSITIONAL_ONLY),
        Parameter("stat", Parameter.VAR_POSITIONAL),
        *(Parameter(n, Parameter.KEYWORD_ONLY, default=usual) for n, (_, usual) in options.items()),
    ]
    vars(check)["__signature__"] = Signature(parameters)
    check.__annotations__ = {name: kind for name, (kind, _) in options.items()}
    check.__doc__ = f"{_help(game)} Example: {_example(game, game.typed_checks[0])}"
    paid = [_parameter(n) for n in (flags | numbers).values() if find(n, game.file.spends)]
    rules.check(players_choose=paid)(check)

    @rules.hook
    def checks(t: Play, character: Actor) -> dict[str, list[str]]:
        stats = game.rollable(character)
        return {
            name: [*(stats if game.plans[name].takes_stat else ()), *map(_parameter, rule.flags)]
            for name, rule in zip(game.typed_checks, typed_checks, strict=True)
        }


def _parameter(name: str) -> str:
    return f"{key(name)}_" if keyword.iskeyword(key(name)) else key(name)


def _help(game: FileGame) -> str:
    texts: list[str] = []
    for name in game.typed_checks:
        rule = game.file.checks[name]
        dice = str(Sentence(" and ")).join(d.text for d in rule.dice.values()) or rule.roll.text
        about = rule.help or Sentence("Roll {dice}.", dice=dice)
        if texts:
            about = Sentence("With {check} first: {about}", check=name.lower(), about=about)
        texts.append(str(about))
    return " ".join(texts)


def _example(game: FileGame, name: str) -> str:
    rule, takes_stat = game.file.checks[name], game.plans[name].takes_stat
    words = [] if name == game.typed_checks[0] and takes_stat else [name.lower()]
    if takes_stat:
        words.append(example_stat(game))
    # A check that can be refused for want of a flag is shown with one.
    flags = [flag.lower() for flag in rule.flags if rule.when and fold(flag) in rule.when.names]
    return " ".join(["!check", *words, *flags[:1]])


def _prepare(
    game: FileGame,
    t: Play,
    words: Sequence[str],
    vs: Sequence[str],
    mod: int,
    typed: dict[str, int | str],
) -> Check:
    roller = standing(t.character)
    own = game.rollable(roller)
    name, words = _choose(game, own, words)
    plan, rule = game.plans[name], game.file.checks[name]
    if rule.numbers:
        words = take_bare(rule, words, typed)
    if len(words) > plan.takes_stat:
        words = take_flags(rule, own, words, typed)
    if vs[1:]:
        vs = [vs[0], *take_flags(rule, own, vs[1:], typed)]
    stats = [] if rule.item else _stats(game, t, name, words, own, roller=roller)
    mod = mod and number(str(mod), "mod", -MAX_MOD, MAX_MOD)
    terms, sheet = read_terms(t, roller, name, rule, typed), game.numbers(t, roller)
    if rule.numbers:
        with_defaults(rule, terms, sheet)
    ratings = {stat: game.stat(roller, stat, sheet) for stat in stats}
    terms.given |= {"mod": mod, "stat": sum(ratings.values())}
    if plan.asks_which_stats:
        terms.given |= _named(game, plan, ratings)
    title = " + ".join(stats) or name
    if stats and name != game.typed_checks[0]:
        title = str(Sentence("{check} with {stats}", check=name, stats=title))
    if rule.item:
        name_item(t, roller, rule, words, terms)
        title += "" if roller.secret else f" ({terms.item})"
    if vs and rule.vs_character is None and not vs[0].lstrip("+-").isdigit():
        raise Refusal("This check is not rolled against anyone. After vs comes a number.")
    goal, opponent, theirs_named = t.versus(vs, -LARGEST, LARGEST)
    if goal is not None:
        terms.given["vs"] = goal
        terms.told.insert(0, str(Sentence("against {target}", target=goal)))
    elif opponent:
        standing(opponent)
        theirs = [game.stats[s].opposed_by or s if s in game.stats else s for s in stats]
        named = _their_stats(game, t, plan, theirs_named, opponent) if theirs_named else theirs
        if named == theirs:
            title = str(Sentence("{check} against {who}", check=title, who=opponent))
        else:
            title = str(
                Sentence(
                    "{check} against {who}'s {theirs}",
                    check=title,
                    who=opponent,
                    theirs=" + ".join(named),
                )
            )
        theirs = named
        if not theirs and rule.answer and game.plans[rule.answer].takes_stat:
            raise Refusal("Say what they roll, as in vs NAME {stat}", stat=example_stat(game))
        their_sheet = game.numbers(t, opponent)
        terms.given["vs"] = sum(game.stat(opponent, stat, their_sheet) for stat in theirs)
    if mod:
        terms.told.append(f"{mod:+}")
    title = ", ".join([title, *terms.told])
    moment = Moment(game, t, roller, sheet, opponent)
    ready = prepare(moment, plan, title, terms, numbered=goal is not None)
    require(moment, name, rule)
    if typed:
        paid = [spend for spend in game.file.spends if find(spend, [*rule.flags, *rule.numbers])]
        ready.spends = [spend for spend in paid if terms.given.get(fold(spend))]
    ready.absent = [stat for stat in stats if stat not in own and not find(stat, own)]
    return _Check(ready)


def _named(game: FileGame, plan: CheckPlan, ratings: dict[str, int]) -> dict[str, int]:
    """What the check asks about the stats that were named, besides their sum."""
    given = {name: 1 for stat in ratings if (name := f"uses({fold(stat)})") in plan.asked}
    if LISTED_STAT in plan.asked and not find(LISTED_STAT, game.names):
        listed = game.rollable(None)
        given[LISTED_STAT] = sum(rating for stat, rating in ratings.items() if stat in listed)
    return given


def _their_stats(
    game: FileGame, t: Play, plan: CheckPlan, words: Sequence[str], opponent: Actor
) -> list[str]:
    answer = game.plans.get(plan.rule.answer)
    if not ("vs" in plan.names or (answer and answer.takes_stat)) or not game.file.stats:
        raise Refusal('I did not expect "{word}" after the name.', word=words[0][:30])
    return _stats(game, t, (answer or plan).name, words, game.rollable(opponent), opponent=opponent)


def _choose(game: FileGame, stats: list[str], words: Sequence[str]) -> tuple[str, Sequence[str]]:
    """The check that the first words name, or else the file's first, and the words left over."""
    checks = game.typed_checks
    first = game.plans[checks[0]]
    if first.takes_stat and find(" ".join(words), stats):
        return first.name, words
    for length in range(min(len(words), 4), 0, -1):
        if name := find(" ".join(words[:length]), checks):
            return name, words[length:]
    takes_words = first.rule.item or any(option.bare for option in first.rule.numbers.values())
    if words and not (first.takes_stat or takes_words):
        return pick(words[0], checks, "check"), words[1:]
    # A beginning or a slip of another check's name must not pass for a stat that nobody has.
    if (
        words
        and (len(words) == 1 or first.rule.stats == 1)
        and not any(fold(stat).startswith(fold(words[0])) for stat in stats)
    ):
        name = pick(words[0], checks[1:], "stat or check", or_new=True)
        if name in checks[1:]:
            return name, words[1:]
    return first.name, words


def _stats(
    game: FileGame,
    t: Play,
    name: str,
    words: Sequence[str],
    own: list[str],
    *,
    roller: Actor | None = None,
    opponent: Actor | None = None,
) -> list[str]:
    """The stats that the words name, for the roller or the opponent. `own` are theirs."""
    rule, takes_stat = game.file.checks[name], game.plans[name].takes_stat
    if takes_stat and len(words) == 1 and (exact := find(words[0], own)):
        return [exact]
    example = _example(game, name)
    # `agility+sneak` is two stats, and `cool-1` a stat and a number.
    words = [part for word in words for part in re.split(r"(?<=.)\+|(?=-\d)", word)]
    words = [word for word in words if word not in ("", "+")]
    if any(word.lstrip("+-").isdigit() for word in words):
        raise Refusal(
            "Write a modifier as mod=+1, and a target as vs 15. Example: {example}", example=example
        )
    if roller and not takes_stat:
        if words:
            raise Refusal("{name} takes no stat. Example: {example}", name=name, example=example)
        return []
    if not words:
        if not rule.needs_stat:
            return []
        raise Refusal("Say which stat to roll. Example: {example}", example=example)
    if find(" ".join(words), own) or (rule.stats == 1 and _one_stat(game, t, roller, words)):
        words = [" ".join(words)]
    if len(words) > rule.stats == 1:
        problem = Sentence(
            'I did not expect "{word}". This check takes one stat, in quotes if it is new and has'
            " spaces.",
            word=words[-1][:30],
        )
        if not rule.flags:
            raise Refusal(problem)
        flags = ", ".join(rule.flags).lower()
        raise Refusal("{problem} Its flags are: {flags}.", problem=problem, flags=flags)
    stats = list(dict.fromkeys(_stat(game, t, name, word, roller, opponent) for word in words))
    if len(stats) < len(words) or len(stats) > rule.stats:
        raise Refusal(
            "Give up to {most} different stats. Example: {example}",
            most=rule.stats,
            example=example,
        )
    return stats


def _stat(
    game: FileGame, t: Play, check: str, word: str, roller: Actor | None, opponent: Actor | None
) -> str:
    """A stat that is on no sheet counts as its default, if nothing else could have been meant."""
    stat = stat_named(game, t, roller, word.removeprefix("+"), opponent)
    if word.startswith("+") or is_known_stat(game, t, stat, roller or opponent):
        return stat
    rule = game.file.checks[check]
    option = pick(word, [*rule.flags, *rule.numbers], "stat", or_new=True)
    if option != word or (roller and check != game.typed_checks[0]):
        raise Refusal(
            "{stat} is on nobody's sheet. To roll it all the same, write +{key}."
            " To add it: !char set {key}=1",
            stat=stat,
            key=key(stat),
        )
    return stat


def _one_stat(game: FileGame, t: Play, roller: Actor | None, words: Sequence[str]) -> bool:
    stats = [fold(stat) for c in (roller, *t.party) if c for stat in game.rollable(c)]
    return any(stat.startswith(fold(" ".join(words))) for stat in stats)
