"""Two `nightref run` processes on one database, and a real IRC server."""

import asyncio
import json
import signal
import urllib.error
import urllib.request

import pytest

from tests.support.irc import until
from tests.support.postgres import PASSWORD
from tests.support.processes import BotProcess, free_port

PROMISED_SECONDS = 15


def get(port, path):
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    try:
        with direct.open(f"http://127.0.0.1:{port}{path}", timeout=30) as response:
            return response.status, response.read().decode()
    except urllib.error.HTTPError as error:
        return error.code, error.read().decode()


def from_bots(client, command):
    return [s for s in client.lines if s.command == command and s.nick.startswith("nightre")]


@pytest.mark.slow
@pytest.mark.parametrize("fault", ["killed", "stopped", "cut off"])
async def test_a_standby_takes_over(fault, postgres, proxy, ngircd, gm, tidy, tmp_path):
    url, port = postgres.new_database(), free_port()
    section = ngircd.section("#lodge")
    old = BotProcess(tmp_path / "old", f'database = "{proxy.url(url)}"\n{section}')
    new = BotProcess(tmp_path / "new", f'database = "{url}"\n{section}[health]\nlisten = {port}')
    tidy.enter_context(old)
    await gm.sees_bot_join("#lodge")
    tidy.enter_context(new)
    await gm.ask("#lodge", "!campaign new Lodge dead-of-night", "Lodge")
    await gm.ask("#lodge", "!char new Ida", "Ida")
    await gm.ask("#lodge", "!scene start The cellar", "cellar")
    await until(lambda: "Standing by" in new.log)
    status, health = get(port, "/health")
    assert (status, json.loads(health)["role"]) == (200, "standby")
    assert "nightref_standby 1\n" in get(port, "/metrics")[1]
    # One ring shows that the writer has had time to notice its standby.
    await gm.ask("#lodge", "!remind in 1s the clock strikes", "Reminder")
    await gm.hears("#lodge", "): the clock strikes")
    await gm.ask("#lodge", "!as Ida spend inspiration assault", "SP 5→4")
    await gm.ask("#lodge", "!remind in 3s the lights fail", "Reminder")
    assert len(from_bots(gm, "JOIN")) == 1

    if fault == "cut off":
        proxy.freeze()
    else:
        old.process.send_signal(signal.SIGKILL if fault == "killed" else signal.SIGSTOP)
    gm.say("#lodge", "!as Ida spend inspiration escape")
    join = await gm.expect("JOIN", lambda line: line.nick != "gm", PROMISED_SECONDS)
    # A frozen process keeps its nick.
    assert join.nick == ("nightref_" if fault == "stopped" else "nightref")
    await until(lambda: any("): the lights fail" in line.text for line in from_bots(gm, "PRIVMSG")))

    if fault != "killed":
        proxy.thaw()
        old.process.send_signal(signal.SIGCONT)
        await until(lambda: "Standing by" in old.log and from_bots(gm, "QUIT"))
    if fault == "stopped":
        await gm.expect("NICK", lambda line: line.text == "nightref")
    assert "Ida 4 SP" in await gm.ask("#lodge", "!status", "Tension")
    said = [line.text for line in from_bots(gm, "PRIVMSG")]
    assert sum("): the lights fail" in text for text in said) == 1
    assert not any("SP 4→3" in text for text in said)
    assert json.loads(get(port, "/health")[1])["role"] == "playing"

    assert await asyncio.to_thread(new.stop) == 0
    if fault != "killed":
        await gm.sees_bot_join("#lodge")
        assert "Ida 4 SP" in await gm.ask("#lodge", "!status", "Tension")
    assert PASSWORD not in old.log + new.log
    assert "Traceback" not in old.log + new.log


@pytest.mark.slow
async def test_irc_play_goes_on_through_a_database_restart(postgres, ngircd, gm, tidy, tmp_path):
    port = free_port()
    config = f'database = "{postgres.new_database()}"\n{ngircd.section("#lodge")}'
    tidy.enter_context(BotProcess(tmp_path / "bot", f"{config}[health]\nlisten = {port}"))
    await gm.sees_bot_join("#lodge")
    await gm.ask("#lodge", "!campaign new Lodge dead-of-night", "Lodge")
    status, metrics = get(port, "/metrics")
    assert status == get(port, "/health")[0] == 200
    assert "nightref_messages_heard_total 1\n" in metrics
    assert 'nightref_network_up{network="irc.home"} 1\n' in metrics

    postgres.stop()
    await gm.ask("#lodge", "!char new Ida", "I cannot save")
    gm.say("#lodge", "!char new Bram")
    assert get(port, "/health")[0] == 503
    assert "nightref_store_up 0\n" in get(port, "/metrics")[1]
    postgres.start()
    await gm.hears("#lodge", "plays Ida")
    await until(lambda: "Bram" in "".join(gm.heard("#lodge")))
    assert get(port, "/health")[0] == 200
    assert not from_bots(gm, "QUIT")
