"""Links to the live page. They are sent as slow answers, which the journal never holds."""

from typing import Literal

from nightref._commands.registry import core
from nightref._engine.turn import Turn
from nightref._errors import Refusal
from nightref._rules.speech import Audience, Bold, Code
from nightref._store.pages import TABLE


@core.command
def page(t: Turn) -> None:
    """Get a link to the table's live page. A GM is also whispered their own, with the secrets.

    On IRC, that is where a GM loads and saves files: under Rules as a file, paste or upload house
    rules or a whole ruleset, or download them. For a game of your own, start a campaign of any
    ruleset and load yours before anyone makes a character.
    """
    table: list[object] = [Bold(t._campaign.name), "as it stands, live:", _address(t, TABLE)]
    if not t.is_gm:
        t.ask(Audience.ORIGIN, lambda: table)
    elif t.private:
        both = [table, "\n", _for_the_gm(t)]
        t.ask(Audience.SENDER, lambda: both)
    else:
        t.ask(Audience.ORIGIN, lambda: table)
        page_gm(t)


@core.command(gm=True)
def page_gm(t: Turn) -> None:
    """Be whispered the link to your own page: the secrets, the house rules, and rules as files."""
    whisper = _for_the_gm(t)
    t.ask(Audience.SENDER, lambda: whisper)


@core.command(gm=True)
def page_revoke(t: Turn, whose: Literal["all", "players", "gm"] = "all") -> None:
    """End the links to the page, and close it wherever it is open. Example: !page revoke gm"""
    if whose != "players":
        t.store.pages.revoke_gms(t._campaign.id)
    if whose == "gm":
        t.reply("The links to the GM's page are revoked. For a new one:", Code("!page gm"))
        return
    t.store.pages.revoke(t._campaign.id, TABLE)
    which = "Every link" if whose == "all" else "The players' link"
    t.say(which, "to the page is revoked. For a new one:", Code("!page"))


def _for_the_gm(t: Turn) -> list[object]:
    return [
        f"The GM's page for {t._campaign.name}, with its secrets.",
        Bold("Keep this link to yourself:"),
        _address(t, t.player.id),
    ]


def _address(t: Turn, player: int) -> str:
    token = t.store.pages.token(t._campaign.id, player)
    for adapter in t.world.networks.values():
        if url := adapter.page_url(token):
            return url
    raise Refusal(
        "The page is off. Whoever hosts me can add [web] to the configuration, or in the terminal"
        " use nightref play --web"
    )
