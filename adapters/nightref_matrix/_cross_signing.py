"""The bot signs its own device. Strict clients neither read nor write to an unsigned one."""

import json

from Crypto.Signature import eddsa

from nightref_matrix._client import Client, RequestError, path
from nightref_matrix._json import Json, dict_at, text_at, unpadded_base64


class Unsigned(Exception):
    """The server will not have the device signed."""

    def __init__(self, why: str, approve_at: str = "") -> None:
        super().__init__(why)
        self.approve_at = approve_at
        """A page on which the account's owner can allow it."""


class _SigningKey:
    def __init__(self, user: str, usage: str, seed: str) -> None:
        self._user = user
        self._key = eddsa.import_private_key(bytes.fromhex(seed))
        public = unpadded_base64(self._key.public_key().export_key(format="raw"))
        self.id = f"ed25519:{public}"
        self.description = {"user_id": user, "usage": [usage], "keys": {self.id: public}}

    def signed(self, thing: Json) -> Json:
        bare = {key: value for key, value in thing.items() if key not in ("signatures", "unsigned")}
        canonical = json.dumps(bare, ensure_ascii=False, separators=(",", ":"), sort_keys=True)
        signature = eddsa.new(self._key, "rfc8032").sign(canonical.encode())
        return {**bare, "signatures": {self._user: {self.id: unpadded_base64(signature)}}}


async def published_keys(client: Client) -> Json:
    return await client.request("POST", path("keys", "query"), {"device_keys": {client.user: []}})


def is_signed(published: Json, client: Client) -> bool:
    """Whether the account's present identity vouches for the device."""
    user = client.user
    master = dict_at(published, "master_keys", user)
    signer = dict_at(published, "self_signing_keys", user)
    device = dict_at(published, "device_keys", user, client.device)
    return all(
        dict_at(by, "keys").keys() & dict_at(signed, "signatures", user).keys()
        for by, signed in ((master, signer), (signer, device))
    )


def has_other_identity(published: Json, user: str, seeds: dict[str, str]) -> bool:
    keys = dict_at(published, "master_keys", user, "keys")
    return bool(keys) and _SigningKey(user, "master", seeds["master"]).id not in keys


async def cross_sign(client: Client, seeds: dict[str, str], password: str) -> None:
    """Publish whichever of the account's identity and the device's signature is missing."""
    user, published = client.user, await published_keys(client)
    if is_signed(published, client):
        return
    keys = {usage: _SigningKey(user, usage, seed) for usage, seed in seeds.items()}
    master, signer = keys["master"], keys["self_signing"]
    device = dict_at(published, "device_keys", user, client.device)
    try:
        if signer.id not in dict_at(published, "self_signing_keys", user, "keys") or (
            has_other_identity(published, user, seeds)
        ):
            identity = {f"{use}_key": master.signed(key.description) for use, key in keys.items()}
            await _publish(client, identity, password)
        signatures = {user: {client.device: signer.signed(device)}}
        answer = await client.request("POST", path("keys", "signatures", "upload"), signatures)
    except RequestError as error:
        if error.logged_out or not (error.final or error.status == 401):
            raise
        raise Unsigned(
            f"The server refused ({error}). Replacing an account's earlier signing identity takes "
            "its `password`."
        ) from None
    if answer.get("failures"):
        raise Unsigned("The server refused the signature.")


async def _publish(client: Client, identity: Json, password: str) -> None:
    endpoint = path("keys", "device_signing", "upload")
    try:
        await client.request("POST", endpoint, identity)
    except RequestError as challenge:
        for stage in ("m.oauth", "org.matrix.cross_signing_reset"):
            if url := text_at(challenge.body, "params", stage, "url"):
                why = f"The account has another signing identity. Approve its replacement at {url}"
                raise Unsigned(why, url) from None
        if not (password and "flows" in challenge.body):
            raise
        proof = {
            "type": "m.login.password",
            "identifier": {"type": "m.id.user", "user": client.user},
            "password": password,
            "session": text_at(challenge.body, "session"),
        }
        await client.request("POST", endpoint, {**identity, "auth": proof})
