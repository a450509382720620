import asyncio

import pytest

from nightref.adapter import Span, Unreachable
from nightref_irc._pacing import FairSendQueue, Priority
from tests.support.irc import until


@pytest.mark.parametrize("network", ["ngircd", "inspircd"])
async def test_long_text_fills_its_lines_and_arrives_whole(request, launch, connect, network):
    server = request.getfixturevalue(network)
    ida = await connect(server, "ida", "#lodge")
    bot = await launch(server, "#lodge")
    text = "x" * 600 + "é🦉→" * 200
    await bot.deliver("#lodge", text)
    await ida.sync()
    assert "".join(ida.heard("#lodge")) == text
    assert max(len(line.raw) for line in ida.lines if line.command == "PRIVMSG") == 512


async def test_players_text_stays_text(ngircd, launch, connect):
    ida = await connect(ngircd, "ida", "#lodge")
    bot = await launch(ngircd, "#lodge")
    await bot.deliver("#lodge", "a\rQUIT\0\nPART #lodge\n\x01VERSION\x01\n\x034red\x02\n!op ida")
    await ida.sync()
    said = [line.params[1] for line in ida.lines if line.command == "PRIVMSG"]
    assert said == ["a QUIT", "PART #lodge", "VERSION", "red", "» !op ida"]


async def test_a_mention_carries_the_nick_of_the_moment(ngircd, launch, connect):
    ida = await connect(ngircd, "ida", "#lodge")
    bot = await launch(ngircd, "#lodge")
    mention = Span("Ida", "mention", (await bot.who(ida)).id)
    await bot.deliver("#lodge", mention, ", roll.")
    assert await ida.hears("#lodge") == "Ida, roll."
    await ida.rename("owl")
    await bot.who(ida)
    await bot.deliver("#lodge", mention, ", roll.")
    assert await ida.hears("#lodge") == "Ida (owl), roll."


@pytest.mark.parametrize("network", ["ngircd", "inspircd"])
async def test_a_line_that_a_channel_refuses_is_not_counted_as_sent(
    request, launch, connect, network
):
    server = request.getfixturevalue(network)
    ida = await connect(server, "ida", "#hushed")
    bot = await launch(server, "#hushed")
    ida.send("MODE #hushed +m")
    await bot.woken("#hushed")
    with pytest.raises(Unreachable):
        await bot.deliver("#hushed", Span("Hello?", "bold"))
    with pytest.raises(Unreachable):  # without another try so soon
        await bot.send("#hushed", "Hello?")
    ida.send("MODE #hushed +v nightref")
    await bot.woken("#hushed")
    await bot.deliver("#hushed", "Hello.")
    assert await ida.hears("#hushed") == "Hello."


async def test_a_ban_on_formatting_or_on_a_word_does_not_block_a_channel(inspircd, launch, connect):
    ida = await connect(inspircd, "ida", "#plain")
    ida.send("MODE #plain +cg *owl*")
    await ida.sync()
    bot = await launch(inspircd, "#plain")
    await bot.deliver("#plain", Span("SP 5→4 ", "dim"), Span("12", "bold"))
    assert (await ida.expect("PRIVMSG")).params[1] == "SP 5→4 12"
    await bot.deliver("#plain", "an owl")
    assert "would not let an answer through" in await ida.hears("#plain")


@pytest.mark.thorough
async def test_one_ping_confirms_many_rooms_and_only_the_unconfirmed_is_resent(scripted, launch):
    server = await scripted()
    bot = await launch(server, "#lodge", "#attic", "#cellar")
    first = await bot.send("#lodge", "one")
    later = [await bot.send(room, "two") for room in ("#attic", "#cellar")]
    assert not first.done()
    await server.pong()
    await first
    assert not any(receipt.done() for receipt in later)
    await server.pong()
    await asyncio.gather(*later)

    server.received.clear()
    sending = asyncio.create_task(bot.deliver("#lodge", "three\nfour\nfive"))
    await server.pong()
    await server.expect("PRIVMSG #lodge :four")
    server.hang_up()
    await server.expect("CAP LS")
    await server.pong()
    await server.pong()
    await sending
    said = [line.partition(":")[2] for line in server.received if line.startswith("PRIVMSG")]
    assert said == ["three", "four", "four", "five"]


async def test_an_echo_confirms_a_line_without_a_ping(scripted, launch):
    server = await scripted("echo-message")
    bot = await launch(server, "#lodge")
    receipt = await bot.send("#lodge", "one")
    server.send(f":nightref!n@h {await server.expect('PRIVMSG')}")
    await receipt
    assert not bot.host.messages
    assert not any(line.startswith("PING") for line in server.received)


async def test_a_line_is_cut_again_if_our_name_has_grown_before_a_resend(scripted, launch):
    server = await scripted("echo-message")
    bot = await launch(server, "#lodge")
    sending = asyncio.create_task(bot.send("#lodge", "one\n" + "x" * 470))
    await server.expect("PRIVMSG #lodge :one")
    server.send(f":s 396 nightref {'h' * 60} :is now your host")
    server.send(":nightref!n@h PRIVMSG #lodge :one")
    echo = f":nightref!n@{'h' * 60} {await server.expect('PRIVMSG')}"
    assert len(echo) == 510
    server.send(echo)
    await sending
    await until(lambda: "".join(server.received).count("x") == 470)


async def test_short_answers_go_first_rooms_alternate_and_chatter_yields(ngircd, launch, connect):
    rooms = ["#talk", "#list1", "#list2", "#roll", "#start"]
    ida = await connect(ngircd, "ida", *rooms)
    bot = await launch(ngircd, *rooms, lines_per_second=10, burst=1)
    await bot.deliver("#start", "ready")
    await asyncio.gather(
        bot.send("#talk", "chatter", chatter=True),
        bot.send("#list1", "a1\na2\na3"),
        bot.send("#list2", "b1\nb2\nb3"),
        bot.send("#roll", "roll"),
    )
    await until(lambda: sum(line.command == "PRIVMSG" for line in ida.lines) == 9)
    said = [line.text for line in ida.lines if line.command == "PRIVMSG"]
    assert said[:6] == ["ready", "roll", "a1", "b1", "a2", "b2"]


async def test_one_persons_many_channels_get_one_share_of_the_pace(solanum, launch):
    rooms = [f"#den{n}" for n in range(8)]
    bot = await launch(solanum, "#lodge", *rooms, lines_per_second=20, burst=1)
    await bot.deliver("#lodge", "ready")
    await asyncio.gather(
        *(bot.deliver(room, "reminder", cause="mallory") for room in rooms),
        bot.deliver("#lodge", "one\ntwo\nthree", cause="ida"),
    )
    said = [text for _, text in solanum.delivered]
    assert said.index("one") <= 3
    assert said[-1] == "reminder"
    assert [room for room, text in solanum.delivered if text == "reminder"] == rooms


def test_a_newcomer_goes_next_and_endless_short_answers_starve_nothing():
    queue = FairSendQueue()
    for _ in range(25):
        queue.add("reminder", "mallory", Priority.SHORT)
    queue.add("listing", "bram", Priority.LONG)
    queue.add("talk", "cora", Priority.BACKGROUND)
    assert [queue.pop() for _ in range(3)] == ["reminder", "listing", "reminder"]
    served = []
    for _ in range(12):
        if served[-1:] in ([], ["roll"]):
            queue.add("roll", "ida", Priority.SHORT)
        served.append(queue.pop())
    assert served[0] == "roll"
    assert "talk" in served
    assert abs(served.count("roll") - served.count("reminder")) <= 1


async def test_a_cancelled_send_says_no_more(ngircd, launch, connect):
    ida = await connect(ngircd, "ida", "#lodge")
    bot = await launch(ngircd, "#lodge", lines_per_second=10, burst=1)
    listing = asyncio.create_task(bot.send("#lodge", "line\n" * 100))
    await ida.hears("#lodge")
    listing.cancel()
    await bot.deliver("#lodge", "the end")
    await ida.hears("#lodge", "the end")
    assert len(ida.heard("#lodge")) < 100
