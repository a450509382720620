"""The bot's own name and avatar, for an account that has none."""

from functools import partial
from importlib.resources import files

from nightref.adapter import Host
from nightref_matrix._client import Client, RequestError, log, path
from nightref_matrix._ids import localpart
from nightref_matrix._json import text_at
from nightref_matrix._pace import SendingPace

NAME = "Nightref"


async def fill_in_profile(client: Client, host: Host, pace: SendingPace) -> None:
    """Set the name and avatar only once, so that the owner's later changes stand."""
    key = f"profile {client.user}"
    if host.recall(key):
        return
    try:
        done = await _fill_in(client, pace)
    except RequestError as error:
        log.info("Could not give %s a name and an avatar: %s.", client.user, error)
        done = error.final
    if done:
        host.remember(key, "done")


async def _fill_in(client: Client, pace: SendingPace) -> bool:
    profile = await client.get_or_empty(path("profile", client.user), patient=False)
    missing = {}
    # Synapse names a new account after its id.
    if text_at(profile, "displayname") in ("", localpart(client.user)):
        missing["displayname"] = NAME
    if not text_at(profile, "avatar_url"):
        avatar = files("nightref_matrix").joinpath("avatar.png").read_bytes()
        missing["avatar_url"] = await client.upload(avatar, "image/png")
    for field, value in missing.items():
        endpoint = path("profile", client.user, field)
        # Each change counts against the server's limit on messages.
        put = partial(client.request, "PUT", endpoint, {field: value}, patient=False)
        if not await pace.passes(put):
            return False
    return True
