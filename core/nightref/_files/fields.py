"""Kinds of value in the configuration that depend on where the file is."""

import os
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, SecretStr, ValidationInfo

from nightref._files.text import FileError, read_text

_MAX_SECRET_BYTES = 64 * 1024


def _beside_the_file(path: Path, info: ValidationInfo) -> Path:
    folder: Path = (info.context or {}).get("folder", Path())
    return folder / path.expanduser()


def _fetch_secret(value: object, info: ValidationInfo) -> object:
    match value:
        case str() | SecretStr():
            return value
        case {"env": str(name), **others} if not others:
            if name not in os.environ:
                raise ValueError(f"the environment variable {name} is not set")
            return os.environ[name]
        case {"file": str(name), **others} if not others:
            try:
                path = _beside_the_file(Path(name), info)
                return read_text(path, _MAX_SECRET_BYTES, ours=True).strip("\n")
            except FileError as error:
                raise ValueError(str(error)) from None
    raise ValueError('write it as "text", { file = "PATH" } or { env = "NAME" }')


ConfigPath = Annotated[Path, AfterValidator(_beside_the_file)]
"""A path, relative to the configuration file."""

Secret = Annotated[SecretStr, BeforeValidator(_fetch_secret)]
"""A password or token: text, `{ file = "PATH" }` or `{ env = "NAME" }`. It never prints."""
