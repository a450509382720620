"""Players' commands that wait for the GM."""

from nightref._campaign.game import Request
from nightref._commands.registry import core
from nightref._engine.turn import Turn
from nightref._errors import Refusal
from nightref._rules.speech import Code, Mention, joined
from nightref._rules.table import AwaitsApproval
from nightref._typed.signature import Text
from nightref._typed.words import fold, is_number, matches, sentence, shorten

MAX_REQUESTS = 10


def request(t: Turn, asked: Turn, waiting: AwaitsApproval) -> None:
    """Keep the command that `asked` was running, and tell the GMs."""
    assert asked.command
    t.command, t.text = asked.command, asked.text
    t._actor = asked._actor and t.character_by_id(asked._actor.id)
    new = Request(
        player=t.player.id,
        character=t._actor and t._actor.id,
        command=asked.command.name,
        text=asked.text,
        summary=sentence(waiting.summary),
        this_scene=waiting.this_scene,
    )
    theirs = [r for r in t._game.requests if r.player == new.player]
    if any((r.character, r.summary) == (new.character, new.summary) for r in theirs):
        raise Refusal("That is waiting for the GM already.")
    if len(theirs) >= MAX_REQUESTS:
        raise Refusal(f"You have {MAX_REQUESTS} requests waiting, which is the limit.")
    t._game.requests.append(new)
    t.say(asker(t, new), new.summary, joined(map(Mention, t._campaign.roster.gms())), ":")
    t.say(Code("!approve"), "or", Code("!deny"))


@core.command(gm=True)
def approve(t: Turn, name: Text = "") -> None:
    """Grant the latest request, someone's oldest, or all. Example: !approve Ida"""
    requests = _chosen(t, name)
    if not requests:
        raise Refusal(f"Nothing {'of theirs ' if name else ''}is waiting for approval.")
    for waiting in requests:
        t._game.requests.remove(waiting)
        t.say("Approved for", asker(t, waiting), ".")
        character = None if waiting.character is None else t.character_by_id(waiting.character)
        try:
            with t.acting_for(t.player_by_id(waiting.player), character):
                t.run(waiting.text)
        except Refusal as refusal:
            raise Refusal(
                f"That no longer works: {sentence(str(refusal))} Drop it with !deny"
            ) from None
    _mention_the_rest(t)


@core.command(gm=True)
def deny(t: Turn, name: Text = "") -> None:
    """Refuse the latest request, someone's oldest, or all. Example: !deny Ida"""
    requests = _chosen(t, name)
    for waiting in requests:
        t._game.requests.remove(waiting)
        t.say("Denied:", asker(t, waiting), shorten(waiting.summary, 120))
    if not requests:
        named = t.find(name) if name and fold(name) != "all" else None
        if not t._hook("deny", named):
            raise Refusal("There is nothing to deny.")
    _mention_the_rest(t)


def asker(t: Turn, waiting: Request) -> object:
    if waiting.character is None:
        return t.player_by_id(waiting.player)
    return t.character_by_id(waiting.character)


def _chosen(t: Turn, name: str) -> list[Request]:
    requests = t._game.requests
    if not name:
        return requests[-1:]
    if fold(name) == "all":
        return list(requests)
    if is_number(name):
        raise Refusal("Give a name, or all, or nothing for the latest request.")
    t.names_people = True
    names = [{str(asker(t, r)), t.player_by_id(r.player).name} for r in requests]
    found = set(matches(name, sorted({name for pair in names for name in pair})))
    theirs = [r for r, pair in zip(requests, names, strict=True) if pair & found]
    if len({r.player for r in theirs}) > 1:
        raise Refusal(f'"{shorten(name)}" could be several people. Type more of it.')
    return theirs[:1]


def _mention_the_rest(t: Turn) -> None:
    if askers := dict.fromkeys(asker(t, waiting) for waiting in t._game.requests):
        t.say("Still waiting:", joined(askers), ".")
