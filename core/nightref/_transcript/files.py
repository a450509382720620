"""The files that a transcript attaches."""

import mimetypes
from pathlib import Path

from nightref._transcript.lines import TranscriptError
from nightref.adapter import MAX_UPLOAD_BYTES, File


def attachment(name: str, folder: Path | None) -> File:
    """A file as a network would pass it on. With no folder, the transcript may read none."""
    if folder is None:
        raise TranscriptError("A ruleset's examples cannot attach files.")
    if not name:
        raise TranscriptError("@file takes a path, as in: @file ferry.toml")
    try:
        path = folder / Path(name).expanduser()
        with path.open("rb") as file:
            content = file.read(MAX_UPLOAD_BYTES + 1)
    except OSError as error:
        raise TranscriptError(f"@file cannot read {name}: {error.strerror}.") from None
    except (ValueError, RuntimeError):
        raise TranscriptError(f"@file cannot read {name}: that is no path.") from None
    return File(path.name, content, mimetypes.guess_type(name)[0] or "application/octet-stream")
