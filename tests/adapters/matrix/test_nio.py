"""What the adapter assumes of nio beyond its public API. A failure here names what has changed."""

import ast
import inspect
import re
from pathlib import Path

import pytest
from nio.crypto import Olm, OutboundGroupSession
from nio.store import SqliteStore

import nightref_matrix

PACKAGE = Path(nightref_matrix.__file__).parent


def takes(method, *names):
    return list(inspect.signature(method).parameters) == list(names)


def has_columns(table, *names):
    return lambda olm: set(names) <= {c.name for c in olm.store.database.get_columns(table)}


ASSUMED = {
    "Olm._handle_olm_event": lambda olm: (
        takes(olm._handle_olm_event, "sender", "sender_key", "payload")
        and "return self._handle_olm_event(" in inspect.getsource(Olm.decrypt)
    ),
    "Olm.wedged_devices": lambda olm: olm.wedged_devices == [],
    "OlmAccount._account": lambda olm: (
        olm.account._account.generate_fallback_key(),
        olm.account._account.generate_one_time_keys(2),
        (len(olm.account._account.fallback_key), len(olm.account._account.one_time_keys)) == (1, 2),
    )[-1],
    "DeviceStore._entries": lambda olm: olm.device_store["a"] is olm.device_store._entries["a"],
    "SessionStore._entries": lambda olm: olm.session_store["a"] is olm.session_store._entries["a"],
    "GroupSessionStore._entries": lambda olm: (
        olm.inbound_group_store["a"] is olm.inbound_group_store._entries["a"]
    ),
    "OutboundGroupSession.max_age, max_messages, shared, message_count": lambda _: (
        {"max_age", "max_messages", "shared", "message_count"} <= set(vars(OutboundGroupSession()))
    ),
    "table accounts": has_columns("accounts", "account"),
    "table olmsessions": has_columns("olmsessions", "session_id"),
    "table megolminboundsessions": has_columns("megolminboundsessions", "session_id"),
    "table devicekeys": has_columns("devicekeys", "id", "user_id", "device_id"),
    "table keys": has_columns("keys", "device_id"),
    "table devicetruststate": has_columns("devicetruststate", "device_id"),
}


@pytest.mark.parametrize("member", ASSUMED)
def test_nio_still_has(member, tmp_path):
    store = SqliteStore("@a:example.org", "A", tmp_path, "key", "keys.db")
    try:
        assert ASSUMED[member](Olm("@a:example.org", "A", store)), f"nio has changed {member}"
    finally:
        store.database.close()


def test_one_module_knows_nio_and_each_private_member_that_it_uses_is_checked():
    importers, private = set(), set()
    for file in PACKAGE.glob("*.py"):
        for node in ast.walk(ast.parse(file.read_text())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                source = getattr(node, "module", node.names[0].name)
                if source.partition(".")[0] in ("nio", "vodozemac"):
                    importers.add(file.name)
            elif isinstance(node, ast.Attribute) and re.fullmatch(r"_[a-z]\w*", node.attr):
                private |= {(file.name, node.attr)} if ast.unparse(node.value) != "self" else set()
    assert importers == {"_nio.py"}
    private = {each for each in private if each[1] != "_replace"}  # a named tuple's public method
    assert private <= {("_nio.py", member.rpartition(".")[2]) for member in ASSUMED}
