"""The GM's forms."""

import aiohttp
import pytest

from nightref._files.toml import MAX_BYTES
from nightref.adapter import Account, Message
from tests.adapters.web.rig import LODGE


@pytest.fixture
async def link(table):
    return (await table.links())[1]


@pytest.fixture
def load(link, look, post):
    async def load(text="", file=None):
        form = aiohttp.FormData({"seal": (await look(link)).seal, "form": "rule-file"})
        form.add_field("text", text, content_type="text/plain")
        if file is not None:
            form.add_field("file", file, filename="ours.toml")
        return await post(link, form)

    return load


@pytest.mark.slow
@pytest.mark.thorough
@pytest.mark.parametrize(
    ("key", "value", "announced"),
    [
        ("task_target", " 12 ", "task_target 15→12"),
        ("checks", "called", "checks open→called"),
        ("spending_raises_tension", "off", "spending_raises_tension on→off"),
        ("rest_reminder", "5 minutes", "rest_reminder 20m→5m"),
        ("tension_spend_on", ["pursue", "escape"], "tension_spend_on all→pursue, escape"),
        ("tension_spend_on", [], "tension_spend_on all→none"),
        ("prefix", "#", "prefix !→#"),
    ],
)
async def test_a_house_rule_is_announced_and_can_be_undone(
    table, link, look, post, key, value, announced
):
    before = await look(link)
    status, page = await post(link, before.filled(**{key: value}))
    assert (status, (await table.announced())[-1]) == (200, f"House rule: {announced}.")
    assert f"Done. House rule: {announced}." in page.text
    assert page.fields != before.fields
    await table.say("gm (private): undo")
    assert (await look(link)).fields == before.fields


async def test_a_form_left_open_takes_back_no_change_made_since(table, link, look, post):
    stale = await look(link)
    await table.say("gm: !rules set starting_sp 9", "gm: !rules set tension_spend_on escape")
    _, page = await post(link, stale.filled())
    assert "Nothing was changed." in page.text
    assert ("rule.starting_sp", "9") in page.fields


@pytest.mark.slow
@pytest.mark.thorough
async def test_every_bundled_game_has_a_form_that_changes_nothing_untouched(table, look, post):
    names = table.bot.engine.services.catalog.names()
    assert {"horrors", "blades"} <= set(names)
    for name in names:
        await table.say(f"gm: !campaign new Game-{name} {name}", "ida: !char new Ida")
        players, gms = await table.links()
        assert f"Game-{name}" in (await look(players)).text
        assert "Nothing was changed." in (await post(gms, (await look(gms)).filled()))[1].text


async def test_a_refused_value_stays_in_the_form_with_its_reason(table, link, look, post):
    status, page = await post(link, (await look(link)).filled(task_target="900", starting_sp="7"))
    assert status == 422
    assert "Refused. task_target: it must be at most 100." in page.text
    assert {("rule.task_target", "900"), ("rule.starting_sp", "7")} <= set(page.fields)
    assert page.answer["data-beside"] == "rule.task_target"
    assert not any("House rule" in text for text in await table.announced())


async def test_a_form_is_one_change_that_is_checked_and_undone_as_a_whole(table, link, look, post):
    before = await look(link)
    _, page = await post(link, before.filled(tension_start="15", tension_max="20"))
    assert "tension_start 2→15, tension_max 12→20" in page.text
    await table.say("gm: !undo")
    assert (await look(link)).fields == before.fields


async def test_a_lone_skill_of_two_words_stays_one(table, look, post, http):
    await table.say("gm: !campaign new Woods horrors", 'gm: !rules set skills "Deep Lore"')
    link = (await table.links())[1]
    page = await look(link)
    await post(link, page.filled(aura_penalty="2"))
    saved = await (await http.get(f"{link}/rules")).text()
    _, after = await post(link, {"seal": page.seal, "form": "rule-file", "text": saved})
    assert "That is how the rules stand already" in after.text
    assert "Deep Lore 1" in (await table.say("sam: !char new Sam deep_lore=1"))["table"]


async def test_without_scripts_either_rules_form_keeps_what_is_in_the_other(link, look, post):
    form = [*(await look(link)).filled(task_target="9"), ("text", "half a thought")]
    _, page = await post(link, [*form, ("form", "rule-file")])
    assert ("rule.task_target", "9") in page.fields
    _, page = await post(link, [*form, ("form", "house-rules")])
    assert "task_target 15→9" in page.text
    assert "half a thought" in page.text


async def test_rules_are_saved_then_loaded_however_the_file_was_kept(table, link, http, load):
    response = await http.get(f"{link}/rules")
    assert response.content_disposition.filename == "the-lodge-rules.toml"
    saved = (await response.text()).replace("\n", "\r\n")
    await load(file=saved.replace("task_target = 15", "task_target = 11").encode("utf-16"))
    await load(text=saved)
    assert (await table.announced())[-2:] == [
        "House rules: task_target 15→11.",
        "House rules: task_target 11→15.",
    ]


@pytest.mark.parametrize(
    ("given", "status", "reason"),
    [
        ({"text": "\n# ours\ntask_targit = 3"}, 422, "line 3: task_targit: there is no such key"),
        ({"file": b"task_target = ="}, 422, "ours.toml, line 1"),
        ({"text": " "}, 422, "Choose a file"),
        ({"text": "checks = 'called'", "file": b"#"}, 422, "both a file and pasted text"),
        ({"file": b"#" * (MAX_BYTES + 1)}, 422, "limit of 256 KB"),
        ({"file": b"#" * (5 * MAX_BYTES)}, 413, "limit of 256 KB"),
    ],
    ids=["key", "syntax", "empty", "both", "large", "huge"],
)
async def test_a_bad_file_is_refused_and_nothing_pasted_is_lost(table, load, given, status, reason):
    before = await table.announced()
    answered, page = await load(**given)
    assert (answered, await table.announced()) == (status, before)
    assert reason in page.text
    assert " ".join(given.get("text", "").split()) in page.text


@pytest.mark.parametrize(
    ("headers", "seal"),
    [
        ({}, ""),
        ({}, "é" * 64),
        ({"Sec-Fetch-Site": "cross-site"}, None),
        ({"Sec-Fetch-Site": "same-site"}, None),
        ({"Origin": "https://example.org"}, None),
    ],
)
async def test_a_post_from_elsewhere_changes_nothing(link, look, post, headers, seal):
    page = await look(link)
    form = {"seal": page.seal if seal is None else seal, "was.checks": "", "rule.checks": "called"}
    assert (await post(link, form, headers=headers))[0] == 403
    assert (await look(link)).fields == page.fields


@pytest.mark.parametrize("kind", ["multipart/form-data", "multipart/form-data; boundary=x"])
async def test_a_mangled_form_is_a_bad_request(link, post, kind):
    assert (await post(link, b"--x\r\nnonsense", headers={"Content-Type": kind}))[0] == 400


async def test_a_form_that_waits_behind_the_loss_of_its_seat_is_not_obeyed(table):
    await table.say("gm: !gm add bram")
    players, brams = await table.links("bram")
    command = Message(Account("form", "form"), None, "rules set task_target 3")
    table.chat.host.hear(Message(Account("gm", "gm"), "#", "!gm remove bram"))
    for link in (brams, players):
        assert not await table.web.host.pages.act(link[-32:], command)
    assert (await table.announced())[-1] == "bram is no longer a GM."


@pytest.mark.parametrize(("line", "reason"), [("pause", "paused"), ("campaign end", "not running")])
async def test_a_game_that_is_stopped_refuses_a_form(table, link, look, post, line, reason):
    form = (await look(link)).filled(task_target="3")
    await table.say(f"gm: !{line}")
    status, page = await post(link, form)
    assert status == 422
    assert reason in page.text.partition("Refused.")[2][:60]


async def test_past_the_rate_limit_a_form_is_refused_at_once(launch, look, post):
    table = await launch(commands_per_minute=3)
    await table.say(*LODGE)
    _, link = await table.links()
    for reason in ("Slow down", "over the limit of commands"):
        status, page = await post(link, (await look(link)).filled(starting_sp="1"))
        assert (status, reason in page.text) == (422, True)
