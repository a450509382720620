"""A line that is refused in any way waits, and then arrives once and in its place."""

import asyncio

import pytest

from nightref.adapter import Span, Unreachable
from tests.support.irc import until
from tests.support.processes import BotProcess

pytestmark = pytest.mark.thorough

ECHO = pytest.mark.parametrize("caps", ["", "echo-message"], ids=["no echoes", "echoes"])
NETWORKS = pytest.mark.parametrize("network", ["solanum", "oftc"])


@pytest.fixture
def server(network, solanum, oftc):
    return solanum if network == "solanum" else oftc


@pytest.mark.slow
@ECHO
@pytest.mark.parametrize(
    "refusal",
    [
        "415 nightref #Lodge :Cannot send message to channel (+R)",
        "439 nightref #lodge :Message target change too fast. Please wait 60 seconds",
        "987 nightref #lodge :Never heard of before",
        "492 nightref :Cannot send to channel #lodge (no reason)",
        "FAIL PRIVMSG NOT_TODAY #lodge :No",
        "NOTICE nightref :*** Message to #lodge throttled due to flooding",
    ],
    ids=lambda refusal: refusal.split()[0],
)
async def test_any_refusal_holds_back_that_line_and_no_other(scripted, launch, caps, refusal):
    server = await scripted(caps)
    bot = await launch(server, "#lodge", "#attic")
    refused, passed = await bot.send("#lodge", "one"), await bot.send("#attic", "two")
    await server.expect("PING" if not caps else "PRIVMSG #attic")
    server.send(f":s {refusal}", ":nightref!n@h PRIVMSG #attic :two")
    if caps:
        await server.pong()
    else:
        server.send(":s PONG s :1")
    with pytest.raises(Unreachable):
        await refused
    if not caps:
        await server.pong()
    await passed


@ECHO
async def test_a_refusal_that_names_nobody_counts_against_a_line(scripted, launch, caps):
    server = await scripted(caps)
    bot = await launch(server, "#lodge")
    receipt = await bot.send("#lodge", "one")
    server.send(":s 263 nightref PRIVMSG :Please wait a while and try again.")
    await server.pong()
    with pytest.raises(Unreachable, match="wait a while"):
        await receipt


async def test_news_and_other_peoples_words_are_not_refusals(scripted, launch):
    server = await scripted()
    bot = await launch(server, "#lodge")
    receipt = await bot.send("#lodge", "one")
    server.send(
        ":mallory!m@h NOTICE nightref :*** Message to #lodge throttled due to flooding",
        ":s NOTICE #lodge :*** message_blocked invited ida to #lodge",
        ":s 710 nightref #lodge ida!i@h :has asked for an invite.",
        ":s 401 nightref bram :No such nick",
        ":s FAIL JOIN NOT_TODAY #lodge :No",
    )
    await server.pong()
    await receipt


async def test_a_line_with_no_echo_by_the_pong_was_refused(scripted, launch):
    server = await scripted("echo-message")
    bot = await launch(server, "#lodge", timeout_seconds=6)
    receipt = await bot.send("#lodge", "one")
    await server.pong()
    with pytest.raises(Unreachable, match="without a word"):
        await receipt


async def test_a_whispers_echo_may_come_after_the_pong(solanum, launch, connect):
    ida = await connect(solanum, "ida", "#lodge")
    bot = await launch(solanum, "#lodge", timeout_seconds=24)
    solanum.remote_lag = 2.5
    assert await bot.insist((await bot.who(ida)).id, "a secret") == []
    assert solanum.delivered == [("ida", "a secret")]
    assert any(line.startswith("PING") for line in solanum.received)


@NETWORKS
async def test_a_throttle_in_mid_answer_loses_and_doubles_nothing(server, launch, caplog):
    bot = await launch(server, "#lodge")
    server.allowed["#lodge"] = 2
    sending = asyncio.create_task(bot.insist("#lodge", "1\n2\n3\n4\n5"))
    await until(lambda: "Voice (+v) spares the bot" in caplog.text)
    server.allowed["#lodge"] = 10
    assert await sending == ["Message to #lodge throttled due to flooding"]
    assert [text for _, text in server.delivered] == list("12345")


async def test_the_rest_of_an_answer_is_found_when_more_has_been_merged_into_it(solanum, launch):
    bot = await launch(solanum, "#lodge")
    solanum.allowed["#lodge"] = 1
    with pytest.raises(Unreachable):
        await bot.deliver("#lodge", "1\n2", id="same")
    solanum.voice("#lodge", "nightref")
    await bot.woken("#lodge")
    await bot.deliver("#lodge", "1\n2", Span("\n", "seam"), "3", id="same")
    assert [text for _, text in solanum.delivered] == list("123")


async def test_whispers_past_solanums_ten_targets_wait_and_voice_frees_them(
    solanum, launch, connect, caplog
):
    players = [await connect(solanum, f"p{n}", "#lodge") for n in range(12)]
    bot = await launch(solanum, "#lodge")
    accounts = [(await bot.who(player, "#lodge")).id for player in players]
    sending = asyncio.gather(*(bot.insist(account, "a secret") for account in accounts))
    await until(lambda: caplog.text.count("Targets changing too fast") == 2)
    assert len(solanum.delivered) == 10
    solanum.voice("#lodge", "nightref")
    await sending
    assert sorted(solanum.delivered) == sorted((player.nick, "a secret") for player in players)


@NETWORKS
async def test_a_channel_for_the_logged_in_holds_answers_back(server, launch):
    server.modes["#lodge"].add(server.registered_only)
    bot = await launch(server, "#lodge")
    with pytest.raises(Unreachable, match="logged in"):
        await bot.deliver("#lodge", "Hello?")


@pytest.mark.slow
@NETWORKS
async def test_the_whole_bot_answers_a_rush_in_order_through_a_throttle(
    server, connect, tidy, tmp_path
):
    ida = await connect(server, "ida", "#lodge")
    config = f"{server.section('#lodge')}[limits]\ncommands_per_minute = 0\n"
    bot = tidy.enter_context(BotProcess(tmp_path / "bot", config))
    await ida.sees_bot_join("#lodge")
    await ida.ask("#lodge", "!roll 1d1", "= 1")
    server.allowed["#lodge"] = 3
    for n in range(7):
        ida.say("#lodge", f"!roll 1d1+{n}00")
    await until(lambda: "throttled" in bot.log)
    del server.allowed["#lodge"]
    await ida.hears("#lodge", "= 601")
    totals = [part.rpartition("= ")[2] for part in " | ".join(ida.heard("#lodge")).split(" | ")]
    assert totals == ["1", "1", "101", "201", "301", "401", "501", "601"]
