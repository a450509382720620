"""Times as people type them: all of one is read, or it is refused with a line to copy."""

import re
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nightref import Plugin, Refusal, Table
from nightref._base.expectations import IssuedNumbers, faults
from nightref._features.reminders.commands import REMINDERS
from nightref._parsing.durations import format_duration, parse_duration
from nightref._parsing.schedules import format_repeat, format_time
from nightref._parsing.when import Delay, read_when_and_text
from nightref._state.parts import Parts
from tests.support.tables import Tables

NOW = datetime(2027, 10, 27, 15, 5, tzinfo=UTC)  # a Wednesday
FRIDAY = "Friday 29 Oct 2027 19:00 UTC"
TODAY = "Wednesday 27 Oct 2027 19:00 UTC"
TOMORROW = "Thursday 28 Oct 2027 19:00 UTC"

SPANS = {
    "1h30m": "1h30|1h 30m|1H30M|an hour and a half|1.5h|1,5 hours|90 mins|1 hour, 30 minutes"
    "|1 1/2 hours|1½h|one and a half hours|an hour and thirty minutes|1hr30|１ｈ３０|ninety minutes"
    "|1h and 30m|90 MİNUTES|٩٠m",
    "30m": "half an hour|a half hour|.5h|1/2 hour",
    "15m": "a quarter of an hour",
    "45m": "three quarters of an hour|forty-five minutes|forty five mins",
    "2m30s": "2m30|2 minutes and a half",
    "2h": "a couple of hours|two hours",
    "14d": "a fortnight|2 wks",
}
TIMES = {
    FRIDAY: "7pm, friday|friday, 7pm|on Friday at 7 p.m.|at 7pm on friday|next friday 19:00"
    "|fri. 19h|friday @ 19.00|Friday - 7PM|friday night at 7|friday evening 7:00|7pm this friday"
    "|friday at 7 in the evening|29 oct 7pm|Oct. 29th, 2027 at 7pm|7pm on the 29th|29.10. 19:00"
    "|friday the 29th of October, 7pm|10/29 7pm|29/10/27 7pm|2027-10-29T19:00Z|2027/10/29 19:00"
    "|friday 7pm, 29 Oct|in 2 days at 7pm|7pm in 2 days|day after tomorrow at 1900|29-Oct-2027 7pm"
    "|FRİDAY 7pm|frıday seven pm|ｆｒｉｄａｙ １９：００|friday 7pm my time|29.10 19:00|7pm fri"
    "|7pm sharp friday|friday at about 7pm|2027-10-29T19:00:00.000Z",
    TODAY: "7pm|19h00|at 19|tonight at 7|tonight 7:00|7pm tonight|this evening at 7|19:00 Uhr"
    "|7 o'clock in the evening|19:00:00|7p|7:00 in the evening|19:00 (UTC)",
    TOMORROW: "tomorrow 7pm|7pm tomorrow|tmrw at 7pm|7pm tomorrow night|tomorrow evening at 7"
    "|7pm 2moro",
    "Wednesday 27 Oct 2027 19:30 UTC": "7.30pm|19h30|730pm|half past 7pm|7 30 pm",
    "Thursday 28 Oct 2027 00:00 UTC": "midnight|tonight at midnight|12 midnight|12am",
    "Thursday 28 Oct 2027 12:00 UTC": "noon|12 noon|midday tomorrow",
    "Friday 5 Nov 2027 19:00 UTC": "friday next week 7pm|next week friday 7pm|7pm friday next week"
    "|a week from friday 7pm",
    "Monday 29 Nov 2027 19:00 UTC": "19:00 29.11.|19:00 29.11|19:00 29.11.2027",
    "Saturday 1 Apr 2028 19:00 UTC": "1 APRİL 19:00",
    "Wednesday 27 Oct 2027 19:00 UTC+2": "19:00 GMT +2|7pm utc+2|19:00 +02:00|19:00UTC+0200",
    "Wednesday 27 Oct 2027 19:00 UTC-3": "7pm GMT-3|2027-10-27T19:00-03:00",
    "Friday 29 Oct 2027 19:00 Europe/Paris": "friday 7pm Paris time|7pm Europe/Paris friday",
    f"{FRIDAY}, every other Friday": "every 2 weeks on friday 7pm|every other week on friday at 7pm"
    "|every other friday 7pm|7pm every other friday|fortnightly on friday 7pm"
    "|friday 7pm every two weeks|biweekly friday 7pm",
    f"{FRIDAY}, every 3 weeks on Friday": "every 3 weeks on friday 7pm",
    f"{FRIDAY}, every Friday": "fridays 7pm|each friday at 7pm|weekly on friday 7pm"
    "|friday 7pm every week|every friday night at 7",
    f"{FRIDAY}, every Friday, Saturday": "every friday and saturday 7pm|7pm every fri/sat",
    f"{TODAY}, every Monday, Tuesday, Wednesday, Thursday, Friday": "weekdays 7pm"
    "|every mon-fri 7pm|every weekday at 7pm",
    f"{TODAY}, every day": "daily 7pm|7pm every day|every evening at 7",
    f"{TODAY}, every 2 days": "every other day 7pm|every 2 days at 7pm",
    "Friday 5 Nov 2027 19:00 UTC, every other Friday": "every other friday 7pm starting 5 Nov",
    "Wednesday 10 Nov 2027 15:05 UTC, every 14 days": "every other week|every 2 weeks",
    "every 1h": "every hour|hourly",
    "every 30m": "every half hour",
    "10m": "10m|in 10 minutes from now|after 10m|in like 10 min|in ~10m",
    "10m to 20m": "in 10-20m|in 10 to 20 minutes|between 10 and 20 minutes|in 10m–20m",
}
REFUSED = {
    "zone": "7pm est|19:00 MSK|7pm, ET|7pm (CEST)|7pm in EST|7pm E.S.T.|7pm NYC time"
    "|7pm Berlin|7pm new york|7pm WET|7pm UTC+25|7pm Europe/Londn|7pm [EST]|7pm your time"
    "|7pm Polish time",
    "ambiguous": "friday 7|at 7|7|7 o'clock|04/05 19:00|19:00 04.05.|7pm sat|7pm daily|7pm-9pm"
    "|7pm to 9pm|7pm or 8pm|19:00 +2|in 1 hour 30|in 30m 1h|in 1:30|9h30"
    "|friday night 1am|every friday 7pm until 5 Dec|every 2h for 3 days|7pm every month"
    "|in 2 weeks on friday 7pm|7pm friday after next|5 March 8pm 2029"
    "|2027-10-31 01:30 Europe/London|7pm - friday|in 10m every day"
    "|every friday 7pm and saturday|7pm 29th|7pm fridya|tomorrow 19|in an hour or two"
    "|7:30 evening|7pm on the weekend|friday 7pm biweekly|friday 7pm minus 1h|8ish",
    "count weeks": "first friday of the month 7pm|every 2nd friday 7pm",
    "time of day": "friday|tomorrow morning|every friday and saturday|every day|friday 25:00",
    "does not exist": "2028-03-26 01:30 Europe/London",
    "differ in length": "in 2 months|every month",
    "unit": "in 10",
    "past": "yesterday 7pm|today 9:00",
    "no such date": "31 april 7pm|31.11. 19:00",
    "not a Thursday": "thursday 29 oct 7pm",
    "one day": "friday and saturday 7pm",
    "day of the week": "next week 7pm",
}


def rows(table):
    return [(typed, meant) for meant, all_typed in table.items() for typed in all_typed.split("|")]


def read(typed):
    when, text = read_when_and_text(typed, NOW, "UTC")
    if isinstance(when, Delay):
        ends = dict.fromkeys(map(format_duration, (when.shortest, when.longest)))
        return "every " * when.repeats + " to ".join(ends), text
    shown = format_time(when.time.timestamp(), str(when.time.tzinfo))
    return (f"{shown}, {format_repeat(when.repeat)}" if when.repeat else shown), text


def lodge(**more):
    tables = Tables(**more)
    tables.stage.now = NOW.timestamp()
    return tables.lodge()


@pytest.mark.parametrize(("typed", "meant"), rows(SPANS))
def test_a_span_reads_the_same_everywhere(typed, meant):
    assert format_duration(parse_duration(typed)) == meant
    assert read(f"in {typed} tea") == read(f"tea in {typed}") == (meant, "tea")


@pytest.mark.parametrize(("typed", "meant"), rows(TIMES))
def test_a_time_is_read_whole(typed, meant):
    assert read(f"{typed} tea") == read(f"me {typed} to tea") == (meant, "tea")
    if typed not in ("10m", "after 10m"):
        assert read(f"me to make tea {typed}") == (meant, "make tea")


@pytest.mark.parametrize(("typed", "cause"), rows(REFUSED))
def test_a_refusal_gives_its_cause_and_a_line_that_works(typed, cause):
    with pytest.raises(Refusal, match=cause) as refusal:
        read(f"{typed} tea")
    assert read(refusal.value.better)[1].endswith(("tea", "TEXT"))


@pytest.mark.parametrize(
    ("typed", "meant", "text"),
    [
        ("7pm", TODAY, "sun sets|wake up|get snacks|eat|5 candles|tea time|friday's plan|to arms"),
        ("7pm", TODAY, "night falls|may the best win|the game is tomorrow|a second wave"),
        ("7pm:", TODAY, "friday prep|EST|Paris burns"),
        ("friday 7pm", FRIDAY, "saturday is off|tomorrow we rest|2nd session"),
        ("in 10m", "10m", "5 minutes left|1 hour to go|friday prep|30 goblins|a second wave"),
        ("in 1h", "1h", "3 goblins|2d6 goblins|a half-orc arrives|İstanbul ßtraße"),
    ],
)
def test_text_is_not_taken_for_more_of_the_time(typed, meant, text):
    for words in text.split("|"):
        assert read(f"{typed} {words}") == (meant, words)


@pytest.mark.parametrize(
    "typed",
    [
        *("7:30pm tea", "7:30am tea", "07:30 tea", "tonight 7:30 tea", "7pm: tea on friday"),
        *("friday 7pm saturday is off", "7pm the sun sets", "7pm UTC+5:30 tea"),
        *("5.12.2027 19:00 tea", "in 10m tea for tomorrow"),
    ],
)
def test_a_plain_time_gets_no_warning(typed):
    assert not re.search("I took|morning", lodge().say("ida", f"!remind {typed}").text)


def test_a_time_may_stand_around_its_text():
    assert read("tomorrow call Bob at 7pm") == (TOMORROW, "call Bob")
    assert read("friday prep in 10m") == ("10m", "friday prep")


@pytest.mark.parametrize(
    "typed",
    [
        *("tea at 7pm est", "tea last friday 7pm", "tea every month at 7pm", "tea 04/05 19:00"),
        *("call tomorrow about tea at 7pm", "boil eggs for 10m", "tea 10 to 7pm", "in 1d6 minutes"),
        *("in 1d6 minutes tea", "sun sets at 7pm", "tea tomorrow", "tea every day in 10m"),
    ],
)
def test_part_of_a_time_is_never_read_alone(typed):
    with pytest.raises(Refusal):
        read(typed)


def test_the_confirmation_repeats_the_text_but_no_secret_in_a_room():
    tables = lodge()
    said = tables.say("ida", "!remind in 1h30 tea").to("#lodge")
    assert said == "Reminder 1 is set: Wednesday 27 Oct 2027 16:35 UTC. It will say: tea."
    assert "Try: !remind 7pm America/New_York tea" in tables.say("ida", "!remind 7pm est tea").text
    for answers, who in (
        (tables.whisper("ida", "!remind in 5m boo"), "ida"),
        (tables.say("gm", "!remind in 10-20m boo"), "gm"),
        (tables.say("gm", "!remind boo tomorrow and then in 10-20m"), "gm"),
    ):
        assert "boo" in answers.to(who)
        assert "boo" not in answers.to("#lodge")


@pytest.mark.parametrize(
    ("line", "answer"),
    [
        ("!timezone UTC+2", "17:05 UTC+2"),
        ("!timezone GMT-3", "12:05 UTC-3"),
        ("!timezone me +05:30", "20:35 UTC+05:30"),
        ("!timezone utc + 5.75", "20:50 UTC+05:45"),
        ("!timezone İSTANBUL", "18:05 Asia/Istanbul"),
        ("!remind in 1 hour 30 tea", "Try: !remind in 1 hour 30m: tea"),
        ("!remind 7pm sat tea", "Try: !remind 7pm sat: tea"),
        ("!timezone me pst", "Try: !timezone me America/Los_Angeles"),
        ("!night 7pm, Friday Berlin", "17:00 UTC"),
        ("!night friday 7pm est", "Try: !night friday 7pm America/New_York"),
        ("!night friday 7pm online", 'I did not expect "online". Try: !night friday 7pm'),
        ("!night friday 7pm sharp", FRIDAY),
        ("!night set friday 7pm", "Give only the time. Try: !night friday 7pm"),
        ("!night friday 7-10pm", "only the start. Try: !night friday 7pm"),
        ("!night friday from 11 to 2pm", "Try: !night friday 11am"),
        ("!night fridays at 7:30", "That is in the morning. For the evening, add pm."),
        ("!remind @everyone friday 7pm tea", f"{FRIDAY}. It will say: tea."),
        ("!remind everyone rolls in 10m", "It will say: everyone rolls."),
        ("!remind me tomorrow to cook", "Try: !remind me tomorrow 7pm to cook"),
        ("!remind Bram in 10m your turn", "Try: !remind in 10m: Bram your turn"),
        ("!remind friday tea at 7pm bring cups", "Try: !remind friday 7pm: tea bring cups"),
        ("!remind a week on friday 7pm tea", "Try: !remind 2027-11-05 7pm tea"),
        ("!remind friday week 7pm tea", "Try: !remind a week from friday 7pm tea"),
        ("!remind 7pm call Bob Tomorrow", 'I took "Tomorrow" for text'),
        ("!remind 7pm sun game", 'I took "sun" for text'),
        ("!remind friday midnight tea", "29 Oct 2027 00:00 UTC. That is the start of the day."),
        ("!remind 7pm game EST", 'I took "EST" for text'),
        ("!timezone me is Berlin", "Try: !timezone me Europe/Berlin"),
        ("!timezone Pacific time", "US/Pacific"),
        ("!away back friday", "Friday 29 Oct 2027 00:00"),
        ("!away back in 2 days", "Friday 29 Oct 2027 15:05"),
        ("!away 3 days, holiday", "Try: !away 3 days"),
        ("!away till next week", "Try: !away until monday"),
        ("!away for a day and a half", "Friday 29 Oct 2027 03:05"),
        ("!away until friday", "Friday 29 Oct 2027 00:00"),
        ("!away till 7pm tomorrow", TOMORROW),
        ("!away 2 months", "Try: !away 30d"),
        ("!quiet from 10.30 p.m. until 8h", "22:30-08:00"),
        ("!quiet ２２–８", "22:00-08:00"),
        ("!rules set nudge_after an hour and a half", "1h30m"),
    ],
)
def test_each_command_reads_a_time_or_gives_a_line_to_copy(line, answer):
    assert answer in lodge().say("gm", line).text


def test_a_repeat_at_an_offset_keeps_its_step_and_passes_an_import():
    tables = lodge()
    tables.say("gm", "!timezone +05:30")
    tables.say("gm", "!remind every 3 weeks on friday 7pm tea")
    assert "tea" in tables.wait(2 * 86_400).text
    assert "Friday 19 Nov 2027 19:00 UTC+05:30" in tables.say("gm", "!remind list").text
    assert not list(
        faults(Parts(tables.store.campaigns.parts(1)).read(REMINDERS), IssuedNumbers({1}, {1}), "")
    )


def test_a_plugin_takes_a_span_of_several_words():
    plugin = Plugin("candles")

    @plugin.command
    def burn(t: Table, span: timedelta, candles: int = 1):
        """Burn candles."""
        t.say(f"{candles} for {span}")

    tables = lodge(plugins=[plugin])
    assert "3 for 1:30:00" in tables.say("gm", "!burn an hour and a half 3").text
    assert "30 for 1:00:00" in tables.say("gm", "!burn 1h 30").text


WORDS = sorted(
    {
        word
        for table in (SPANS, TIMES, REFUSED)
        for typed, _ in rows(table)
        for word in typed.split()
    }
    | {"0", "00", "0000", "9999-12-31", "0001-01-01", "999999999w", "366d", "²", ":", "-", "ß", '"'}
)
words = st.lists(st.sampled_from(WORDS) | st.text(max_size=3), max_size=6).map(" ".join)


@pytest.mark.slow
@settings(max_examples=400, derandomize=True, deadline=None, database=None)
@given(st.sampled_from(rows(TIMES)), words)
@pytest.mark.thorough
def test_words_after_a_time_are_in_the_text_or_were_read_as_time(row, more):
    typed, meant = row
    more = " ".join(f"{more} tea".split())
    try:
        shown, text = read(f"{typed} {more}")
    except Refusal:
        return
    assert text.endswith("tea")
    taken = more.removesuffix(text)
    if re.search(r"\w", taken):
        assert read(f"{typed} {taken}: tea") == (shown, "tea")
    else:
        assert shown == meant


def test_no_time_meets_a_bug():
    tables = lodge()

    @settings(max_examples=300, derandomize=True, deadline=None, database=None)
    @given(st.sampled_from(["remind", "night", "away", "away until", "quiet", "timezone"]), words)
    def answers(command, typed):
        tables.stage.now += 2
        assert tables.say("gm", f"!{command} {typed}", bugs=0).text

    answers()
