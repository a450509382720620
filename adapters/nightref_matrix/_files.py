"""Attachments, both ways."""

import re

from nio import EncryptionError
from nio.crypto import decrypt_attachment, encrypt_attachment

from nightref.adapter import MAX_UPLOAD_BYTES, File
from nightref_matrix._client import Client
from nightref_matrix._ids import SERVER_NAME
from nightref_matrix._json import Json, dict_at, text_at

_MXC = re.compile(rf"mxc://(?!\.)({SERVER_NAME})/([A-Za-z0-9_-]+)")


async def download(client: Client, content: Json) -> File | None:
    """The file of an `m.file` message, cut one byte past the limit. None if it cannot be had."""
    sealed = dict_at(content, "file")
    if not (address := _MXC.fullmatch(text_at(sealed or content, "url"))):
        return None
    server, media = address.groups()
    data = await client.if_available(lambda: client.download(server, media, MAX_UPLOAD_BYTES + 1))
    if data is None:
        return None
    # A cut file cannot be decrypted, but it is refused for its size alone.
    if sealed and len(data) <= MAX_UPLOAD_BYTES:
        key, digest = text_at(sealed, "key", "k"), text_at(sealed, "hashes", "sha256")
        try:
            data = decrypt_attachment(data, key, digest, text_at(sealed, "iv"))
        except (EncryptionError, ValueError):
            return None
    name = text_at(content, "filename") or text_at(content, "body") or "file"
    return File(name, data, text_at(content, "info", "mimetype") or "application/octet-stream")


async def upload(client: Client, file: File, *, encrypted: bool) -> Json:
    """Store a file, and give the fields of a message that holds it."""
    fields: Json = {
        "msgtype": "m.file",
        "filename": file.name,
        "info": {"mimetype": file.media_type, "size": len(file.content)},
    }
    if not encrypted:
        return {**fields, "url": await client.upload(file.content, file.media_type)}
    data, key = encrypt_attachment(file.content)
    return {**fields, "file": {**key, "url": await client.upload(data, "application/octet-stream")}}
