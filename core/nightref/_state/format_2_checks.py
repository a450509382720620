"""Format 2's records of what a check changed, as the events that format 3 keeps.

The core kept a net outcome for `!void`. Dead of Night and the file games kept their own, to reroll.
"""

from pydantic_core import from_json

from nightref._state.patch import Json

_OUTCOMES = "core.outcomes/of/"
_BY_A_STEP = "*"


def checks_as_events(parts: Json) -> None:
    outcomes = {key: part for key, part in parts.items() if key.startswith(_OUTCOMES)}
    for key, outcome in outcomes.items():
        parts[key] = {"title": outcome.get("title", ""), "events": _of_outcome(outcome)}
        _begin_trails(parts, parts[key]["events"])
    rules, prefix = parts.get("rules", {}), "game/check/"
    latest = {key[len(prefix) :]: part for key, part in parts.items() if key.startswith(prefix)}
    if rules.get("source") is not None:
        for id, attempt in latest.items():
            if "aftermath" in attempt:
                outcome = outcomes.get(_OUTCOMES + id, {})
                events = _of_aftermath(parts, attempt.pop("aftermath"), outcome)
                attempt["consequences"] = {"events": events}
        _move_felled_by(parts)
    elif rules.get("ruleset") == "dead-of-night":
        for record in (*latest.values(), *parts.get("game/state", {}).get("checks", {}).values()):
            events = [_moved(change) for change in record.pop("changes", [])]
            events += [_fall(id, False) for id in [record.pop("felled", None)] if id is not None]
            unpaid = [
                {"track": "SP", "owner": id, "amount": 1} for id in record.pop("overpaid", [])
            ]
            record["consequences"] = {"events": events, "owed": [*map(_moved, unpaid)]}


def _of_outcome(outcome: Json) -> list[Json]:
    events = [_moved(move) for move in outcome.get("moves", [])]
    events += [_ticked(*each) for each in outcome.get("ticks", {}).items()]
    events += [{"kind": "condition", **each} for each in outcome.get("conditions", [])]
    events += [{"kind": "item", **each} for each in outcome.get("items", [])]
    events += [_fall(*each) for each in outcome.get("was_out", {}).items()]
    for id, call in outcome.get("calls", {}).items():
        events.append({"kind": "call", "character": int(id), "call": call})
    events += [_edited(edit) for edit in outcome.get("edits", [])]
    if unkept := outcome.get("unkept"):
        events.append({"kind": "part", "part": "", "unkept": unkept})
    return events


def _of_aftermath(parts: Json, aftermath: Json, outcome: Json) -> list[Json]:
    """Where the outcome has the same change, its event serves, so that a reroll crosses it off."""
    events = [_moved(change) for change in aftermath.get("changes", []) if change["amount"]]
    events += [_ticked(name, by) for name, by in aftermath.get("ticks", []) if by]
    known = {(e["kind"], e.get("owner"), e.get("name")): e for e in _of_outcome(outcome)}
    earliest: dict[tuple[str, int, str], Json] = {}
    for id, name, level in aftermath.get("conditions", []):
        before = {"number": level if level > 1 else None} if level else None
        earliest.setdefault(("condition", id, name), {"before": before})
    for id, name, number in aftermath.get("items", []):
        has = name in parts.get(f"core.items/carried/{id}", {}).get("names", [])
        item = {"had": number is not None, "has": has, "number": number}
        earliest.setdefault(("item", id, name), item)
    for (kind, id, name), fields in earliest.items():
        events.append(
            known.get((kind, id, name), {"kind": kind, "owner": id, "name": name} | fields)
        )
    for id, by in aftermath.get("felled_by", {}).items():
        events.append(_fall(id, bool(by)) | {"earlier": [0, by.strip(_BY_A_STEP), 0]})
    return events


def _moved(change: Json) -> Json:
    event = {"kind": "track", "name": change["track"], "owner": change["owner"]}
    return event | {"amounts": {"0": change["amount"]}, "told": change.get("told", True)}


def _ticked(name: str, by: int) -> Json:
    return {"kind": "clock", "name": name, "amounts": {"0": by}}


def _fall(id: int | str, was_out: bool) -> Json:
    return {"kind": "fall", "character": int(id), "was_out": was_out}


def _edited(edit: Json) -> Json:
    part, path, before, after = edit["part"], edit["path"], edit["before"], edit["after"]
    if part == "timers":
        due = [None if text is None else float(text) for text in (before, after)]
        return {"kind": "timer", "name": path[-1], "before": due[0], "after": due[1]}
    if part == "core.decks/state" and path[-1] == "drawn":
        old, new = set(from_json(before)), set(from_json(after))
        return {"kind": "deck", "name": path[1], "drawn": [*new - old], "returned": [*old - new]}
    return {"kind": "part", "part": part, "edits": [[path, before, after]]}


def _trail(parts: Json, owner: int | str | None) -> Json:
    key = f"core.trails/of/{owner}" if owner else "core.trails/state"
    trail: Json = parts.setdefault(key, {})
    return trail


def _begin_trails(parts: Json, events: list[Json]) -> None:
    """An empty move has the core note those that follow it, even if they meet a limit."""
    _trail(parts, None)["begun"] = True
    for event in events:
        if event["kind"] == "track":
            trail = _trail(parts, event["owner"])
            trail["count"] = trail.get("count", 0) + 1
            trail.setdefault("moves", {})[str(trail["count"])] = [event["name"], 0, 0, 0, False]


def _move_felled_by(parts: Json) -> None:
    for key, part in list(parts.items()):
        if key.startswith("game/sheet/") and part.keys() >= {"felled_by", "starts"}:
            id, by = key.rpartition("/")[2], part.pop("felled_by")
            if by not in ("", _BY_A_STEP) and parts.get(f"character/{id}", {}).get("out"):
                _trail(parts, id)["felled_by"] = by
        elif isinstance(original := part.get("original"), dict) and key.startswith("core."):
            original.get("extras", {}).pop("felled_by", None)
