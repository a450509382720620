"""Reading a campaign that was saved in format 1. Like the format itself, this never changes.

Format 1 held a game as one document. Its shipped rulesets kept clocks, the turn order, revealed
facts and the latest checks in their own state, which are now the core's to keep.
"""

from zlib import crc32

from pydantic_core import to_json

from nightref._state import patch
from nightref._state.patch import Json, copied
from nightref._state.positions import STEP

Revision = tuple[int, int, Json]

_FILE_GAME_STATE = {"attempts", "clocks", "order", "turn", "round", "posts"}


def upgrade(desk: Json, game: Json, revisions: list[Revision]) -> tuple[Json, list[Revision]]:
    """A campaign's parts, and its undo history."""
    reminders = {n: {"number": int(n), **reminder} for n, reminder in desk["reminders"].items()}
    parts = {"lasting/arrangements": desk | {"reminders": reminders}} | _parts(game)
    ordered = sorted(revisions, key=lambda revision: revision[0])
    undo = [revision for revision in reversed(ordered) if revision[0] > 0]
    redo = [revision for revision in ordered if revision[0] < 0]
    return parts, _upgrade_stack(game, undo) + _upgrade_stack(game, redo)


def _upgrade_stack(game: Json, stack: list[Revision]) -> list[Revision]:
    """Go through each state that the stack leads to, and take the differences anew."""
    game, parts, upgraded = copied(game), _parts(game), []
    for place, depth, body in stack:
        try:
            patch.apply(game, copied(body["patch"]))
        except (KeyError, TypeError):
            if place > 0:
                raise
            break  # A timer has since removed what this would redo.
        reached = _parts(game)
        body = body | {"patch": patch.difference(parts, reached)}
        body["entries"] = [number * STEP for number in body["entries"]]
        body |= {key: body[key] * STEP for key in ("fired", "undone_at") if key in body}
        upgraded.append((place, depth, body))
        parts = reached
    return upgraded


def _parts(game: Json) -> Json:
    game = copied(game)
    characters, scene = game["characters"], game["scene"] or {"title": None, "started": 0}
    parts = {
        "rules": {
            "ruleset": game["ruleset"],
            "source": game["source"],
            "versions": {"game": game["version"]},
        },
        "room": game["room"],
        "cast": {"count": len(characters), "playing": game["playing"], "present": game["present"]},
        "scene": {"number": game["scenes"], **scene},
        "tracks": {"tracks": game["tracks"]},
        "timers": {"due": {f"game/{name}": due for name, due in game["timers"].items()}},
        "game/state": game["state"],
        "game/settings": game["settings"],
        "core.requests/state": {"waiting": [r | {"number": _number(r)} for r in game["requests"]]},
    }
    for id, record in characters.items():
        parts[f"game/sheet/{id}"] = record.pop("sheet")
        told: Json = {key: record[key] for key in ("name", "out", "retired")} | {"facts": {}}
        is_told = record.pop("known") and record["kind"] != "player"
        record["told"] = told if is_told else None
        parts[f"character/{id}"] = record
    parts |= {f"core.calls/call/{id}": call for id, call in game["calls"].items()}
    _move_to_the_core(game, parts)
    return parts


def _move_to_the_core(game: Json, parts: Json) -> None:
    state, latest = game["state"], {}
    if game["source"] is not None and state.keys() == _FILE_GAME_STATE:
        latest = state.pop("attempts")
        parts["core.clocks/state"] = {"clocks": state.pop("clocks")}
        parts["core.order/state"] = {key: state.pop(key) for key in ("order", "turn", "round")}
    elif game["source"] is None and game["ruleset"] == "horrors":
        latest = state.pop("failures")
        for id, record in game["characters"].items():
            if facts := parts[f"game/sheet/{id}"].pop("revealed"):
                record["told"]["facts"] = facts
    elif game["source"] is None and game["ruleset"] == "dead-of-night":
        checks = sorted(state["checks"].items(), key=lambda item: int(item[0]))
        for number, check in checks:
            check["number"] = int(number)
            latest[check["roller"]] = check
        state["checks"] = {n: check for n, check in checks if latest[check["roller"]] is not check}
    parts |= {f"game/check/{id}": check for id, check in latest.items()}


def _number(request: Json) -> int:
    """The same in every state that holds the request, and far above any new one's."""
    return 10**10 + crc32(to_json(sorted(request.items())))
