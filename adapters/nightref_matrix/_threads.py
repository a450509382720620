"""`Message.thread`: where a question was asked, so that the answer goes to the same place."""


def place(room: str, root: str) -> str:
    return f"{room} {root}"


def room_and_root(thread: str | None) -> tuple[str, str]:
    room, _, root = (thread or "").partition(" ")
    return room, root
