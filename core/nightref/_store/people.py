"""People, their accounts, and the codes that join them."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from nightref._store.database import Database, remembered, to_stamp
from nightref._store.erasures import Erasures
from nightref._store.query import GIVEN, fn, insert_row, peewee
from nightref._store.rooms import fits_name
from nightref._store.schema import (
    StoredAccount,
    StoredCode,
    StoredMember,
    StoredMemory,
    StoredPerson,
    StoredPlayer,
)


class AccountRow(NamedTuple):
    id: int
    network: int
    key: str
    name: str
    person: int
    blocked: bool


@dataclass(slots=True)
class PersonRow:
    id: int
    latest_account: int | None
    profile: str


_PERSONAL_CODE = StoredCode.purpose.in_(["iam", "recovery"])


def _account(network: int, key: str, *fields: object) -> Any:
    return StoredAccount.select(*fields).where(
        StoredAccount.network == network, StoredAccount.key == key
    )


def _only_talked(silent_before: int, *fields: object) -> Any:
    """The accounts of people who have nothing stored, and have long been silent."""
    other = StoredAccount.alias()
    things = (
        StoredPlayer.select().where(StoredPlayer.person == StoredPerson.id),
        other.select().where(other.person == StoredPerson.id, other.id != StoredAccount.id),
        StoredMember.select().where(
            StoredMember.account == StoredAccount.id, StoredMember.rolls != "{}"
        ),
    )
    return (
        StoredAccount.select(*fields)
        .join(StoredPerson)
        .where(
            StoredPerson.silent_since < silent_before,
            StoredPerson.profile == "{}",
            StoredAccount.blocked == 0,
        )
        .where(*(~fn.EXISTS(thing) for thing in things))
        .where(StoredPerson.id.not_in(StoredCode.select(StoredCode.subject).where(_PERSONAL_CODE)))
    )


class PeopleQueries:
    def __init__(self, database: Database, erasures: Erasures) -> None:
        self._db = database
        self._erasures = erasures

    def meet(self, network: int, key: str, name: str) -> tuple[AccountRow, PersonRow]:
        """An account and its person, both made on first sight."""
        row = self._met(network, key)
        if row is None:
            person = self._db.value(
                lambda: StoredPerson.insert(profile="{}").returning(StoredPerson.id)
            )
            id = self._db.value(
                lambda: StoredAccount.insert(
                    network=network, key=key, name=name, person=person
                ).returning(StoredAccount.id)
            )
            self.spoke_from(person, id)
            row = id, name, False, person, id, "{}", None
        id, old_name, blocked, person, latest, profile, silent_since = row
        if old_name != name:
            self._db.run(lambda: StoredAccount.update(name=name).where(StoredAccount.id == id))
        if silent_since is not None:
            self._db.run(
                lambda: StoredPerson.update(silent_since=None).where(StoredPerson.id == person)
            )
        account = AccountRow(id, network, key, name, person, blocked)
        return account, PersonRow(person, latest, profile)

    @remembered(StoredAccount, StoredPerson)
    def _met(self, network: int, key: str) -> Any:
        return self._db.one(
            lambda: (
                _account(network, key, StoredAccount.id, StoredAccount.name, StoredAccount.blocked)
                .select_extend(
                    StoredPerson.id,
                    StoredPerson.latest_account,
                    StoredPerson.profile,
                    StoredPerson.silent_since,
                )
                .join(StoredPerson)
            )
        )

    def person_with(self, network: int, key: str) -> int | None:
        person: int | None = self._db.value(lambda: _account(network, key, StoredAccount.person))
        return person

    def known_as(self, name: str) -> list[AccountRow]:
        """The accounts with this key or name, with or without NETWORK/ before it, in any case."""
        fits = fits_name(self._db, name)
        return [a for a in self.all_accounts() if fits(a.network, a.key) or fits(a.network, a.name)]

    def all_accounts(self) -> list[AccountRow]:
        return self._db.rows(AccountRow, lambda: StoredAccount.select().order_by(StoredAccount.id))

    def blocked(self) -> list[AccountRow]:
        return self._db.rows(
            AccountRow,
            lambda: (
                StoredAccount.select().where(StoredAccount.blocked == 1).order_by(StoredAccount.id)
            ),
        )

    @remembered(StoredAccount)
    def is_blocked(self, network: int, key: str) -> bool:
        return bool(self._db.value(lambda: _account(network, key, StoredAccount.blocked)))

    def set_blocked(self, account: int, blocked: bool) -> None:
        self._db.run(
            lambda: StoredAccount.update(blocked=blocked).where(StoredAccount.id == account)
        )

    def spoke_from(self, person: int, account: int) -> None:
        self._db.run(
            lambda: StoredPerson.update(latest_account=account).where(StoredPerson.id == person)
        )

    @remembered(StoredAccount, StoredPerson)
    def accounts(self, person: int) -> list[AccountRow]:
        """A person's accounts, first the one that they last spoke from."""
        return self._db.rows(
            AccountRow,
            lambda: (
                StoredAccount.select()
                .join(StoredPerson)
                .where(StoredPerson.id == person)
                .order_by(
                    (StoredAccount.id == StoredPerson.latest_account).desc(),
                    StoredAccount.id.desc(),
                )
            ),
        )

    def members(self, room: int) -> list[AccountRow]:
        return self._db.rows(
            AccountRow,
            lambda: (
                StoredAccount.select()
                .join(StoredMember)
                .where(StoredMember.room == room)
                .order_by(StoredAccount.id)
            ),
        )

    def profile(self, person: int) -> str:
        profile = self._db.value(
            lambda: StoredPerson.select(StoredPerson.profile).where(StoredPerson.id == person)
        )
        return str(profile or "{}")

    def save_profile(self, person: int, profile: str) -> None:
        self._db.run(lambda: StoredPerson.update(profile=profile).where(StoredPerson.id == person))

    def merge(self, kept: int, absorbed: int) -> None:
        """Make one person of two. Where both sat at a table, one seat holds the rights of both."""

        def shared() -> Any:
            other = StoredPlayer.alias()
            return (
                StoredPlayer.select(
                    StoredPlayer.campaign, StoredPlayer.number, other.number, other.gm, other.seated
                )
                .join(other, on=other.campaign == StoredPlayer.campaign)
                .where(StoredPlayer.person == kept, other.person == absorbed)
            )

        for seats in self._db.all(shared):
            self._merge_seats(*seats)
        self._db.run(
            lambda: StoredPlayer.update(person=kept).where(StoredPlayer.person == absorbed)
        )
        self._db.run(
            lambda: StoredAccount.update(person=kept).where(StoredAccount.person == absorbed)
        )
        self.delete(absorbed)

    def _merge_seats(self, campaign: int, stays: int, goes: int, gm: int, seated: int) -> None:
        self._db.run(
            lambda: StoredPlayer.update(
                gm=StoredPlayer.gm.bin_or(gm), seated=StoredPlayer.seated.bin_or(seated)
            ).where(StoredPlayer.campaign == campaign, StoredPlayer.number == stays)
        )
        self._db.run(
            lambda: StoredPlayer.update(same_as=stays, person=None, name="", gm=0, seated=0).where(
                StoredPlayer.campaign == campaign,
                (StoredPlayer.number == goes) | (StoredPlayer.same_as == goes),
            )
        )

    def delete(self, person: int) -> None:
        """Remove a person, with their accounts and all that the adapters remember of those."""
        self._db.run_many(
            lambda: StoredMemory.delete().where(
                StoredMemory.network == GIVEN, StoredMemory.about == GIVEN
            ),
            [(account.network, account.key) for account in self.accounts(person)],
        )
        self._db.run(
            lambda: StoredCode.delete().where(_PERSONAL_CODE, StoredCode.subject == person)
        )
        self._db.run(lambda: StoredPerson.delete().where(StoredPerson.id == person))

    def prune(self, now: float, silent_before: float) -> None:
        """Drop expired codes, and the people who only ever talked and have long been silent."""
        stamp, before = to_stamp(now), to_stamp(silent_before)
        self._db.run(lambda: StoredCode.delete().where(StoredCode.expires <= stamp))
        self._db.run(
            lambda: StoredMemory.delete().where(
                peewee.Tuple(StoredMemory.network, StoredMemory.about).in_(
                    _only_talked(before, StoredAccount.network, StoredAccount.key)
                )
            )
        )
        self._db.run(
            lambda: StoredPerson.delete().where(
                StoredPerson.id.in_(_only_talked(before, StoredAccount.person))
            )
        )
        self._db.run(
            lambda: StoredPerson.update(silent_since=stamp).where(
                StoredPerson.silent_since.is_null()
            )
        )

    def issue_code(self, digest: str, purpose: str, subject: int, expires: float | None) -> None:
        """Store a code, in place of the subject's last one for that purpose."""
        self.revoke_code(purpose, subject)
        stamp = None if expires is None else to_stamp(expires)
        self._db.run(lambda: insert_row(StoredCode), digest, purpose, subject, stamp)

    def revoke_code(self, purpose: str, subject: int) -> None:
        for digest in self._db.column(
            lambda: StoredCode.select(StoredCode.digest).where(
                StoredCode.purpose == purpose, StoredCode.subject == subject
            )
        ):
            self.void_code(digest)

    def codes(self) -> list[str]:
        return self._db.column(lambda: StoredCode.select(StoredCode.digest))

    def void_code(self, digest: str) -> bool:
        """Whether there was such a code."""
        if self._db.all(
            lambda: (
                StoredCode.delete().where(StoredCode.digest == digest).returning(StoredCode.digest)
            )
        ):
            self._erasures.record("code", digest)
            return True
        return False

    def redeem_code(self, digest: str, purpose: str, now: float) -> int | None:
        """Use a code up, and give its subject."""
        stamp = to_stamp(now)
        subject: int | None = self._db.value(
            lambda: (
                StoredCode.delete()
                .where(StoredCode.digest == digest, StoredCode.purpose == purpose)
                .where(StoredCode.expires.is_null() | (StoredCode.expires > stamp))
                .returning(StoredCode.subject)
            )
        )
        return subject
