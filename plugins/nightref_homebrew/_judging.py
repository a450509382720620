"""What a roll comes to, and its exact odds. Both use `judge`, so they cannot disagree."""

from collections.abc import Collection
from fractions import Fraction
from typing import NamedTuple

from nightref import Formula, Refusal, Roll, chances, fold, percent
from nightref_homebrew._file import Band, CheckRule
from nightref_homebrew._formulas import Numbers
from nightref_homebrew._names import FACE_WORDS

# Each is about a second's work. The dice language has a deadline of its own.
_MAX_LETTERS_JUDGED = 400_000
_MAX_DICE_LISTED = 200_000
_MAX_TOTALS = 2_000
_TOO_LARGE = "That check is too large to work out exactly. Try fewer dice or fewer sides."


class Result(NamedTuple):
    """All that a file can ask about a roll."""

    total: int
    natural: int = 0
    doubles: int = 0
    top_faces: int = 0
    bottom_faces: int = 0

    @classmethod
    def of(cls, roll: Roll) -> "Result":
        return cls(
            roll.total,
            sum(roll.faces),
            int(len(set(roll.faces)) < len(roll.faces)),
            sum(face == highest for _, highest, face in roll.thrown),
            sum(face == lowest for lowest, _, face in roll.thrown),
        )


class Verdict(NamedTuple):
    band: str | None
    succeeds: bool | None
    """None if the check has neither a target nor a band that says."""
    numbers: dict[str, int]
    """Those that it was given, and all that the roll has added."""


_RESULT_NAMES = [fold(name) for name in Result._fields]


def judge(rule: CheckRule, given: Numbers, result: Result, target: int | None) -> Verdict:
    margin = 0 if target is None else (result.total - target) * (-1 if rule.under else 1)
    succeeds = None if target is None else margin >= 0
    numbers = {**given, **dict(zip(_RESULT_NAMES, result, strict=True))}
    numbers |= {"target": target or 0, "margin": margin} | _told(succeeds)
    # A band with a condition is a special case of one without.
    ranked = sorted(rule.bands, key=lambda name: rule.bands[name].when is None)
    band = next((name for name in ranked if _holds(rule.bands[name], numbers)), None)
    said = {band.succeeds for band in rule.bands.values()}
    if band and rule.bands[band].succeeds is not None:
        succeeds = rule.bands[band].succeeds
    elif target is None and said - {None}:
        # Where some bands say that they fail, the rest succeed; and the other way about.
        succeeds = True not in said
    numbers |= _told(succeeds) | {fold(name): int(name == band) for name in rule.bands}
    return Verdict(band, succeeds, numbers)


def odds(rule: CheckRule, given: Numbers, dice: Formula, target: Formula | None) -> str:
    """The chance of success, then of each band."""
    results = _results(rule, dice)
    fixed = target.value if target else None
    targets: Collection[tuple[int | None, Fraction]] = [(fixed, Fraction(1))]
    if target and fixed is None:
        targets = chances(str(target)).items()
    tests = [test for band in rule.bands.values() if band.when for test in band.when.tests]
    letters = 20 + 2 * len(rule.bands) + sum(10 + len(test.text) for test in tests)
    if len(results) * len(targets) * letters > _MAX_LETTERS_JUDGED:
        raise Refusal(_TOO_LARGE)
    verdicts: dict[bool | None, Fraction] = {}
    bands = dict.fromkeys([*rule.bands, None], Fraction(0))
    for goal, weight in targets:
        for result, chance in results.items():
            band, succeeds, _ = judge(rule, given, result, goal)
            verdicts[succeeds] = verdicts.get(succeeds, 0) + weight * chance
            bands[band] += weight * chance
    shares = ", ".join(f"{name} {percent(bands[name])}" for name in rule.bands)
    if None not in verdicts:
        success = f"{percent(verdicts.get(True, Fraction(0)))} to succeed"
        return f"{success}. Outcomes: {shares}." if shares else f"{success}."
    mean = sum(result.total * chance for result, chance in results.items())
    return f"{shares}." if shares else f"{float(mean):.2f} on average."


def _results(rule: CheckRule, dice: Formula) -> dict[Result, Fraction]:
    asked = {name for band in rule.bands.values() if band.when for name in band.when.names}
    if asked.isdisjoint(FACE_WORDS):
        totals = chances(str(dice))
        if len(totals) > _MAX_TOTALS:
            raise Refusal(_TOO_LARGE)
        return {Result(total): chance for total, chance in totals.items()}
    unasked = {name.replace(" ", "_"): 0 for name in FACE_WORDS - asked}
    results: dict[Result, Fraction] = {}
    listed = 0
    for roll, chance in dice.outcomes():
        if (listed := listed + len(roll.thrown)) > _MAX_DICE_LISTED:
            raise Refusal(_TOO_LARGE)
        result = Result.of(roll)._replace(**unasked)
        results[result] = results.get(result, 0) + chance
    return results


def _told(succeeds: bool | None) -> dict[str, int]:
    return {"succeeds": int(succeeds is True), "fails": int(succeeds is False)}


def _holds(band: Band, numbers: Numbers) -> bool:
    total = numbers["total"]
    inside = (band.low is None or band.low <= total) and (band.high is None or total <= band.high)
    return inside and (band.when is None or band.when.holds(numbers))
