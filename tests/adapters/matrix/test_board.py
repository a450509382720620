"""The board, speech and the bot's profile, on Synapse."""

import asyncio
import json
from contextlib import AsyncExitStack

import pytest
from aiohttp import web

from nightref.adapter import Span
from nightref_matrix import _pace
from tests.adapters.matrix.rig import Bot, Proxy
from tests.support.matrix import Player, eventually
from tests.support.processes import BotProcess
from tests.support.strict_client import StrictClient
from tests.support.synapse import Synapse


@pytest.fixture
def unlimited(monkeypatch):
    """The adapter takes it from the start that the server's limit is high."""
    monkeypatch.setattr(_pace, "_PER_SECOND", 1000)
    monkeypatch.setattr(_pace, "_LULL_SECONDS", 0.01)


def show(bot, room, text):
    bot.adapter.show_board(room, text and (Span(text, "bold"),))


async def pins_become(player, room, pins):
    def latest():
        sources = [event.source for event in player.events[room]]
        found = [each for each in sources if each["type"] == "m.room.pinned_events"]
        return found[-1]["content"]["pinned"] if found else None

    await player.until(lambda: latest() == pins)


async def edited(player, room, text):
    """The id of the event that is edited to say this."""
    edit = await player.hears(room, text)
    assert text in edit["m.new_content"]["body"]
    assert edit["m.mentions"] == edit["m.new_content"]["m.mentions"] == {}
    return edit["m.relates_to"]["event_id"]


async def let_pin(owner, room, bot):
    levels = await owner.api("GET", "rooms", room, "state", "m.room.power_levels")
    await owner.set_state(room, "power_levels", **levels | {"users": levels["users"] | {bot: 50}})


@pytest.mark.slow
@pytest.mark.parametrize("encrypted", [False, True], ids=["plain", "encrypted"])
async def test_a_board_is_pinned_edited_and_put_back(unlimited, bot, ida, bram, encrypted):
    room = await bot.room_with(ida, encrypted=encrypted)
    own = await ida.say(room, "House rules")
    await ida.set_state(room, "pinned_events", pinned=[own])
    show(bot, room, "SP 5")
    board = await ida.finds(room, "SP 5")
    await bot.until(lambda: bot.host.said)
    await bot.restart()
    show(bot, room, "SP 5")
    await ida.set_state(room, "history_visibility", history_visibility="shared", again=True)
    await bot.catches_up(ida, room)
    for text in ("SP 2", "SP 3", "SP 4"):
        show(bot, room, text)
    assert await edited(ida, room, "SP 4") == board
    assert [each["body"] for each in ida.messages(room)] == ["SP 5", "* SP 4"]
    assert ["may not pin" in text for _, text in bot.host.said] == [True]

    await let_pin(ida, room, bot.id)
    await pins_become(ida, room, [own, board])
    await ida.api("POST", "rooms", room, "redact", board)
    second = await ida.finds(room, "SP 4")
    await pins_become(ida, room, [own, second])
    # Whoever redacts it twice as it is means it.
    await ida.api("POST", "rooms", room, "redact", second)
    await bot.catches_up(ida, room)
    show(bot, room, "SP 3")
    third = await ida.finds(room, "SP")
    assert ida.messages(room)[-1]["body"] == "SP 3"
    await pins_become(ida, room, [own, third])

    await ida.invite(room, bram.id)
    await bram.join(room)
    await bot.catches_up(ida, room)
    show(bot, room, "SP 2" + "🎲" * 3000)
    assert ("m.relates_to" not in await bram.hears(room, "SP 2")) == encrypted
    show(bot, room, None)
    await pins_become(ida, room, [own])


async def test_a_board_outlasts_spoiled_pins_and_a_failing_server(
    unlimited, bot, ida, proxy, monkeypatch
):
    monkeypatch.setattr("nightref_matrix._boards._RETRY_SECONDS", 0.01)
    room = await bot.room_with(ida)
    await let_pin(ida, room, bot.id)
    await ida.set_state(room, "pinned_events", pinned="everything")

    async def lose_the_answer(request):
        del proxy.rules["/send/"]
        await proxy.forward(request)
        return web.Response(status=502)

    proxy.rules["/send/"] = lose_the_answer
    show(bot, "!elsewhere", "SP 9")
    show(bot, room, "SP 5")
    await pins_become(ida, room, [await ida.finds(room, "SP 5")])
    assert len(ida.messages(room)) == 1


async def test_a_strict_client_reads_the_board_and_speech(unlimited, bot, ida, synapse):
    user = synapse.register("Strict")
    async with StrictClient(synapse, user) as strict:
        room = await bot.room_with(ida, encrypted=True, preset="public_chat")
        synapse.call("POST", f"/_matrix/client/v3/join/{room}", {}, user.token)
        await strict.say(room, "Here.", bot.id)
        await bot.hears("Here.")
        show(bot, room, "SP 5")
        assert (await strict.read(room, bot.id))["body"] == "SP 5"
        show(bot, room, "SP 4")
        assert (await strict.read(room, bot.id))["m.new_content"]["body"] == "SP 4"
        edit = await ida.api("GET", "rooms", room, "event", await ida.finds(room, "SP 4"))
        assert "SP 4" not in str(edit)
        await bot.send(Span("Ida:", "bold"), " Who goes there?", room=room, speaker="Ida")
        speech = await strict.read(room, bot.id)
        assert speech["com.beeper.per_message_profile"]["displayname"] == "Ida"


@pytest.mark.slow
async def test_a_games_board_survives_a_kill_and_an_upgrade(synapse, ida, tmp_path):
    user = synapse.register("Nightref")
    with BotProcess(tmp_path / "bot", synapse.section(user)) as bot:
        room = await ida.create_room(user.id, encrypted=True, preset="public_chat")
        await ida.sees(room, user.id)
        await let_pin(ida, room, user.id)
        await ida.say(room, "!campaign new Lodge dead-of-night\n!board on")
        board = await ida.finds(room, "no open scene")
        await pins_become(ida, room, [board])
        await ida.ask(room, "!roll 1d1", "= 1")
        bot.kill()
        await ida.say(room, "!char new Ida\n!say Ida Who goes there?")
        bot.start()
        speech = await ida.hears(room, "Who goes")
        assert (speech["msgtype"], speech["body"]) == ("m.text", "Ida: Who goes there?")
        assert await edited(ida, room, "Ida 5 SP") == board
        upgrade = await ida.api("POST", "rooms", room, "upgrade", body={"new_version": "11"})
        new = upgrade["replacement_room"]
        await pins_become(ida, new, [await ida.finds(new, "Ida 5 SP")])
        assert "Traceback" not in bot.log


@pytest.mark.slow
async def test_under_the_default_limit_the_board_takes_one_slot_from_answers_at_most(tmp_path):
    """It counts the answers that pass at once. Each one fewer is a slot more for the rest."""

    async def table(name):
        proxy = await stack.enter_async_context(Proxy(server))
        bot, sent = Bot(server, tmp_path / name, homeserver=proxy.url), []
        stack.push_async_callback(bot.stop)
        # As after a restart: the profile and the board are there, and the allowance is full.
        bot.host.memory[f"profile {bot.id}"] = "done"
        room = await (await bot.start()).room_with(ida)
        event = await ida.say(room, "The board")
        note = {"event": event, "live": True, "asked": event}
        bot.host.memory[f"board {room}"] = json.dumps(note)

        async def count(request):
            answer = await proxy.forward(request)
            sent.append("edit" if b"m.replace" in await request.read() else answer.status)
            return answer

        proxy.rules["/send/"] = count
        return bot, room, sent

    async def play(bot, room, *, board):
        for number in range(30):
            if board:
                show(bot, room, f"SP {number}")
            # Long enough for an edit to go, were it allowed.
            await asyncio.sleep(0.3 if number < 4 else 0)
            await bot.send("An answer.", room=room)

    async with AsyncExitStack() as stack:
        server = stack.enter_context(Synapse(tmp_path / "limited", default_limits=True))
        ida = await stack.enter_async_context(Player(server, "Ida"))
        server.lift_limits(ida.user)
        (*without, off), (*with_board, on) = await table("off"), await table("on")
        # Joining took a slot, which the server gives back after five seconds.
        await asyncio.sleep(6)
        games = asyncio.gather(play(*without, board=False), play(*with_board, board=True))
        await eventually(lambda: games.done() or (429 in off and 429 in on))
        games.cancel()
        await asyncio.gather(games, return_exceptions=True)
    assert on.count("edit") == 1
    assert on[: on.index(429)].count(200) >= off[: off.index(429)].count(200) - 1


async def test_an_account_gets_the_name_and_avatar_that_it_lacks_once(idle_bot, synapse):
    bot, endpoint = idle_bot, f"/_matrix/client/v3/profile/{idle_bot.id}"

    def give(**fields):
        for field, value in fields.items():
            synapse.call("PUT", f"{endpoint}/{field}", {field: value}, bot.user.token)

    async def after_a_start():
        await bot.restart()
        profile = synapse.call("GET", endpoint, token=bot.user.token)
        return profile["displayname"], profile.get("avatar_url")

    give(displayname=bot.id[1:].partition(":")[0])
    name, avatar = await after_a_start()
    assert (name, avatar[:6]) == ("Nightref", "mxc://")
    give(displayname="The Keeper", avatar_url="")
    assert await after_a_start() == ("The Keeper", None)
    del bot.host.memory[f"profile {bot.id}"]
    give(avatar_url="mxc://localhost/own")
    assert await after_a_start() == ("The Keeper", "mxc://localhost/own")
