import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import pytest

from nightref._base.errors import Refusal
from nightref._base.spans import plain_text
from nightref._dice import chances, describe_odds, parse, percent
from nightref._dice import workers as workers_module
from nightref._dice.workers import workers

SLOW = "300d6!k100"
"""Passes the estimates, so that only the deadline stops it."""


def odds(text):
    return plain_text(describe_odds(parse(text)))


def test_dead_of_night_has_its_known_chances():
    known = [28, 36, 45, 55, 64, 72, 79, 85, 90, 94]
    assert [chances(f"2d10+{rating}>=15")[1] * 100 for rating in range(1, 11)] == known
    assert chances("2d10")[13] == Fraction(8, 100)


@pytest.mark.parametrize(
    ("sides", "mean", "known"),
    [
        (4, "0.25", "57.8% 15.6% 1.6% 0.0%"),
        (6, "0.5", "70.4% 48.1% 20.4% 8.8%"),
        (8, "0.625", "87.5% 59.4% 28.9% 9.6%"),
        (10, "0.7", "93.6% 69.6% 34.8% 10.3%"),
    ],
)
def test_horrors_has_its_known_chances(sides, mean, known):
    die = f"d{sides}cs>=5ds{sides}"
    assert sum(total * chance for total, chance in chances(die).items()) == Fraction(mean)
    assert [percent(chances(f"3{die}>{target}")[1]) for target in range(4)] == known.split()


def test_a_test_has_both_keys_even_when_it_is_certain():
    assert chances("d6>0") == {1: 1, 0: 0}


def test_a_large_sum_is_exact():
    assert chances("100d6")[101] == Fraction(100, 6**100)


@pytest.mark.parametrize(
    ("chance", "shown"),
    [("0", "0.0%"), ("1", "100.0%"), ("1/16", "6.3%"), ("1/2000", "0.1%"), ("1/3", "33.3%")],
)
def test_percentages_round_halves_up(chance, shown):
    assert percent(Fraction(chance)) == shown


@pytest.mark.parametrize(
    ("text", "told"),
    [
        ("4d6kh3>=15", "4d6kh3 >= 15: 23.1% to succeed."),
        ("d%<=35 # 50% cover", "1d100 <= 35: 35.0% to succeed. # 50% cover"),
        ("2d4!kh1>=4", "2d4!kh1 >= 4: 43.8% to succeed."),
        ("10d10>=100", "10d10 >= 100: 0.0% to succeed, but possible."),
        ("2d6", "2d6: mean 7.0, range 2 to 12. 2 ▂▃▄▆▇█▇▆▄▃▂ 12"),
        ("d4*10", "1d4*10: mean 25.0, range 10 to 40. 10 ████ 40"),
        ("d20>10; d4>1", "1d20 > 10: 50.0% to succeed.\n1d4 > 1: 75.0% to succeed."),
    ],
)
def test_odds_are_told_in_a_line(text, told):
    assert odds(text) == told


@pytest.mark.parametrize(
    ("text", "told"),
    [
        ("1d6!", "mean 4.2, range 1 and up."),
        ("-1d6!", "mean -4.2, range -1 and down."),
        ("d6!-d6!", "mean 0.0, range unlimited."),
        ("4d6!k3", "range 3 to 18."),
        ("4d6!d1", "range 3 and up."),
        ("min(d6!,20)", "range 1 to 20."),
    ],
)
def test_the_range_is_open_only_where_explosions_open_it(text, told):
    assert told in odds(text)


@pytest.mark.parametrize("text", ["100d100kh50", "1000d1000000", "d9999*d9999", "d1000!>1", SLOW])
@pytest.mark.thorough
def test_a_question_too_large_is_refused_and_the_next_is_answered(text):
    with pytest.raises(Refusal, match="2 seconds"):
        chances(text)
    assert chances("d2") == {1: Fraction(1, 2), 2: Fraction(1, 2)}


def test_a_question_holds_at_most_six_rolls():
    assert odds("d6;" * 6).count("mean 3.5") == 6
    with pytest.raises(Refusal, match="6 rolls"):
        odds("d6;" * 7)


def test_odds_refuse_what_the_roller_might():
    with pytest.raises(Refusal, match="zero"):
        chances("6/(d2-1)")
    with pytest.raises(Refusal, match="15 digits"):
        chances("d2*999999999999999")


@pytest.mark.thorough
def test_questions_from_many_threads_each_get_their_own_answer():
    with ThreadPoolExecutor(6) as threads:
        slow = threads.submit(chances, SLOW)
        answers = list(threads.map(chances, [f"d{sides}" for sides in range(1, 41)]))
    assert [len(answer) for answer in answers] == list(range(1, 41))
    assert isinstance(slow.exception(), Refusal)


@pytest.mark.thorough
def test_a_question_that_was_stopped_leaves_no_process():
    workers.close()
    chances("d6")
    [worker] = workers._idle
    with pytest.raises(Refusal):
        chances(SLOW)
    assert worker._process.returncode is not None


@pytest.mark.thorough
def test_a_slow_start_does_not_fail_the_first_question(monkeypatch):
    workers.close()
    delayed = f"import time; time.sleep(2)\n{workers_module._PROGRAM}"
    monkeypatch.setattr(workers_module, "_PROGRAM", delayed)
    assert chances("2d6")[7] == Fraction(1, 6)


def test_a_worker_that_died_while_idle_is_replaced():
    chances("d6")
    for worker in workers._idle:
        worker._process.kill()
        worker._process.wait()
    assert len(chances("d6")) == 6


@pytest.mark.parametrize("last_question", ["d6", SLOW])
@pytest.mark.thorough
def test_a_worker_dies_with_its_parent_which_never_imports_icepool(last_question):
    program = f"""
import os, sys, threading
from nightref._dice import chances
chances("d6")
print("icepool" in sys.modules, flush=True)
threading.Timer(0.3, os.kill, (os.getpid(), {signal.SIGKILL.value})).start()
chances({last_question!r})
"""
    # The worker shares stderr, so the pipe stays open for as long as it lives.
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, timeout=60)
    assert (done.stdout, done.stderr) == (f"False{os.linesep}".encode(), b"")
