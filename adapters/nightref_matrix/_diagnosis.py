"""What is wrong with an account that can log in, for `nightref doctor` and for the log."""

from nightref_matrix._client import Client, RequestError, path
from nightref_matrix._config import MatrixConfig
from nightref_matrix._cross_signing import has_other_identity, is_signed
from nightref_matrix._ids import server_of
from nightref_matrix._json import Json, list_at, text_at

# Anyone can sign up there through another site, which no endpoint shows.
_PUBLIC_SERVERS = ("matrix.org",)
_PROBE_SECONDS = 10


async def open_invitations(client: Client, config: MatrixConfig, section: str) -> str:
    """A warning if the default `invites_from` admits the public, otherwise ""."""
    server = server_of(client.user)
    if config.invites_from is not None:
        return ""
    if not (server in _PUBLIC_SERVERS or await _anyone_can_register(client)):
        return ""
    return (
        f"Anyone can register on {server}, and by default everyone there may invite the bot. Set "
        f'`invites_from` in {section} to your GMs\' ids, or to ["*:{server}"] if you mean that.'
    )


async def unsigned_device(
    client: Client, published: Json, seeds: dict[str, str], *, started: bool, password: bool
) -> str:
    """Why the bot's device is not cross-signed or, before it has `started`, will not be."""
    if started and is_signed(published, client):
        return ""
    remedy = "Restart the bot, and read its log." if started else ""
    if has_other_identity(published, client.user, seeds):
        if account_page := text_at(await _auth_metadata(client), "account_management_uri"):
            remedy = (
                "The account has another signing identity. While the bot runs, approve its "
                f"replacement at {account_page}?action=org.matrix.cross_signing_reset"
            )
        elif not password:
            remedy = "Replacing the account's other signing identity takes its `password`."
    state = "is not" if started else "will not be"
    return remedy and f"Its device {state} cross-signed, so strict clients shun it. {remedy}"


def who_may_invite(config: MatrixConfig, me: str) -> str:
    if config.invites_from is None:
        return f"the operators and everyone on {server_of(me)}"
    names = ("anyone" if n == "*" else n.replace("*:", "everyone on ") for n in config.invites_from)
    return ", ".join(names) or "nobody"


async def _auth_metadata(client: Client) -> Json:
    """What the server says of its authentication service, if it has one."""
    for version in ("v1", "unstable/org.matrix.msc2965"):
        try:
            endpoint = f"/_matrix/client/{version}/auth_metadata"
            return await client.request("GET", endpoint, seconds=_PROBE_SECONDS)
        except RequestError as error:
            if not 200 <= error.status < 500:
                raise
    return {}


async def _anyone_can_register(client: Client) -> bool:
    if metadata := await _auth_metadata(client):
        return "create" in list_at(metadata, "prompt_values_supported")
    # With no name and no `auth` this makes no account. It lists what registering would take.
    stranger = Client(client.homeserver)
    try:
        await stranger.request("POST", path("register"), {}, seconds=_PROBE_SECONDS)
    except RequestError as error:
        if not 200 <= error.status < 500:
            raise
        flows = [list_at(flow, "stages") for flow in list_at(error.body, "flows")]
        return any("m.login.registration_token" not in stages for stages in flows)
    finally:
        await stranger.close()
    return False
