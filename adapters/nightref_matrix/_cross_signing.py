"""The bot signs its own device. Strict clients neither read nor write to an unsigned one."""

import base64
import json

from Crypto.Signature import eddsa

from nightref_matrix._client import Client, RequestError, log, path
from nightref_matrix._json import Json, dict_at, text_at


class _SigningKey:
    def __init__(self, user: str, usage: str, seed: str) -> None:
        self._user = user
        self._key = eddsa.import_private_key(bytes.fromhex(seed))
        public = _base64(self._key.public_key().export_key(format="raw"))
        self.id = f"ed25519:{public}"
        self.description = {"user_id": user, "usage": [usage], "keys": {self.id: public}}

    def signed(self, thing: Json) -> Json:
        bare = {key: value for key, value in thing.items() if key not in ("signatures", "unsigned")}
        canonical = json.dumps(bare, ensure_ascii=False, separators=(",", ":"), sort_keys=True)
        signature = eddsa.new(self._key, "rfc8032").sign(canonical.encode())
        return {**bare, "signatures": {self._user: {self.id: _base64(signature)}}}


async def cross_sign(client: Client, published: Json, seeds: dict[str, str], password: str) -> None:
    """Publish whichever of the account's identity and the device's signature is missing."""
    user = client.user
    keys = {usage: _SigningKey(user, usage, seed) for usage, seed in seeds.items()}
    master, signer = keys["master"], keys["self_signing"]
    device = dict_at(published, "device_keys", user, client.device)
    try:
        if master.id not in dict_at(published, "master_keys", user, "keys"):
            identity = {
                f"{usage}_key": master.signed(key.description) for usage, key in keys.items()
            }
            await _publish(client, identity, password)
        if signer.id not in dict_at(device, "signatures", user):
            signatures = {user: {client.device: signer.signed(device)}}
            answer = await client.request("POST", path("keys", "signatures", "upload"), signatures)
            if answer.get("failures"):
                log.warning("%s refused the signature of the bot's device.", client.homeserver)
    except RequestError as error:
        if error.logged_out or not (error.final or error.status == 401):
            raise
        log.warning(
            "%s cannot sign its own device (%s), so strict clients will not talk to it. "
            "Replacing an account's earlier signing keys takes its `password`.",
            user,
            error,
        )


async def _publish(client: Client, identity: Json, password: str) -> None:
    endpoint = path("keys", "device_signing", "upload")
    try:
        await client.request("POST", endpoint, identity)
    except RequestError as challenge:
        if not (password and "flows" in challenge.body):
            raise
        proof = {
            "type": "m.login.password",
            "identifier": {"type": "m.id.user", "user": client.user},
            "password": password,
            "session": text_at(challenge.body, "session"),
        }
        await client.request("POST", endpoint, {**identity, "auth": proof})


def _base64(data: bytes) -> str:
    return base64.b64encode(data).decode().rstrip("=")
