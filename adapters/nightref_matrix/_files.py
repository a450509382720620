"""Attachments, both ways."""

import asyncio
import re
from dataclasses import replace

from nightref.adapter import File, Upload
from nightref_matrix import _limits
from nightref_matrix._client import Client
from nightref_matrix._downloads import Fetcher
from nightref_matrix._ids import SERVER_NAME
from nightref_matrix._json import Json, dict_at, text_at
from nightref_matrix._nio import EncryptionError, decrypt_attachment, encrypt_attachment

_PICTURES = (".png", ".jpg", ".jpeg", ".webp", ".gif")
_MXC = re.compile(rf"mxc://(?!\.)({SERVER_NAME})/([A-Za-z0-9_-]+)")


def is_picture(content: Json) -> bool:
    """Judged by the label. A client may send a picture as a file, to keep it from being shrunk."""
    file = unfetched(content)
    labelled = file.media_type.startswith("image/") or file.name.lower().endswith(_PICTURES)
    return content.get("msgtype") == "m.image" or (content.get("msgtype") == "m.file" and labelled)


def suits(content: Json, wanted: Upload) -> bool:
    return is_picture(content) if wanted.picture else content.get("msgtype") == "m.file"


def unfetched(content: Json) -> File:
    name = text_at(content, "filename") or text_at(content, "body") or "file"
    usual = "image/*" if content.get("msgtype") == "m.image" else "application/octet-stream"
    media_type, most = text_at(content, "info", "mimetype") or usual, _limits.NAME_CHARACTERS
    return File(name[:most], b"", media_type[:most], fetched=False)


async def download(downloads: Fetcher, user: str, content: Json, limit: int) -> File:
    """The file of an upload, cut one byte past the limit, or else marked as not fetched."""
    file, encrypted = unfetched(content), dict_at(content, "file")
    if not (address := _MXC.fullmatch(text_at(encrypted or content, "url"))):
        return file
    server, media = address.groups()
    data = await downloads.fetch(user, server, media, limit + 1)
    if data is None:
        return file
    # A cut file cannot be decrypted, but it is refused for its size alone.
    if encrypted and len(data) <= limit:
        key, digest = text_at(encrypted, "key", "k"), text_at(encrypted, "hashes", "sha256")
        iv = text_at(encrypted, "iv")
        try:
            data = await asyncio.to_thread(decrypt_attachment, data, key, digest, iv)
        except (EncryptionError, ValueError):
            return file
    return replace(file, content=data, fetched=True)


async def upload(client: Client, file: File, *, encrypted: bool) -> Json:
    """Store a file, and give the fields of a message that holds it."""
    fields: Json = {
        "msgtype": "m.file",
        "filename": file.name,
        "info": {"mimetype": file.media_type, "size": len(file.content)},
    }
    if file.dimensions:
        fields["msgtype"] = "m.image"
        fields["info"]["w"], fields["info"]["h"] = file.dimensions
    if not encrypted:
        return {**fields, "url": await client.upload(file.content, file.media_type)}
    data, key = await asyncio.to_thread(encrypt_attachment, file.content)
    return {**fields, "file": {**key, "url": await client.upload(data, "application/octet-stream")}}
