import random
from collections import Counter
from fractions import Fraction
from math import prod

import pytest
from hypothesis import HealthCheck, assume, example, given, settings
from hypothesis import strategies as st

from nightref._base.errors import Refusal
from nightref._base.spans import plain_text
from nightref._dice import chances, parse, roll

SHEET = {"cool": 2, "dex": -1}


def seeded(examples):
    return settings(
        derandomize=True,
        max_examples=examples,
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )


def one_of(words):
    return st.sampled_from(words.split("|"))


def joined(*pieces):
    return st.tuples(*pieces).map("".join)


TOKENS = one_of(
    "d|d6|2d6|4dF|d%|d20|0|1|2|3|20|1000|99999999|k|kh|kl|dl|dh|v|ph|!|!!|!p|e|r|rr|ro|cs|t|f|ds|"
    "{|}|[a]|[|//|%|.5|mi|ma|xo|!o|ie|ra|p|s|cf|crit|odd|ceil(|d66|w6|\\|"
    " and | keep |lowest| plus |4cod|sr6|"
    "<|>|=|>=|≤|+|-|−|*|x|/|(|)|,|min(|max(|abs(| | | |#|;| adv| dis|cool|dex|fire|\"|'|İ|²|\n"
)
SOUP = st.lists(TOKENS, max_size=12).map("".join)
GROUPS = joined(
    one_of("1|2|3|0|(cool)"),
    one_of("d2|d3|d4|dF"),
    one_of("|||r1|ro1|ro<3|r1ro2|rr>3"),
    one_of("|||!|!!|!p|!1|!p1|!!=-1|!1!4|!o|xo>1"),
    one_of("|||||mi2|ma2|mi0ma3"),
    one_of("|||kh1|kl1|k2|d1|dh1|dl1dh1|k0|d<2"),
    one_of("|||t2|cs>=3f1|t3ds4|cs<2|cs=1ds=0f<0|>=2f1|odd"),
    one_of("|||||sd|crit3|[a b]"),
)
ARITHMETIC = st.recursive(
    GROUPS | one_of("1|3|-2|dex|dd23|{2d2+d3}k2|{2d3+1}>2|d3*1.5"),
    lambda inner: st.one_of(
        joined(inner, one_of("+| - |*|/|/|//|%"), inner),
        joined(one_of("(|-(|abs(|floor(|ceil(|round("), inner, st.just(")")),
        joined(one_of("min(|max("), inner, st.just(","), inner, st.just(")")),
        joined(st.just("{"), inner, st.just(","), inner, one_of("}|}kh1|}dh1|}>=2f1|}d<2|}k1t2")),
    ),
    max_leaves=3,
)
EXPRESSIONS = ARITHMETIC | joined(ARITHMETIC, one_of(" >= | > | = | < | <= "), ARITHMETIC)
PARTS = joined(one_of("||2#|x2 |3 "), EXPRESSIONS, one_of("|| fire| # a; d6| (x)| // b| and d4"))
REQUESTS = st.lists(PARTS, min_size=1, max_size=3).map(";".join)


def parsed(text):
    try:
        return parse(text, SHEET.get)
    except Refusal:
        return None


@pytest.mark.slow
@seeded(1500)
@given(st.text() | SOUP | joined(GROUPS, SOUP) | REQUESTS)
@pytest.mark.thorough
def test_any_text_gives_a_roll_or_a_refusal_of_one_line(text):
    try:
        told = plain_text(parse(text, SHEET.get).roll(random.Random(1).randint).spans())
        assert " = " in told
    except Refusal as refusal:
        told = str(refusal)
    assert len(told.splitlines()) == 1


@pytest.mark.slow
@seeded(1000)
@given(REQUESTS | joined(GROUPS, SOUP) | SOUP)
@example("cool # 2d6")
@example("cool fire; d6")
@example("d6!6!5")
@pytest.mark.thorough
def test_the_echo_parses_back_to_the_same_request(text):
    request = parsed(text)
    assume(request)
    assert parse(str(request)) == request


@seeded(200)
@given(st.from_regex(r"[0-9]{0,4}[dD][0-9]{1,7}( ?[+-] ?[0-9]{1,16})?", fullmatch=True))
def test_the_short_cut_for_common_rolls_agrees_with_the_grammar(text):
    assert parsed(text) == parsed(f" {text}")


class NeedsFace(Exception):
    pass


def count_outcomes(text, negligible):
    """Each result's chance, by giving the real roller every run of faces that is not negligible."""
    counts = Counter()
    runs = [()]
    while runs:
        run = runs.pop()
        faces = iter(run)

        def die(lowest, highest, faces=faces):
            for face, _ in faces:
                return face
            raise NeedsFace(range(lowest, highest + 1))

        ways = prod(sides for _, sides in run)
        try:
            result = roll(text, die)
        except NeedsFace as need:
            [options] = need.args
            if ways < 1 / negligible:
                runs += [(*run, (face, len(options))) for face in options]
        else:
            counts[result.total if result.success is None else result.success] += Fraction(1, ways)
    return counts


@pytest.mark.slow
@seeded(150)
@given(EXPRESSIONS)
@example("3d4r1!k2t3f2")
@example("2d4ro1!pdl1")
@example("2d4!!kh1 > 1d4!p")
@example("3d6ro<3dl1dh1")
@example("3d3!okh2")
@example("2d3!o>0mi2")
@example("2d4!pma2kl1")
@example("round({d4/3,d3/2,1}kh2*3)")
@example("ceil(d6/d3-d4/2)%3")
@pytest.mark.thorough
def test_odds_equal_a_count_of_all_outcomes_through_the_roller(text):
    request = parsed(text)
    assume(request and not request.label)  # `1//dex` has one
    text = str(request)
    try:
        odds = chances(text)
        assume(len(roll(text, random.Random(1).randint)._thrown) <= 6 and text.count("d") <= 4)
    except Refusal as refusal:
        assert "zero" in str(refusal)
        return
    counted = count_outcomes(text, negligible=1e-4)
    # Both are 0 unless dice can go on for ever, and then each bounds what was not followed.
    uncounted = 1 - counted.total()
    unfollowed = Fraction(1, 100_000) if "!" in text else 0
    assert sum(odds.values()) == 1
    for total in {*odds, *counted}:
        assert -unfollowed <= odds.get(total, 0) - counted[total] <= uncounted + unfollowed
    shortfall = sum(max(chance - odds.get(total, 0), 0) for total, chance in counted.items())
    assert shortfall <= unfollowed
