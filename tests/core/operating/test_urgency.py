"""On a slow network an X-card goes first, and answers pass listings. Judged by order alone."""

import asyncio
import random
import re

import pytest

from nightref._runtime.config import Config
from nightref.adapter import Unreachable, plain_text
from tests.core.operating.rig import Running, Wire, configure
from tests.support.irc import until

CUT = "(I cut a long text short for the X-card.)"


class Slow(Wire):
    """While `allowance` is 0 a send waits, and makes way when it is asked to."""

    def __init__(self, config, host):
        super().__init__(config, host)
        self.allowance, self.dismissed, self.holding = 10**6, set(), {}

    async def send(self, parcel):
        place = parcel.room or parcel.account
        assert place not in self.holding
        self.holding[place] = parcel
        try:
            await until(lambda: self.allowance or parcel.id in self.dismissed, None)
            if not self.allowance:
                raise Unreachable
            self.allowance -= 1
            self.parcels.append(parcel)
        finally:
            self.dismissed.discard(self.holding.pop(place).id)

    def make_way(self, parcel, urgency):
        if parcel in self.holding.values():
            self.dismissed.add(parcel.id)

    def rooms_of(self, account):
        return [] if account == "far" else ["#a"]


class Game:
    def __init__(self, folder, url=None):
        config = configure(folder, url, adapter=Slow)
        self._config = Config(config.data, config.settings, config.networks)

    async def start(self):
        self.running = await Running(self._config).playing()
        self.wire = self.running.wire

    async def queue(self, *commands, **more):
        """Say each, and wait until its answer is in the outbox and the sender has seen it."""
        bot = self.running.bot
        for command in commands:
            await self.wire.say(command, **more)
            await until(lambda: not (bot._tasks or bot.writer.waiting or self.wire.dismissed))

    async def release(self, place="#a"):
        self.wire.allowance = 10**6
        await self.running.settled()
        await until(lambda: not self.running.bot.outbox.busy)
        said = [plain_text(p.spans) for p in self.wire.parcels if place in (p.room, p.account)]
        self.wire.parcels.clear()
        return said


@pytest.fixture
async def game(tmp_path, url):
    await (game := Game(tmp_path, url)).start()
    await game.queue("!campaign new Lodge dead-of-night", "!scene start", *["!roll 1d1"] * 5)
    await game.release()
    game.wire.allowance = 0
    yield game
    await game.running.abort()


async def unreachable(parcel):
    raise Unreachable


def totals(said):
    return [int(n) for n in re.findall(r"^gm.* = (\d{3,})", "\n".join(said), re.MULTILINE)]


async def test_answers_pass_listings_and_both_keep_their_own_order(game):
    await game.queue("!log 3", "!roll 1d1+100", "!help gm", "!roll 1d1+200", "!log 4")
    lines = "\n".join(await game.release()).split("\n")
    assert totals(lines[:2]) == totals(lines) == [101, 201]
    assert [line[0] == "#" for line in lines[2:6] + lines[-5:]] == [1, 1, 1, 0, 0, 1, 1, 1, 1]


async def test_with_no_wait_nothing_is_passed(game):
    await game.release()
    await game.queue("!help gm\n!roll 1d1+100")
    assert totals((await game.release())[1:]) == [101]


async def test_a_card_goes_first_and_ends_recitals_but_no_result_is_lost(game):
    await game.queue("!handout new Letter\nBlood\nmore blood\nyet more", room=None)
    await game.release()
    game.wire.allowance = 0
    await game.queue("!log", "!roll 1d1+100", "!handout show Letter", "!help gm", "!roll 1d1+200")
    await game.queue("!x", "!log 3")
    card, *rest, asked_after = await game.release()
    assert card.startswith("X-card.")
    assert totals(rest) == [101, 201]
    assert "lood" not in "".join(rest)
    assert [text.count(CUT) for text in rest if "= " not in text] == [1, 1]
    assert any("Letter" in text for text in rest)
    assert len(asked_after.split("\n")) == 3


async def test_a_card_cuts_a_listing_that_was_still_being_worked_out(game):
    await game.queue("!log\n!x")
    card, notice = await game.release()
    assert (card[:7], notice) == ("X-card.", CUT)


async def test_a_card_is_never_followed_by_word_that_the_game_goes_on(game):
    await game.queue("!x")
    await game.release()
    game.wire.allowance = 0
    await game.queue("!log", "!resume", "!x")
    assert [text[:7] for text in await game.release()] == ["The gam", "X-card.", CUT[:7]]


async def test_a_card_is_still_first_after_a_restart(game):
    await game.queue("!roll 1d1+100", "!log", "!x")
    await game.running.abort()
    await game.start()
    card, roll, notice = await game.release()
    assert (card[:7], totals([roll]), notice) == ("X-card.", [101], CUT)


async def test_a_gm_who_is_in_none_of_the_rooms_is_told_ahead_of_their_listing(game):
    await game.release()
    await game.queue("!campaign new Attic dead-of-night", *["!roll d6"] * 3, room="#b", who="far")
    await game.release()
    game.wire.allowance = 0
    await game.queue("log", room=None, who="far")
    await game.queue("!x", room="#b", who="ida")
    news, listing = await game.release("far")
    assert news.startswith("X-card in Attic.")
    assert listing.count("\n") >= 2


async def test_a_stuck_room_keeps_its_card_and_gives_up_listings_first(game):
    await game.release()
    game.wire.send, send = unreachable, game.wire.send
    await game.queue("!x", "!resume", *(f"!roll 1d1+{n}" for n in range(100, 200)), "!help gm")
    game.wire.send = send
    game.wire.host.wake(room="#a")
    said = await game.release()
    assert any(text.startswith("X-card.") for text in said[:2])
    assert not any("Running an evening" in text for text in said)


async def test_a_card_cuts_long_relayed_talk_in_a_linked_room(game):
    await game.release()
    await game.queue("!link")
    code = re.search(r"\w{4}-\w{4}-\w{4}", (await game.release("gm"))[0])[0]
    await game.queue(f"!link {code}", "!relay on", room="#b")
    await game.release()
    game.wire.allowance = 0
    await game.queue("Blood\nmore blood\nyet more", "And more\nand more\nand more", room="#b")
    await game.queue("x", room=None, who="ida")
    card, *rest = await game.release()
    assert card.startswith("X-card.")
    assert rest and "more" not in "".join(rest)


async def test_one_persons_flood_of_cards_loses_its_hold_on_other_rooms(game):
    await game.queue(*["!x"] * 12)
    game.wire.allowance = 12
    await game.running.settled()
    assert [parcel.urgency for parcel in game.wire.parcels] == ["card"] * 10 + ["answer"] * 2


@pytest.mark.parametrize("seed", range(2))
async def test_whatever_is_passed_every_roll_arrives_once_and_in_order(game, seed):
    chance, rolled = random.Random(seed), []
    for number in range(100, 160):
        command = chance.choice(["roll"] * 5 + ["!log", "!help gm", "!x\n!resume"])
        if command == "roll":
            rolled.append(number + 1)
            command = f"!roll 1d1+{number}"
        await game.wire.say(command)
        game.wire.allowance = int(chance.random() < 0.3)
        await asyncio.sleep(chance.choice([0, 0.01]))
    await game.queue("!gm")
    assert totals(await game.release()) == rolled
