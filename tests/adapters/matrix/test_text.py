import re

import pytest

from nightref.adapter import Span
from nightref_matrix._markup import spans_of
from nightref_matrix._render import render
from nightref_matrix._room import Room, tidy_name
from nightref_matrix._words import after_address, own_words, related, relayed

ME = "@nightref:example.org"


def test_styles_become_html_and_text_stays_text():
    spans = [Span("<b>Ida</b> & ", "bold"), Span("3", "struck"), Span("\n", "seam"), Span("a  b")]
    content = render(spans)
    assert content["body"] == "<b>Ida</b> & 3\na  b"
    assert content["formatted_body"] == (
        "<strong>&lt;b&gt;Ida&lt;/b&gt; &amp; </strong><del>3</del><br>a &nbsp;b"
    )


def test_a_name_or_room_in_the_text_mentions_nobody():
    content = render([Span("@room @ida:example.org"), Span("Sam", "mention", "relayed @b:c sam")])
    assert (content["msgtype"], content["m.mentions"]) == ("m.notice", {})


@pytest.mark.parametrize(
    ("texts", "body"),
    [
        (["!ban Ida"], "» !ban Ida"),
        (["Note:\n", ".kick", " Ida\n  /op"], "Note:\n» .kick Ida\n»   /op"),
        (["a\r!x\u2028$y"], "a\n» !x\n» $y"),
        (["", "?", "help"], "» ?help"),
        (["\u200b!x"], "» \u200b!x"),
        (["-4 and !this\n...then\n- a list"], "-4 and !this\n...then\n- a list"),
    ],
)
def test_no_line_starts_like_a_command(texts, body):
    assert render([Span(text, "code") for text in texts])["body"] == body


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ({"body": "> <@a:b> !roll d6\n> more\n\n!check"}, "!check"),
        ({"body": "> * <@a:b> shivers\n\nhello"}, "hello"),
        ({"body": "> my own quote\nhello"}, "> my own quote\nhello"),
        ({"body": "!whisper [Ida](https://matrix.to/#/@ida:b) run"}, "!whisper Ida run"),
        ({"msgtype": "m.file", "body": "!roll.txt"}, ""),
        ({"body": 7}, ""),
    ],
)
def test_only_what_was_typed_is_kept(content, words):
    assert own_words(content) == words


@pytest.mark.parametrize(
    ("text", "pill_of", "rest"),
    [
        ("nightref: roll d6", None, "roll d6"),
        ("THE REFEREE, roll d6", None, "roll d6"),
        ("@nightref roll d6", None, "roll d6"),
        (f"{ME} roll d6", None, "roll d6"),
        (f"{ME}: roll d6", None, "roll d6"),
        ("Old Name roll d6", ME, "roll d6"),
        ("Old Name: roll d6", "%40nightref%3Aexample.org", "roll d6"),
        ("nightref: roll d6", "@nightref:example.net", None),
        ("@nightref:example.net roll d6", None, None),
        ("nightref rolls badly", None, None),
        ("nightrefs: hello", None, None),
    ],
)
def test_the_bot_is_addressed_by_name_id_or_pill(text, pill_of, rest):
    pill = f'<a href="https://matrix.to/#/{pill_of}">Old Name</a> roll d6'
    content = {"formatted_body": pill} if pill_of else {}
    assert after_address(text, content, ME, ["nightref", "The Referee"]) == rest


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        ("<sam> !check", ("sam", "!check")),
        ("Sam Low: !note a: b", ("Sam Low", "!note a: b")),
        ("[irc] <s\u200bam> hello", ("sam", "hello")),
        ("https://example.org", None),
        ("!campaign end", None),
    ],
)
def test_a_bridges_line_is_split_into_name_and_words(text, parts):
    assert relayed(text) == parts


@pytest.mark.parametrize(
    ("version", "levels", "moderators"),
    [
        ("11", None, ["@maker:x"]),
        ("11", {"users": {"@ida:x": 50}}, ["@ida:x"]),
        ("5", {"users": {"@ida:x": "50", "@maker:x": []}}, ["@ida:x"]),
        ("12", {"users": {"@ida:x": 49}}, ["@maker:x", "@second:x"]),
    ],
)
def test_who_moderates_depends_on_the_rooms_version(version, levels, moderators):
    room = Room("!a", ME)
    create = {"room_version": version, "additional_creators": ["@second:x"]}
    room.apply({"type": "m.room.create", "state_key": "", "sender": "@maker:x", "content": create})
    if levels:
        room.apply({"type": "m.room.power_levels", "state_key": "", "content": levels})
    people = ["@maker:x", "@second:x", "@ida:x"]
    assert [who for who in people if room.is_moderator(who)] == moderators


def test_what_a_stranger_writes_is_cut_before_it_is_worked_on():
    marks = "a" + "\u0301" * 30_000
    assert tidy_name(marks) == marks[:256]
    assert related({"m.relates_to": {"rel_type": "m.thread", "event_id": marks}}, "m.thread") == ""
    pill = f'<a {" " * 1_000}href="https://matrix.to/#/{ME}">Old Name</a>'
    assert after_address("Old Name roll", {"formatted_body": pill}, ME, ["nightref"]) is None


def test_bookkeeping_is_grey_and_the_gms_prose_is_set_apart():
    content = render([Span("SP 5→4.", "dim"), Span("\n"), Span("It <stops>.", "prose")])
    assert content["formatted_body"] == (
        '<span data-mx-color="#808080">SP 5→4.</span><br><em>It &lt;stops&gt;.</em>'
    )
    assert (content["msgtype"], content["m.mentions"]) == ("m.text", {})


def test_speech_goes_under_its_speakers_name_and_pings_nobody():
    spans = [Span("<Ida>:", "bold"), Span(" "), Span("@room, ", "prose"), Span("run", "italic")]
    content = render(spans, "<Ida>")
    assert (content["msgtype"], content["m.mentions"]) == ("m.text", {})
    assert content["body"] == "<Ida>: @room, run"
    assert content["formatted_body"] == (
        "<strong data-mx-profile-fallback>&lt;Ida&gt;: </strong>@room, <em>run</em>"
    )
    profile = content["com.beeper.per_message_profile"]
    assert (profile["displayname"], profile["has_fallback"]) == ("<Ida>", True)
    guarded = render([Span("!ban:", "bold"), Span(" Ida")], "!ban")
    assert guarded["body"] == "» !ban: Ida"
    assert "com.beeper.per_message_profile" not in guarded


@pytest.mark.parametrize("style", ["success", "failure"])
def test_a_verdicts_colour_can_be_read_on_white_and_on_a_dark_theme(style):
    def brightness(colour):
        shares = [(int(colour[n : n + 2], 16) / 255 + 0.055) / 1.055 for n in (0, 2, 4)]
        return 0.05 + sum(w * s**2.4 for w, s in zip((0.2126, 0.7152, 0.0722), shares, strict=True))

    markup = render([Span("12 vs 16, fails.", style)])["formatted_body"]
    ink = brightness(re.search(r'<strong>.*data-mx-color="#(\w+)">12 vs 16, fails', markup)[1])
    assert min(brightness("ffffff") / ink, ink / brightness("15191e")) > 4


@pytest.mark.parametrize(
    ("markup", "hidden"),
    [
        ("It was <span data-mx-spoiler>the butler</span>.", "the butler"),
        ('It was <SPAN data-mx-spoiler="a>b"><span>the</span> <b>butler</b></SPAN>.', "the butler"),
        ("It was <font data-mx-spoiler=''>the butler.", "the butler."),
        ('It was <span data-mx-spoiler="a<b">the butler</span>.', "It was the butler."),
    ],
)
def test_a_spoiler_is_read_however_it_is_written_and_sent_only_in_html(markup, hidden):
    html = {"format": "org.matrix.custom.html", "formatted_body": markup}
    spans = spans_of({"body": "It was the butler.", **html})
    assert "".join(span.text for span in spans if span.style == "spoiler") == hidden
    assert "butler" not in render(spans)["body"]
    assert "<span data-mx-spoiler>" in render(spans)["formatted_body"]


def pill(label, user="@ida:b.org"):
    return f'<a href="https://matrix.to/#/{user}">{label}</a>'


@pytest.mark.parametrize(
    ("body", "markup", "words"),
    [
        ("@[Ida Smith]#12 runs", f"{pill('@[Ida Smith]#12')} runs", "Ida Smith runs"),
        ("Hi @Ida, @Idaho.", f"Hi {pill('@Ida')}, @Idaho.", "Hi Ida Smith, @Idaho."),
        ("Hi @ida:b.org.", f"Hi {pill('Ida Smith', '%40ida%3Ab.org')}.", "Hi Ida Smith."),
        ("[@ida:b.org](https://matrix.to/#/@ida:b.org)", pill("@ida:b.org"), "Ida Smith"),
        ("!admin block @x:b.org", f"!admin block {pill('@x:b.org', '@x:b.org')}", None),
        ("@ida:b.org", pill("!x [[d6]] + Bram"), "x d6 Bram"),
        ("!whisper Ida + Bram hi", f"!whisper {pill('Ida + Bram')} hi", "!whisper Ida Bram hi"),
        (r"I _hit_ \[\[1d20+3\]\]", "I <em>hit</em> [[1d20+3]]", "I _hit_ [[1d20+3]]"),
        (r"2\*3 \<b> a\\b", r"2*3 &lt;b&gt; a\b", r"2*3 <b> a\b"),
        (r"`a\*b` C:\dir", r"<code>a\*b</code> C:\dir", None),
        (r"¯\_(ツ)_/¯", "", None),
        ("<del>!roll d6</del>", "<del>!roll d6</del>", "~~!roll d6~~"),
        ("<u>no</u> H<sub>2</sub>O", "<u>no</u> H<sub>2</sub>O", "no H2O"),
        ("<u> is **a tag**", "&lt;u&gt; is <b>a tag</b>, <u>so</u>", None),
    ],
)
def test_the_words_are_those_that_the_person_saw(body, markup, words):
    content = {"body": body, "format": "org.matrix.custom.html", "formatted_body": markup}
    names = {"@ida:b.org": "Ida Smith"}
    assert own_words(content, lambda user: names.get(user, "")) == (words or body)
