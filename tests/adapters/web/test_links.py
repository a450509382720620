"""Who gets which link, and when it ends."""

import logging

import pytest

from nightref.testing import play
from tests.adapters.web.rig import LODGE, event, link_in


async def status(http, url):
    async with http.get(url) as response:
        return response.status


async def test_a_player_gets_the_tables_link_and_it_stays_the_same(table):
    heard = await table.say("ida: !page")
    assert list(heard) == ["table"]
    assert link_in((await table.say("ida (private): page"))["ida"]) == link_in(heard["table"])
    assert len(link_in(heard["table"]).rpartition("/")[2]) == 32
    assert "Only a GM" in (await table.say("ida: !page gm"))["table"]
    assert "Only a GM" in (await table.say("ida: !page revoke"))["table"]


async def test_the_gms_link_is_only_whispered_and_no_record_holds_a_link(table, http):
    players, gms = await table.links()
    assert players != gms
    assert await table.say("gm: !page gm") == {"gm": table.chat.heard[-1][1]}
    await table.say("gm: !as Ida page", "gm (private): page")
    assert not any(gms in text for text in await table.announced())
    heard = await table.say("gm (private): log 50", "gm: !export json", "gm: !export gm")
    records = heard["gm"] + await (await http.get(f"{gms}/chronicle")).text()
    assert "The cellar" in records
    assert players[-32:] not in records
    assert gms[-32:] not in records


def test_without_a_web_section_the_refusal_says_how_to_get_a_page():
    play("gm: !campaign new Lodge dead-of-night\ngm: !page\n>? [web]\ngm: !page gm\n>? [web]")


def test_help_tells_a_gm_on_irc_how_to_load_and_save_files():
    play("gm: !help page\n> IRC\n> upload\n> download")


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("whose", "statuses"), [("", [404, 404]), ("players", [404, 200]), ("gm", [200, 404])]
)
async def test_revoking_ends_links_and_closes_their_streams(table, http, whose, statuses):
    old = await table.links()
    streams = [await http.get(f"{url}/live") for url in old]
    for stream in streams:
        assert "log" in await event(stream)
    await table.say(f"gm: !page revoke {whose}", "ida: !roll 1d1+41")
    assert [await status(http, url) for url in old] == statuses
    for stream, expected in zip(streams, statuses, strict=True):
        if expected == 404:
            assert [await event(stream), await event(stream)] == ["gone", None]
        else:
            assert "= 42" in (await event(stream))["log"]
    assert [await status(http, url) for url in await table.links()] == [200, 200]


@pytest.mark.parametrize("ending", ["gm: !gm remove bram", "bram: !forget me"])
async def test_a_gms_link_ends_with_their_seat_for_good(table, http, ending):
    await table.say("gm: !gm add bram")
    (_, brams), (_, others) = await table.links("bram"), await table.links()
    stream = await http.get(f"{brams}/live")
    await event(stream)
    await table.say(ending)
    assert await event(stream) == "gone"
    await table.say("gm: !gm add bram")
    assert [await status(http, url) for url in (brams, others)] == [404, 200]


async def test_links_go_with_a_deleted_campaign(table, http):
    players, _ = await table.links()
    stream = await http.get(f"{players}/live")
    await event(stream)
    await table.say('gm: !campaign delete "The Lodge" confirm', *LODGE)
    assert await event(stream) == "gone"
    assert await status(http, players) == 404


async def test_everything_but_a_link_gets_the_same_404_which_says_how_to_ask(table, http):
    players, gms = await table.links()
    wrong = f"{table.origin}/{'a' * 32}"
    paths = ["/", "/1", "/static/", "/static/_site.py", "/%00"]
    gets = [*(table.origin + path for path in paths), players[:-1], f"{players}/rules"]
    gets += [wrong + tail for tail in ("", "/live", "/chronicle", "/book.epub", "/rules")]
    requests = [*(("GET", url) for url in gets), ("POST", wrong), ("POST", players), ("PUT", gms)]
    requests += [("GET", f"{wrong}/story"), ("GET", f"{players}/picture/key/seal")]
    answers = set()
    for method, url in requests:
        async with http.request(method, url) as response:
            answers.add((response.status, await response.text()))
    ((status, text),) = answers
    assert (status, "<code>!page</code>" in text) == (404, True)


async def test_no_token_reaches_a_log(table, http, caplog):
    caplog.set_level(logging.INFO)
    caplog.set_level(logging.DEBUG, "aiohttp")
    _, gms = await table.links()
    assert await status(http, gms) == 200
    assert await status(http, f"{gms}?{'x' * 9000}") == 400
    assert gms[-32:] not in caplog.text


async def test_behind_a_proxy_links_use_the_public_address(launch, look, http):
    table = await launch(public_url="https://example.org/games/table/")
    await table.say(*LODGE)
    _, gms = await table.links()
    assert gms == f"https://example.org/games/table/{gms[-32:]}"
    for root in (table.origin, f"{table.origin}/games/table"):
        page = await look(f"{root}/{gms[-32:]}")
        addresses = [a[key] for _, a in page.tags for key in ("href", "src", "action") if key in a]
        assert len(addresses) > 8
        for address in addresses:
            assert address.startswith("#") or await status(http, f"{root}/{address}") == 200
