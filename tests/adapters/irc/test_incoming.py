import asyncio

import pytest

from nightref.adapter import Unreachable
from tests.support.irc import until


@pytest.fixture
async def table(ngircd, launch, connect):
    ida = await connect(ngircd, "ida", "#lodge")
    return await launch(ngircd, "#lodge"), ida


async def test_text_arrives_clean_however_it_was_sent(table):
    bot, ida = table
    for sent, text in [
        (b"caf\xe9 \xe2\x86\x92 \x93ok\x94", "café → “ok”"),
        ("\x02!roll\x0f \x0304,12\x1d2d6\x03 \x04ff00aa+1", "!roll 2d6 +1"),
        ("a\x10rQUIT \x100b", "arQUIT 0b"),
        ("!roll \x01VERSION\x01 2d6", "!roll VERSION 2d6"),
        ("!roll\u00a02d6\t+1", "!roll\u00a02d6 +1"),
    ]:
        assert (await bot.hears(ida, "#lodge", sent)).text == text
    assert not bot.host.messages


async def test_it_knows_when_it_is_addressed(table):
    bot, ida = table
    for sent in ["nightref: roll 2d6", "NightRef, roll 2d6", "@nightref roll 2d6"]:
        message = await bot.hears(ida, "#lodge", sent)
        assert (message.addressed, message.text) == (True, "roll 2d6")
    for sent in ["nightref is slow", "nightrefs: roll", "bram: nightref: roll"]:
        message = await bot.hears(ida, "#lodge", sent)
        assert (message.addressed, message.text) == (False, sent)


async def test_a_line_copied_from_the_bot_works_with_its_guard(table):
    bot, ida = table
    await bot.deliver("#lodge", "!table shelves")
    copied = await ida.hears("#lodge", "shelves")
    assert copied == "» !table shelves"
    for place in ("#lodge", "nightref"):
        assert (await bot.hears(ida, place, copied)).text == "!table shelves"
    for talk in ("» Hello «", "» - a list", "she said » !roll"):
        assert (await bot.hears(ida, "#lodge", talk)).text == talk


async def test_an_action_is_heard_once_and_notices_and_ctcp_never(table):
    bot, ida = table
    ida.send("NOTICE #lodge :!roll")
    ida.send("NOTICE nightref :roll")
    ida.say("nightref", "\x01VERSION\x01")
    action = await bot.hears(ida, "#lodge", "\x01ACTION shivers\x01")
    assert (action.action, action.text) == (True, "shivers")
    private = await bot.hears(ida, "NIGHTREF", "sheet")
    assert (private.room, private.text, private.action) == (None, "sheet", False)


async def test_a_channel_name_may_hold_a_unicode_space(ngircd, launch, connect):
    ida = await connect(ngircd, "ida", "#the\u2003lodge")
    bot = await launch(ngircd, "#the\u2003lodge")
    assert (await bot.hears(ida, "#the\u2003lodge")).room == "#the\u2003lodge"


async def test_moderators_are_followed_through_names_and_modes(table, ngircd, connect):
    bot, ida = table
    bram = await connect(ngircd, "bram", "#lodge")
    assert (await bot.hears(ida, "#lodge")).moderator
    assert not (await bot.hears(ida, "nightref")).moderator
    for change, moderates in [("+v bram", False), ("+lko 9 key bram", True), ("-lo bram", False)]:
        ida.send(f"MODE #lodge {change}")
        await ida.sync()
        assert (await bot.hears(bram, "#lodge")).moderator == moderates
    await ida.rename("ida2")
    assert (await bot.hears(ida, "#lodge")).moderator
    ida.send("PART #lodge")
    await ida.join("#lodge", "key")
    assert not (await bot.hears(ida, "#lodge")).moderator


async def test_history_its_own_echo_and_text_for_operators_are_not_obeyed(
    inspircd, launch, connect
):
    ida = await connect(inspircd, "ida", "#past")
    ida.send("MODE #past +H 10:1h")
    ida.say("#past", "!spend reroll")
    bot, bram = await asyncio.gather(launch(inspircd, "#past"), connect(inspircd, "bram", "#past"))
    await bram.expect("PRIVMSG", lambda line: line.text == "!spend reroll")
    await bot.deliver("#past", "An answer.")
    ida.send("MODE #past +o nightref")
    ida.say("@#past", "sheet")
    assert (await bot.hears(ida, "#past", "now")).text == "now"


async def test_a_bouncers_playback_is_not_obeyed(scripted, launch):
    server = await scripted("batch server-time")
    bot = await launch(server, "#lodge")
    server.send(
        "@time=2020-01-01T00:00:00.000Z :ida!i@h PRIVMSG #lodge :!old",
        "@time=2020-01-01T00:00:00.000Z :ida!i@h PRIVMSG nightref :old",
        ":s BATCH +a znc.in/playback #lodge",
        "@batch=a :ida!i@h PRIVMSG #lodge :!old",
        "@batch=a :ida!i@h KICK #lodge nightref",
        ":s BATCH -a",
        ":***!znc@example.org PRIVMSG #lodge :Buffer Playback...",
        ":ida!i@h PRIVMSG #lodge :!old",
        ":***!znc@example.org PRIVMSG #lodge :Playback Complete.",
        ":*status!znc@example.org PRIVMSG nightref :Connected!",
        "@bot :other!o@h PRIVMSG nightref :Unknown command",
        ":ida!i@h PRIVMSG #lodge :!new",
    )
    assert (await bot.heard()).text == "!new"


async def test_no_line_from_the_server_ends_the_connection(scripted, launch, caplog):
    server = await scripted()
    bot = await launch(server, "#lodge")
    server.send(":bram!b@h JOIN #lodge", ":bram!b@h QUIT", "", ":", "@", "PING", ":a!b@c KICK")
    server.send(":ida!i@h PRIVMSG #lodge :!roll")
    assert (await bot.heard()).text == "!roll"
    assert server.connections == 1
    assert bot.adapter.find("#lodge", "bram") is None
    assert [record.getMessage() for record in caplog.records] == [
        "Skipped a 'KICK' line from 127.0.0.1"
    ]
    caplog.clear()


async def test_a_listed_bridge_speaks_for_others(ngircd, launch, connect):
    bridge = await connect(ngircd, "bridge", "#lodge")
    ida = await connect(ngircd, "ida", "#lodge")
    bot = await launch(ngircd, "#lodge", relay_bots=["Bridge!~bridge@127.*"])
    bridge.say("#lodge", "someone has joined")
    bridge.say("#lodge", "<nightref> an answer from the other side")
    bridge.say("nightref", "<ida> sheet")
    message = await bot.hears(bridge, "#lodge", "<\x0303i\u200bda\x0f> !check")
    sender = message.sender
    assert (message.text, message.relayed, message.moderator) == ("!check", True, False)
    assert (sender.name, sender.login) == ("ida", None)
    assert sender.id != (await bot.who(ida)).id
    again = await bot.hears(bridge, "#lodge", "<ida> nightref: roll")
    assert (again.sender, again.addressed) == (sender, True)
    cora = (await bot.hears(bridge, "#lodge", "[matrix] <Cora Lee> hello")).sender
    assert bot.adapter.find("#lodge", "cora lee") == cora != sender
    with pytest.raises(Unreachable, match="bridge"):
        await bot.send(sender.id, "a secret")

    await bridge.quit()
    impostor = await connect(ngircd, "bridge", "#lodge", user="mallory")
    message = await bot.hears(impostor, "#lodge", "<ida> !check")
    assert (message.text, message.relayed) == ("<ida> !check", False)


async def test_a_bridge_can_be_listed_by_its_account(inspircd, launch, connect, unique):
    bridge = await connect(inspircd, unique("bridge"), "#bridged")
    bot = await launch(inspircd, "#bridged", relay_bots=[f"account:{bridge.nick}"])
    assert not (await bot.hears(bridge, "#bridged", "<ida> !check")).relayed
    await bridge.nickserv("REGISTER hunter2")
    message = await bot.hears(bridge, "#bridged", "<ida> !check")
    assert (message.relayed, message.sender.login) == (True, None)


async def test_it_finds_people_who_have_not_spoken(table):
    bot, ida = table
    account = await until(lambda: bot.adapter.find("#lodge", "IDA"))
    assert account == await bot.who(ida)
    assert bot.adapter.find("#lodge", "bram") is bot.adapter.find("#attic", "ida") is None
    assert list(bot.adapter.rooms_of(account.id)) == ["#lodge"]
    ida.send("PART #lodge :good night")
    await until(lambda: not bot.adapter.rooms_of(account.id))
