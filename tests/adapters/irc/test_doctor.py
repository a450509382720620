import asyncio

import pytest

from nightref.adapter import SetupError
from tests.adapters.irc.rig import RecordingHost, diagnose
from tests.support.irc import until

pytestmark = pytest.mark.thorough


@pytest.mark.slow
async def test_it_names_every_channel_where_the_bot_could_not_play(inspircd, connect):
    channels = ["#open", "#keyed", "#private", "#banned", "#muted"]
    ida = await connect(inspircd, "ida", *channels)
    for change in ["#keyed +k owl", "#private +i", "#banned +b *!*nightref@*", "#muted +m"]:
        ida.send(f"MODE {change}")
    await ida.sync()
    with pytest.raises(SetupError) as refusal:
        await diagnose(inspircd, channels=channels)
    for fault in ["#keyed", "channel_keys", "#private", "#banned", "speak in #muted"]:
        assert fault in str(refusal.value)
    assert "#open" not in str(refusal.value)
    keys = {"channels": channels[:2], "channel_keys": {"#keyed": "owl"}}
    assert "barring mode in #open; joins #keyed" in await diagnose(inspircd, **keys)
    await ida.sync()
    visited = [x.params[0] for x in ida.lines if (x.command, x.nick) == ("JOIN", "nightref")]
    assert visited == ["#muted", "#keyed"]


async def test_it_finds_a_hidden_ban_once_the_bot_has_met_it(ngircd, connect, launch, caplog):
    ida = await connect(ngircd, "ida", "#lodge")
    ida.send("MODE #lodge +b *!*nightref@*")
    await ida.sync()
    assert "cannot see the bans of #lodge" in await diagnose(ngircd, channels=["#lodge"])
    bot = await launch(ngircd, "#lodge", joining=[])
    await until(lambda: "cannot join" in caplog.text)
    with pytest.raises(SetupError, match="cannot join #lodge"):
        await diagnose(ngircd, bot.host, channels=["#lodge"])


async def test_it_fails_more_channels_than_the_server_allows(solanum):
    solanum.features = "CHANLIMIT=&#:2"
    with pytest.raises(SetupError, match="only 2 channels"):
        await diagnose(solanum, channels=["#a", "#b", "#c"])


async def test_it_fails_a_forward_and_a_channel_for_the_logged_in(solanum):
    solanum.forwards["#lodge"] = "#overflow"
    solanum.modes["#attic"].add("R")
    with pytest.raises(SetupError, match=r"join #lodge: Forwarding.*speak in #attic.*Log it in"):
        await diagnose(solanum, channels=["#lodge", "#attic"])


async def test_the_running_bots_voice_counts(solanum, launch):
    await launch(solanum, "#lodge")
    solanum.modes["#lodge"].add("m")
    solanum.voice("#lodge", "nightref")
    assert "as nightref_" in await diagnose(solanum, channels=["#lodge"])


async def test_it_fails_accounts_that_the_network_cannot_show(ngircd):
    host = RecordingHost()
    host.operators = {"home/me", "elsewhere/me"}
    with pytest.raises(SetupError, match=r"home/me in operators.*account:bridge in relay_bots"):
        await diagnose(ngircd, host, relay_bots=["account:bridge"])


async def test_it_fails_a_sasl_login_that_left_the_bot_logged_out(scripted):
    server = await scripted("sasl")
    trying = asyncio.create_task(diagnose(server, sasl_password="hunter2"))
    await server.expect("AUTHENTICATE PLAIN")
    server.send(":s 900 nightref n!n@h nightref :Logged in", ":s 903 nightref :Success")
    await server.expect("WHOIS nightref")
    server.send(":s 311 nightref nightref n h * :-", ":s 318 nightref nightref :End")
    with pytest.raises(SetupError, match="does not show the bot as logged in"):
        await trying


async def test_it_fails_a_server_that_drops_the_bot_after_its_welcome(scripted):
    server = await scripted()
    trying = asyncio.create_task(diagnose(server))
    await server.expect("WHOIS")
    server.send("ERROR :Closing link (K-lined)")
    server.hang_up()
    with pytest.raises(SetupError, match="K-lined"):
        await trying
