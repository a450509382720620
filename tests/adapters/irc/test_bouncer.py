"""Behind a real ZNC, which echoes lines and answers PINGs by itself."""

import asyncio

import pytest

from nightref.adapter import SetupError, Unreachable
from tests.adapters.irc.rig import diagnose
from tests.support.irc import until
from tests.support.irc_servers import Znc


@pytest.fixture
def bounce(tidy, tmp_path, connect):
    async def bounce(server, channel):
        ida = await connect(server, "ida", channel)
        znc = tidy.enter_context(Znc(tmp_path / "znc", server, channel))
        await ida.sees_bot_join(channel)
        return znc, ida

    return bounce


@pytest.mark.slow
async def test_what_the_server_refuses_behind_it_waits(inspircd, bounce, launch):
    znc, ida = await bounce(inspircd, "#bounced")
    bot = await launch(znc, "#bounced", password=znc.password)
    account = await bot.who(ida, "#bounced")
    ida.send("MODE ida +R")
    ida.send("MODE #bounced +m")
    await bot.woken("#bounced")
    for target in ("#bounced", account.id):
        with pytest.raises(Unreachable):
            await bot.deliver(target, "Hello?")
    with pytest.raises(SetupError, match=r"may not speak in #bounced, which is \+m"):
        await diagnose(znc, channels=["#bounced"], password=znc.password)

    ida.send("MODE ida -R")
    ida.send("MODE #bounced +v nightref")
    await ida.sync()
    await bot.insist("#bounced", "one\ntwo")
    await bot.insist(account.id, "three\nfour")
    await ida.sync()
    assert (ida.heard("#bounced"), ida.heard("ida")) == (["one", "two"], ["three", "four"])
    assert "behind a bouncer" in await diagnose(znc, channels=["#bounced"], password=znc.password)


async def test_a_line_is_kept_when_the_network_behind_it_goes(ngircd, bounce, launch, caplog):
    znc, _ = await bounce(ngircd, "#lodge")
    bot = await launch(znc, "#lodge", password=znc.password)
    await bot.deliver("#lodge", "ready")
    ngircd.freeze()
    receipt = await bot.send("#lodge", "Anyone?")
    ngircd.stop()
    await until(lambda: "the bouncer is not connected" in caplog.text)
    assert not receipt.done()
    with pytest.raises(SetupError, match="the bouncer is not connected"):
        await diagnose(znc, password=znc.password)
    ngircd.start()
    await asyncio.wait_for(receipt, 60)


async def test_it_plays_in_the_bouncers_channels_until_told_to_leave(ngircd, bounce, launch):
    znc, ida = await bounce(ngircd, "#lodge")
    ida.say("#lodge", "said while the bot was away")
    ida.say("nightref", "\x01VERSION\x01")
    await ida.expect("NOTICE", lambda line: "ZNC" in line.text)  # so it has both lines
    bot = await launch(znc, password=znc.password, joining=["#lodge"])
    assert (await bot.hears(ida, "#lodge", "now")).text == "now"
    await bot.adapter.leave("#lodge")
    await ida.expect("PART")


async def test_no_answer_after_a_second_welcome_vouches_for_a_line(scripted, launch):
    server = await scripted("znc.in/batch echo-message")
    starting = asyncio.create_task(launch(server, "#lodge"))
    await server.expect("WHOIS nightref")
    server.send(":s 318 nightref nightref :End")
    receipt = await (await starting).send("#lodge", "one")
    await server.expect("USERHOST")
    server.send(":s 001 nightref :Welcome", ":s 302 nightref :nightref=+n@h")
    await server.expect("CAP LS")
    assert not receipt.done()
