"""The `[web]` section, and `nightref play --web`."""

import asyncio
import os
import pty
import re
import signal
import socket
import subprocess
from contextlib import suppress

import pytest

from nightref._runtime.config import load_config
from nightref.adapter import SetupError
from nightref_web import WebAdapter
from tests.adapters.web.rig import LODGE, event, link_in
from tests.support.irc import DEADLINE, until
from tests.support.processes import NIGHTREF, BotProcess, free_port

pytestmark = pytest.mark.thorough


@pytest.fixture
def configure(tmp_path):
    def configure(text):
        (tmp_path / "nightref.toml").write_text(text)
        (network,) = load_config(tmp_path / "nightref.toml", tmp_path).networks
        return WebAdapter(network.config, None).page_url("token")

    return configure


@pytest.mark.parametrize(
    ("keys", "url"),
    [
        ("", "http://127.0.0.1:8613/token"),
        ("listen = 9000", "http://127.0.0.1:9000/token"),
        ('listen = ":9000"', "http://127.0.0.1:9000/token"),
        ('listen = "[::1]:9000"', "http://[::1]:9000/token"),
        ('listen = "0.0.0.0:80"\npublic_url = "https://example.org/"', "https://example.org/token"),
        *(
            (f'public_url = "http://{host}"', f"http://{host}/token")
            for host in ("192.168.1.20:8613", "[fd00::1]", "100.64.0.7", "attic", "attic.local")
        ),
    ],
)
def test_links_lead_to_loopback_unless_the_operator_says_otherwise(configure, keys, url):
    assert configure(f"[web]\n{keys}") == url


def test_the_example_works_with_its_comments_taken_out(configure):
    example = WebAdapter.example.replace("\n# ", "\n")
    assert configure(example) == "https://example.org/table/token"


@pytest.mark.parametrize(
    ("keys", "advice"),
    [
        ('listen = "localhost"', "an address and a port"),
        ('listen = "localhost:70000"', "an address and a port"),
        ('listen = "0.0.0.0:80"', "set public_url"),
        ('public_url = "example.org"', "a whole address"),
        ('listen = "203.0.113.5:8613"', "unencrypted"),
        *(
            (f'public_url = "{url}"', "unencrypted.*https://")
            for url in (
                *("http://table.example.org", "HTTP://203.0.113.5", "http://[2001:db8::1]:8613"),
                *(
                    "http://localhost.example.org",
                    "http://10.0.0.1.example.org",
                    "http://0xcb007105",
                ),
            )
        ),
        ('public_uri = "https://example.org"', "Did you mean public_url"),
    ],
)
def test_a_wrong_section_says_how_to_mend_it(configure, keys, advice):
    with pytest.raises(SetupError, match=advice):
        configure(f"[web]\n{keys}")


def test_a_port_that_is_taken_stops_the_start_with_advice(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        bot = BotProcess(tmp_path, f"[web]\nlisten = {taken.getsockname()[1]}")
        with bot:
            assert bot.process.wait(DEADLINE) == 1
    assert "change `listen`" in bot.log
    assert "Traceback" not in bot.log


async def test_pages_work_on_postgresql(launch, postgres, http, look):
    table = await launch(database=postgres.new_database())
    await table.say(*LODGE, "gm: !tension +2")
    players, gms = await table.links()
    await http.post(gms, data=(await look(gms)).filled(tension_max="9"))
    assert "Tension 4/9" in (await look(players)).text
    await table.say("gm: !page revoke gm")
    assert [(await http.get(link)).status for link in (players, gms)] == [200, 404]


@pytest.fixture
def play(tidy, tmp_path):
    # With the usual port taken, tests that run together each get a spare one.
    with suppress(OSError):
        tidy.enter_context(socket.create_server(("127.0.0.1", 8613), reuse_port=True))

    def play(stdin, *options):
        output = tmp_path / "output"
        with output.open("w") as file:
            command = [*NIGHTREF, "play", "--web", *options]
            process = subprocess.Popen(command, stdin=stdin, stdout=file, stderr=file, bufsize=0)
        tidy.enter_context(process)
        tidy.callback(process.kill)
        return process, output.read_text

    return play


async def test_a_piped_table_has_a_live_page_that_outlasts_its_input(play, http, look):
    process, output = play(subprocess.PIPE)
    process.stdin.write("\n".join([*LODGE, "gm: !page gm\n"]).encode())
    link = link_in(await until(lambda: "http" in output() and output()))
    stream = await http.get(f"{link}/live")
    await event(stream)
    process.stdin.write(b"@dice 17\nida: !roll d20\n")
    assert "= 17" in (await event(stream))["log"]
    process.stdin.close()
    await until(lambda: "until Ctrl-C" in output())
    await http.post(link, data=(await look(link)).filled(task_target="9"))
    await until(lambda: "task_target 15→9" in output())
    process.send_signal(signal.SIGINT)
    assert await asyncio.to_thread(process.wait, DEADLINE) == 0
    assert "Traceback" not in output()


async def test_a_piped_table_takes_the_port_asked_for_and_closes_a_deleted_page(play, http):
    process, output = play(subprocess.PIPE, "--port", str(port := free_port()))
    process.stdin.write("\n".join([*LODGE, "ida: !page\n"]).encode())
    link = link_in(await until(lambda: "http" in output() and output()))
    assert link.startswith(f"http://127.0.0.1:{port}/")
    stream = await http.get(f"{link}/live")
    await event(stream)
    process.stdin.write(b'gm: !campaign delete "The Lodge" confirm\n')
    assert await event(stream) == "gone"
    second, output = play(subprocess.PIPE, "--port", str(port))
    assert await asyncio.to_thread(second.wait, DEADLINE) == 1
    assert "Try another --port" in output()


async def test_a_mistake_in_piped_input_ends_the_serving(play):
    process, output = play(subprocess.PIPE)
    process.stdin.write(b"@dice 7\nida: !roll d6\n")
    assert await asyncio.to_thread(process.wait, DEADLINE) == 1
    assert "line 2" in output()
    assert "Traceback" not in output()


async def test_a_table_in_a_terminal_has_a_page(play, look, tidy, tmp_path):
    keyboard, terminal = pty.openpty()
    tidy.callback(os.close, keyboard)
    tidy.callback(os.close, terminal)
    (tmp_path / "start.txt").write_text("\n".join([*LODGE, "ida: !page"]))
    _, output = play(terminal, "--data", tmp_path / "data", "--start", tmp_path / "start.txt")
    link = await until(lambda: re.search(r"http://\S+/\w{32}", output()))
    assert "Scene 1 The cellar" in (await look(link[0])).text
