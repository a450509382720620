"""Reactions and replies by message tags, on InspIRCd."""

import pytest

from tests.support.processes import BotProcess


@pytest.mark.slow
async def test_tags_answer_calls_and_requests_through_a_restart(
    inspircd, connect, unique, tidy, tmp_path
):
    room, me = unique("#taps"), "nightref"
    gm, ida, bram = [await connect(inspircd, unique(n), room) for n in ("g", "i", "b")]
    for client in (gm, ida):
        client.send("CAP REQ :message-tags")
        await client.expect("CAP")
    bot = tidy.enter_context(BotProcess(tmp_path / "bot", inspircd.section(room)))
    await gm.sees_bot_join(room)

    async def hears(text):
        return await gm.expect("PRIVMSG", lambda line: line.nick == me and text in line.text)

    async def answer(client, text, expected):
        client.say(room, text)
        return (await hears(expected)).tags["msgid"]

    def react(client, msgid, key):
        client.send(f"@+draft/reply={msgid};+draft/react={key} TAGMSG {room}")

    await answer(gm, "!campaign new Lodge dead-of-night", "begins")
    await answer(ida, "!char new Ida", "plays Ida")
    await answer(bram, "!char new Bram", "plays Bram")
    await answer(gm, "!scene start", "Scene 1")
    roll = await answer(ida, "!roll 1d1+40", "= 41")
    react(ida, roll, "🔁")
    await hears("= 41")
    call = await answer(gm, "!call Ida escape", "calls for")
    first = await gm.expect("TAGMSG", lambda line: line.nick == me)
    assert (first.tags["+draft/reply"], first.tags["+draft/react"]) == (call, "🎲")
    idas = await answer(ida, "!claim cliche", "!approve")
    await answer(ida, "!claim habit", "!approve")
    brams = await answer(bram, "!claim cliche", "!approve")
    await answer(gm, "!status", "approval")

    assert bot.stop() == 0
    bot.start()
    await gm.sees_bot_join(room)
    for tags in (
        "+draft/react=🎲",
        f"+draft/reply={call}",
        "+reply=\\s;+react=🎲",
        "+typing=active",
    ):
        ida.send(f"@{tags} TAGMSG {room}")
    react(gm, call, "🎲")
    react(ida, idas, "👍")
    react(ida, call, "🎉")
    react(ida, call, "🎲")
    react(ida, call, "🎲")
    await hears("Ida rolls Escape")
    gm.send(f"@+reply={idas} PRIVMSG {room} :!approve")
    await hears("Approved for Ida")
    react(gm, brams, "👎🏻")
    await hears("Denied: Bram")
    ida.say(room, "!roll 1d")
    command = await gm.expect("PRIVMSG", lambda line: line.text == "!roll 1d")
    refusal = await gm.expect("PRIVMSG", lambda line: line.nick == me and "+reply" in line.tags)
    assert refusal.tags["+draft/reply"] == command.tags["msgid"]
    await answer(bram, "!x", f"calling {gm.nick}")

    said = " ".join(gm.heard(room))
    assert [said.count(text) for text in ("rolls Escape", "Approved", "Denied")] == [1, 1, 1]
    await bram.hears(room, refusal.text)
    assert not any(line.command == "TAGMSG" for line in bram.lines)
    assert "Traceback" not in bot.log
