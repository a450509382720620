import asyncio
import base64
import logging
import ssl

import pytest
from irc.client import InvalidCharacters

from nightref.adapter import SetupError
from nightref_irc._connection import Connection
from tests.adapters.irc.rig import configure, diagnose
from tests.support.irc import until
from tests.support.irc_servers import Ngircd, make_certificate


async def test_it_plays_over_tls_with_a_trusted_certificate(ngircd, launch, connect):
    ida = await connect(ngircd, "ida", "#lodge")
    bot = await launch(ngircd, "#lodge", port=ngircd.tls_port, ca_file=ngircd.ca_file)
    await bot.deliver("#lodge", "Good evening.")
    assert await ida.hears("#lodge") == "Good evening."


async def test_each_fault_of_tls_says_what_to_mend(ngircd, launch, tmp_path):
    with pytest.raises(SetupError, match=r"not trusted.*ca_file"):
        await launch(ngircd, port=ngircd.tls_port, tls=True)
    with pytest.raises(SetupError, match="ca_file: cannot read"):
        await launch(ngircd, port=ngircd.tls_port, ca_file=tmp_path / "absent.pem")
    with pytest.raises(SetupError, match="certificate: cannot use"):
        await launch(ngircd, port=ngircd.tls_port, certificate=ngircd.ca_file)
    with pytest.raises(SetupError, match="tls"):
        await diagnose(ngircd, tls=True, timeout_seconds=1)


async def test_the_doctor_says_what_works_and_what_does_not(ngircd):
    assert "without TLS as nightref; knows players by nick" in await diagnose(ngircd)
    ngircd.stop()
    with pytest.raises(SetupError, match="nothing is listening"):
        await diagnose(ngircd)


async def test_a_server_password_is_checked_and_never_logged(tmp_path, launch, caplog):
    caplog.set_level(logging.DEBUG)
    with Ngircd(tmp_path, password="open hunter2") as server:
        with pytest.raises(SetupError, match="set password"):
            await launch(server)
        with pytest.raises(SetupError, match="Check password"):
            await launch(server, password="hunter2")
        await launch(server, "#lodge", password="open hunter2")
    assert "joined #lodge" in caplog.text
    assert "hunter2" not in caplog.text


async def test_sasl_plain_logs_in_or_stops_the_bot(inspircd, launch, connect, unique, caplog):
    caplog.set_level(logging.DEBUG)
    owner = await connect(inspircd, unique("ref"))
    await owner.nickserv("REGISTER hunter2")
    with pytest.raises(SetupError, match="Check sasl_account and sasl_password"):
        await launch(inspircd, sasl_account=owner.nick, sasl_password="hunter3")
    await launch(inspircd, "#sasl", sasl_account=owner.nick, sasl_password="hunter2")
    owner.send("WHOIS nightref")
    assert (await owner.expect("330")).params[2] == owner.nick
    await owner.expect("335")  # it is marked as a bot
    assert "hunter" not in caplog.text
    assert base64.b64encode(f"\0{owner.nick}\0hunter2".encode()).decode() not in caplog.text


async def test_sasl_external_logs_in_by_certificate(inspircd, connect, unique, tmp_path):
    certificate, key = make_certificate(tmp_path, "bot")
    keys = {
        "port": inspircd.tls_port,
        "ca_file": inspircd.ca_file,
        "certificate": certificate,
        "certificate_key": key,
    }
    with pytest.raises(SetupError, match="CERT ADD"):
        await diagnose(inspircd, **keys)
    tls = ssl.create_default_context(cafile=inspircd.ca_file)
    tls.load_cert_chain(certificate, key)
    owner = await connect(inspircd, unique("ref"), tls=tls)
    await owner.nickserv("REGISTER hunter2")
    owner.say("NickServ", "CERT ADD")
    await owner.expect("NOTICE", lambda line: "certificate list" in line.text)
    assert f"logs in to the account {owner.nick}" in await diagnose(inspircd, **keys)


async def test_it_will_not_play_logged_out_on_a_network_without_sasl(ngircd, launch):
    with pytest.raises(SetupError, match="does not offer SASL PLAIN"):
        await launch(ngircd, sasl_password="hunter2")


async def test_a_nick_that_the_server_forbids_stops_the_bot(ngircd, launch):
    with pytest.raises(SetupError, match="does not allow the nick"):
        await launch(ngircd, nick="n" * 40)


async def test_a_nick_that_would_be_a_bad_user_name_works(ngircd, launch):
    assert (await launch(ngircd, nick="ref|[owl]")).adapter.connected


@pytest.mark.parametrize("channels", [["#lodge"], []], ids=["seen to go", "out of sight"])
async def test_it_wears_another_nick_until_its_own_is_free(ngircd, launch, connect, channels):
    ida = await connect(ngircd, "ida", "#lodge")
    squatter = await connect(ngircd, "nightref", *channels)
    await connect(ngircd, "nightref_")
    bot = await launch(ngircd, "#lodge", timeout_seconds=60 if channels else 3)
    spare = (await ida.expect("JOIN", lambda line: line.nick[-1].isdigit())).nick
    assert (await bot.hears(ida, "#lodge", f"{spare}: roll")).addressed
    await squatter.quit()
    change = await ida.expect("NICK")
    assert (change.nick, change.text) == (spare, "nightref")
    assert (await bot.hears(ida, "nightref")).room is None


async def test_a_line_waits_while_the_server_is_down(ngircd, launch, connect):
    bot = await launch(ngircd, "#lodge")
    ngircd.stop()
    await until(lambda: not bot.adapter.connected)
    sending = asyncio.create_task(bot.deliver("#lodge", "Still here."))
    await asyncio.sleep(0)
    assert not sending.done()
    ngircd.start()
    await sending
    ida = await connect(ngircd, "ida", "#lodge")
    assert (await bot.hears(ida, "#lodge")).room == "#lodge"


@pytest.mark.slow
async def test_a_frozen_server_is_noticed_and_its_lines_are_sent_again(ngircd, launch, caplog):
    bot = await launch(ngircd, "#lodge", timeout_seconds=2)
    ngircd.freeze()
    receipt = await bot.send("#lodge", "Anyone?")
    await until(lambda: "stopped answering" in caplog.text)
    await until(lambda: "did not answer in time" in caplog.text)
    assert not bot.adapter.connected
    assert not receipt.done()
    ngircd.restart()
    await asyncio.wait_for(receipt, 30)


@pytest.mark.thorough
async def test_it_backs_off_from_a_server_that_keeps_dropping_it(scripted, launch, caplog):
    server = await scripted()
    await launch(server, "#lodge")
    for _ in range(3):
        await server.expect("JOIN")
        server.hang_up()
    await until(lambda: len(caplog.records) == 3)
    assert [record.args[-1] for record in caplog.records] == [0.5, 0.75, 1.125]


@pytest.mark.parametrize("character", "\r\n\0")
async def test_the_connection_itself_refuses_to_end_a_line_early(ngircd, character):
    with pytest.raises(InvalidCharacters):
        Connection(configure(ngircd)).send_raw(f"PRIVMSG #lodge :a{character}QUIT")
