import asyncio

import pytest

from nightref.adapter import Unreachable
from tests.support.irc import until
from tests.support.irc_servers import Inspircd


@pytest.fixture
async def bot(ngircd, launch):
    return await launch(ngircd, "#lodge")


@pytest.fixture
def arrive(ngircd, connect):
    return lambda nick, user="ida": connect(ngircd, nick, "#lodge", user=user)


@pytest.mark.parametrize("nick", ["ida", "IDA_away"])
async def test_a_guest_is_followed_and_known_again_under_either_nick(bot, arrive, nick):
    ida = await arrive("ida")
    account = await bot.who(ida)
    assert (account.name, account.login) == ("ida", None)
    await ida.rename("ida_away")
    renamed = await bot.who(ida)
    assert (renamed.id, renamed.name) == (account.id, "ida_away")
    await ida.quit()
    await bot.restart()
    assert (await bot.who(await arrive(nick))).id == account.id


async def test_what_is_stored_of_a_person_is_written_once_and_can_be_forgotten(bot, arrive):
    ida = await arrive("ida")
    account = await bot.who(ida)
    writes = bot.host.writes
    for _ in range(5):
        await bot.who(ida, "#lodge")
    assert bot.host.writes == writes
    personal = [key for key, value in bot.host.stored.items() if "ida" in key + value]
    assert {bot.host.about[key] for key in personal} == {account.id}


async def test_a_stranger_who_takes_the_nick_is_not_its_owner(bot, arrive):
    ida = await arrive("ida")
    account = await bot.who(ida)
    await ida.quit()
    stranger = await arrive("ida", user="mallory")
    assert (await bot.who(stranger)).id != account.id
    with pytest.raises(Unreachable):
        await bot.send(account.id, "a secret")
    await stranger.quit()
    assert not stranger.heard("ida")
    bot.host.woken.clear()
    ida = await arrive("ida")
    await bot.woken(account.id)
    await bot.deliver(account.id, "a secret")
    assert await ida.hears("ida") == "a secret"


@pytest.mark.parametrize("spoke", [True, False])
async def test_housemates_stay_apart_when_one_takes_the_others_nick(bot, arrive, spoke):
    ida, bram = await arrive("ida"), await arrive("bram")
    hers = await bot.who(ida)
    if spoke:
        assert (await bot.who(bram)).id != hers.id
    await ida.quit()
    await bram.rename("ida")
    his = await bot.who(bram)
    assert his.id != hers.id
    await bram.quit()
    assert (await bot.who(await arrive("ida"))).id == hers.id
    assert (await bot.who(await arrive("bram"))).id == his.id


@pytest.mark.parametrize("restart", [False, True])
async def test_a_housemate_on_her_old_nick_is_not_her_while_she_is_here(bot, arrive, restart):
    ida = await arrive("ida")
    hers = await bot.who(ida)
    await ida.rename("ida_away")
    other = await arrive("ida")
    if restart:
        await bot.who(ida)
        await bot.restart()
    assert (await bot.who(other)).id != hers.id
    assert (await bot.who(ida)).id == hers.id


async def test_she_is_herself_again_when_her_dead_connection_frees_the_nick(bot, arrive):
    ghost = await arrive("ida")
    account = await bot.who(ghost)
    ida = await arrive("ida_")
    assert (await bot.who(ida)).id != account.id
    await ghost.quit()
    await ida.rename("ida")
    assert (await bot.who(ida)).id == account.id


async def test_someone_in_none_of_our_channels_is_checked_before_a_whisper(bot, ngircd, connect):
    ida = await connect(ngircd, "ida")
    ida.send("MODE ida +i")
    account = await bot.who(ida)
    await bot.deliver(account.id, "one\ntwo")
    assert [await ida.hears("ida"), await ida.hears("ida")] == ["one", "two"]
    await ida.quit()
    with pytest.raises(Unreachable):
        await bot.send(account.id, "a secret")
    stranger = await connect(ngircd, "ida", user="mallory")
    with pytest.raises(Unreachable):
        await bot.send(account.id, "a secret")
    await stranger.sync()
    assert not stranger.heard("ida")


@pytest.mark.parametrize("channels", [["#lodge"], []], ids=["in the channel", "outside it"])
async def test_a_waiting_whisper_does_not_follow_the_nick_to_a_stranger(
    ngircd, launch, connect, channels
):
    bot = await launch(ngircd, "#lodge", lines_per_second=2, burst=1)
    ida, mallory = await connect(ngircd, "ida", *channels), await connect(ngircd, "mallory")
    account = await bot.who(ida)
    whisper = asyncio.create_task(bot.send(account.id, "secret\n" * 20))
    await ida.hears("ida", "secret")
    await ida.quit()
    await mallory.rename("ida")
    with pytest.raises(Unreachable):
        await whisper
    await mallory.sync()
    assert not mallory.heard("ida")


async def test_a_whisper_is_not_resent_to_whoever_has_the_nick_after_a_break(scripted, launch):
    server = await scripted()
    bot = await launch(server, "#lodge")
    server.send(":ida!ida@h JOIN #lodge", ":ida!ida@h PRIVMSG #lodge :hello")
    receipt = await bot.send((await bot.heard()).sender.id, "a secret")
    await server.expect("PRIVMSG ida")
    server.hang_up()
    await server.expect("WHOIS ida")
    server.send(":s 311 nightref ida mallory h * :M", ":s 318 nightref ida :End")
    with pytest.raises(Unreachable):
        await receipt
    assert server.received.count("PRIVMSG ida :a secret") == 1


@pytest.mark.slow
async def test_an_account_is_the_same_person_from_anywhere(inspircd, launch, connect, unique):
    name = unique("Ida")
    ida = await connect(inspircd, name, "#lodge")
    await ida.nickserv("REGISTER hunter2")
    bot = await launch(inspircd, "#lodge")
    account = await until(lambda: bot.adapter.find("#lodge", name))
    assert account.login == f"home/{name}"
    await ida.quit()

    wearer = await connect(inspircd, name, "#lodge")
    impostor = await bot.who(wearer)
    assert impostor.id != account.id
    assert impostor.login is None
    with pytest.raises(Unreachable):
        await bot.send(account.id, "a secret")

    bot.host.woken.clear()
    phone = await connect(inspircd, "phone", "#lodge", sasl=(name, "hunter2"))
    await bot.woken(account.id)
    await bot.deliver(account.id, "a secret")
    assert await phone.hears("phone") == "a secret"
    assert not wearer.heard(name)

    laptop = await connect(inspircd, "laptop", "#lodge", sasl=(name, "hunter2"))
    assert (await bot.who(laptop)).id == account.id
    await bot.deliver(account.id, "where you last spoke")
    await laptop.hears("laptop", "where you last spoke")


async def test_logging_in_keeps_a_guests_game_and_logging_out_sets_it_aside(
    inspircd, launch, connect, unique
):
    bot = await launch(inspircd, "#lodge")
    ida = await connect(inspircd, unique("ida"), "#lodge")
    guest = await bot.who(ida)
    await ida.nickserv("REGISTER hunter2")
    member = await bot.who(ida)
    assert (member.id, member.login) == (guest.id, f"home/{ida.nick}")

    await ida.nickserv("LOGOUT")
    await until(lambda: not bot.adapter.rooms_of(member.id))
    with pytest.raises(Unreachable):
        await bot.send(member.id, "a secret")
    assert (await bot.who(ida)).id != member.id

    await bot.restart()
    assert (await bot.who(ida)).id != member.id
    await ida.nickserv("IDENTIFY hunter2")
    await bot.woken(member.id)
    assert await bot.who(ida) == member


@pytest.mark.slow
async def test_without_account_tags_the_server_is_asked(tmp_path, launch, connect):
    with Inspircd(tmp_path, without=["ircv3_accounttag"]) as server:
        ida = await connect(server, "ida")
        await ida.nickserv("REGISTER hunter2")
        bot = await launch(server, "#lodge")
        ida.say("nightref", "one")
        ida.say("nightref", "two")
        first, second = await bot.heard(), await bot.heard()
        assert (first.text, second.text, first.sender.login) == ("one", "two", "home/ida")
        await ida.join("#lodge")
        assert await bot.who(ida, "#lodge") == first.sender
        await ida.nickserv("LOGOUT")
        assert (await bot.who(ida, "#lodge")).login is None


async def test_a_new_host_on_the_same_connection_is_the_same_person(scripted, launch):
    server = await scripted("chghost")
    bot = await launch(server, "#lodge")
    server.send(":ida!i@old JOIN #lodge", ":ida!i@old PRIVMSG #lodge :hello")
    account = (await bot.heard()).sender
    server.send(":ida!i@old CHGHOST i new", ":ida!i@new QUIT", ":ida!i@new PRIVMSG nightref :hi")
    assert (await bot.heard()).sender == account
