import asyncio

import pytest

from nightref.adapter import Span, Unreachable
from nightref_irc._pacing import Rank, Turns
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
    for _ in range(2):
        with pytest.raises(Unreachable):
            await bot.deliver("#hushed", "Hello?")
    with pytest.raises(Unreachable, match="refuses what the bot says"):  # without a third try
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
    with pytest.raises(Unreachable):
        await bot.deliver("#plain", Span("12", "bold"))
    await bot.deliver("#plain", Span("12", "bold"))
    assert (await ida.expect("PRIVMSG")).params[1] == "12"
    await bot.deliver("#plain", "an owl")
    assert "would not let an answer through" in await ida.hears("#plain")


async def test_one_ping_confirms_many_lines_and_the_rest_are_resent_in_order(scripted, launch):
    server = await scripted()
    bot = await launch(server, "#lodge")
    first = await bot.send("#lodge", "one")
    ping = await server.expect("PING")
    later = [await bot.send("#lodge", text) for text in ("two\nthree", "four")]
    await server.expect("PRIVMSG #lodge :four")
    assert not first.done()
    server.send(f":s PONG s {ping.split()[1]}")
    await first
    assert not any(receipt.done() for receipt in later)

    server.received.clear()
    server.hang_up()
    await server.expect("CAP LS")
    await server.expect("PRIVMSG #lodge :four")
    server.send(f":s PONG s {(await server.expect('PING')).split()[1]}")
    await asyncio.gather(*later)
    said = [line.partition(":")[2] for line in server.received if line.startswith("PRIVMSG")]
    assert said == ["two", "three", "four"]


async def test_an_echo_confirms_a_line_without_a_ping(scripted, launch):
    server = await scripted("echo-message")
    bot = await launch(server, "#lodge")
    receipt = await bot.send("#lodge", "one")
    server.send(f":nightref!n@h {await server.expect('PRIVMSG')}")
    await receipt
    assert not bot.host.messages
    assert not any(line.startswith("PING") for line in server.received)


async def test_a_line_is_cut_again_if_our_name_has_grown_before_a_resend(scripted, launch):
    server = await scripted()
    bot = await launch(server, "#lodge", lines_per_second=2, burst=1)
    sending = asyncio.create_task(bot.send("#lodge", "one\n" + "x" * 470))
    await server.expect("PRIVMSG #lodge :one")
    server.send(f":s 396 nightref {'h' * 60} :is now your host")
    await sending
    await until(lambda: "".join(server.received).count("x") == 470)
    assert len(f":nightref!n@{'h' * 60} {await server.expect('PRIVMSG')}") == 510


async def test_short_answers_go_first_rooms_take_turns_and_chatter_goes_last(
    ngircd, launch, connect
):
    rooms = ["#talk", "#list1", "#list2", "#roll"]
    ida = await connect(ngircd, "ida", *rooms)
    bot = await launch(ngircd, *rooms, lines_per_second=20, burst=1)
    await bot.deliver("#roll", "ready")
    await asyncio.gather(
        bot.send("#roll", "start"),
        bot.send("#talk", "chatter", chatter=True),
        bot.send("#list1", "a1\na2\na3"),
        bot.send("#list2", "b1\nb2\nb3"),
        bot.send("#roll", "roll"),
    )
    await ida.hears("#list2", "b3")
    said = [line.text for line in ida.lines if line.command == "PRIVMSG"]
    assert said == ["ready", "start", "roll", "a1", "b1", "a2", "b2", "chatter", "a3", "b3"]


def test_endless_short_answers_starve_nothing():
    turns = Turns()
    for rank in Rank:
        turns.add(rank, rank)
    served = []
    for _ in range(10):
        served.append(turns.pop())
        if served[-1] == Rank.SHORT:
            turns.add(Rank.SHORT, Rank.SHORT)
    assert served == [*[Rank.SHORT] * 4, Rank.CHORE, *[Rank.SHORT] * 4, Rank.LONG]


async def test_a_cancelled_send_says_no_more(ngircd, launch, connect):
    ida = await connect(ngircd, "ida", "#lodge")
    bot = await launch(ngircd, "#lodge", lines_per_second=10, burst=1)
    listing = asyncio.create_task(bot.send("#lodge", "line\n" * 100))
    await ida.hears("#lodge")
    listing.cancel()
    await bot.deliver("#lodge", "the end")
    await ida.hears("#lodge", "the end")
    assert len(ida.heard("#lodge")) < 100
