"""What the bot keeps of its login: one private folder for each account."""

import os
import re
import secrets
from pathlib import Path

from pydantic import Field, ValidationError

from nightref.adapter import Model, SetupError


def _secret() -> str:
    return secrets.token_hex(32)


class Secrets(Model):
    token: str = Field(default="", repr=False)
    """From the bot's own login. A token in the configuration is never copied here."""
    device: str = ""
    pickle_key: str = Field(default_factory=_secret, repr=False)
    signing_seeds: dict[str, str] = Field(
        default_factory=lambda: {
            use: _secret() for use in ("master", "self_signing", "user_signing")
        },
        repr=False,
    )


class AccountSecrets:
    """The secrets and key stores of one account. Nothing is written before `save`."""

    def __init__(self, parent: Path, user: str) -> None:
        self.folder = parent / _file_name(user[1:])
        self._file = self.folder / "session.json"
        try:
            self.secrets = Secrets.model_validate_json(self._file.read_bytes())
        except FileNotFoundError:
            self.secrets = Secrets()
        except OSError as error:
            raise SetupError(f"Cannot read {self._file}: {error.strerror}.") from None
        except ValidationError:
            raise SetupError(
                f"{self._file} is damaged. Restore it, or move it away to log in as a new device."
            ) from None

    @property
    def is_new(self) -> bool:
        return not self._file.exists()

    def key_store(self, device: str) -> Path:
        return self.folder / f"keys-{_file_name(device)}.db"

    def save(self) -> None:
        draft = self._file.with_suffix(".new")
        try:
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            self.folder.chmod(0o700)
            draft.touch(mode=0o600)
            with draft.open("w") as file:
                file.write(self.secrets.model_dump_json())
                file.flush()
                os.fsync(file.fileno())
            draft.replace(self._file)
        except OSError as error:
            raise SetupError(f"Cannot write {self._file}: {error.strerror}.") from None


def _file_name(text: str) -> str:
    return re.sub(r"[^A-Za-z0-9.-]", "_", text)
