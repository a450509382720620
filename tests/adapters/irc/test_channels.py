import asyncio

import pytest

from nightref.adapter import Unreachable
from tests.support.irc import until


async def test_names_fold_as_the_server_folds_them(ngircd, inspircd, launch, connect):
    one, two = [await connect(ngircd, nick, "#A[b]", user="same") for nick in ("ida[", "ida{")]
    bot = await launch(ngircd, "#a[B]", joining=["#a[b]"])
    assert (await bot.hears(one, "#A[b]")).room == "#a[b]"
    assert (await bot.who(one)).id != (await bot.who(two)).id

    ida = await connect(inspircd, "ida", "#A[b]")
    bot = await launch(inspircd, "#a[B]", joining=["#a{b}"])
    assert (await bot.hears(ida, "#A[b]")).room == "#a{b}"
    await bot.deliver("#a{b}", "Hello.")


async def test_a_room_moves_when_the_network_changes_its_folding(scripted, launch):
    server = await scripted()
    bot = await launch(server, "#a[b]", "#lodge")
    server.features = "CASEMAPPING=rfc1459"
    await bot.restart(joining=["#a{b}"])
    assert bot.host.moved == [("#a[b]", "#a{b}")]


async def test_keys_open_channels_and_a_missing_one_is_explained(ngircd, launch, connect, caplog):
    ida = await connect(ngircd, "ida", "#vault", "#crypt")
    ida.send("MODE #vault +k owl")
    ida.send("MODE #crypt +k bat")
    await ida.sync()
    bot = await launch(
        *(ngircd, "#lodge", "#crypt", "#vault"),
        channel_keys={"#VAULT": "owl"},
        timeout_seconds=2,
        joining=["#lodge", "#vault"],
    )
    with pytest.raises(Unreachable):
        await bot.send("#crypt", "Hello?")
    assert "cannot join #crypt" in caplog.text
    assert "channel_keys" in caplog.text
    ida.send("MODE #crypt -k bat")
    await bot.woken("#crypt")


async def test_it_joins_more_channels_than_one_line_holds(ngircd, launch):
    channels = [f"#{'lodge' * 9}{n}" for n in range(45)]
    bot = await launch(ngircd, *channels)
    await bot.deliver(channels[-1], "Hello.")


async def test_an_invite_is_remembered_until_a_kick(ngircd, launch, connect):
    ida = await connect(ngircd, "ida", "#Attic")
    bot = await launch(ngircd)
    with pytest.raises(Unreachable, match="not in #attic"):
        await bot.send("#attic", "Hello?")
    ida.send("INVITE nightref #Attic")
    await bot.woken("#attic")
    ida.send("MODE #attic +k owl")
    await bot.who(ida)
    await bot.restart(joining=["#attic"])
    await bot.deliver("#attic", "Back.")

    ida.send("KICK #attic nightref :good night")
    await bot.who(ida)
    with pytest.raises(Unreachable):
        await bot.send("#attic", "Hello?")
    await bot.restart()
    with pytest.raises(Unreachable):
        await bot.send("#attic", "Hello?")


async def test_only_listed_people_and_operators_can_invite_it_somewhere_new(
    inspircd, launch, connect, unique
):
    bot, mallory, owner, cora = await asyncio.gather(
        launch(inspircd, invites_from=["cora!cora@*"]),
        connect(inspircd, "mallory", "#trap"),
        connect(inspircd, unique("Owner"), "#study"),
        connect(inspircd, "cora", "#attic"),
    )
    mallory.send("INVITE nightref #trap")
    await mallory.sync()
    await owner.nickserv("REGISTER hunter2")
    bot.host.operators = {f"home/{owner.nick.lower()}"}
    owner.send("INVITE nightref #study")
    cora.send("INVITE nightref #attic")
    await until(lambda: {"#study", "#attic"} <= set(bot.host.woken))
    assert "#trap" not in bot.host.woken


async def test_after_a_kick_an_invite_brings_it_back_to_its_own_channel(ngircd, launch, connect):
    ida = await connect(ngircd, "ida", "#lodge")
    bot = await launch(ngircd, "#lodge", invites_from=[])
    ida.send("KICK #lodge nightref")
    ida.send("INVITE nightref #lodge")
    await bot.woken("#lodge")
    await bot.deliver("#lodge", "Thank you.")
