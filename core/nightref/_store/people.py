"""People, their accounts, and the codes that join them."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from nightref._store.database import Database, remembered, to_stamp
from nightref._store.erasures import Erasures
from nightref._store.query import GIVEN, fn, insert_row, peewee
from nightref._store.rooms import fits_name
from nightref._store.schema import Account, Code, Member, Memory, Person, Player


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


_PERSONAL_CODE = Code.purpose.in_(["iam", "recovery"])


def _account(network: int, key: str, *fields: object) -> Any:
    return Account.select(*fields).where(Account.network == network, Account.key == key)


def _only_talked(silent_before: int, *fields: object) -> Any:
    """The accounts of people who have nothing stored, and have long been silent."""
    other = Account.alias()
    things = (
        Player.select().where(Player.person == Person.id),
        other.select().where(other.person == Person.id, other.id != Account.id),
        Member.select().where(Member.account == Account.id, Member.rolls != "{}"),
    )
    return (
        Account.select(*fields)
        .join(Person)
        .where(Person.silent_since < silent_before, Person.profile == "{}", Account.blocked == 0)
        .where(*(~fn.EXISTS(thing) for thing in things))
        .where(Person.id.not_in(Code.select(Code.subject).where(_PERSONAL_CODE)))
    )


class PeopleQueries:
    def __init__(self, database: Database, erasures: Erasures) -> None:
        self._db = database
        self._erasures = erasures

    def meet(self, network: int, key: str, name: str) -> tuple[AccountRow, PersonRow]:
        """An account and its person, both made on first sight."""
        row = self._met(network, key)
        if row is None:
            person = self._db.value(lambda: Person.insert(profile="{}").returning(Person.id))
            id = self._db.value(
                lambda: Account.insert(
                    network=network, key=key, name=name, person=person
                ).returning(Account.id)
            )
            self.spoke_from(person, id)
            row = id, name, False, person, id, "{}", None
        id, old_name, blocked, person, latest, profile, silent_since = row
        if old_name != name:
            self._db.run(lambda: Account.update(name=name).where(Account.id == id))
        if silent_since is not None:
            self._db.run(lambda: Person.update(silent_since=None).where(Person.id == person))
        account = AccountRow(id, network, key, name, person, blocked)
        return account, PersonRow(person, latest, profile)

    @remembered(Account, Person)
    def _met(self, network: int, key: str) -> Any:
        return self._db.one(
            lambda: (
                _account(network, key, Account.id, Account.name, Account.blocked)
                .select_extend(
                    Person.id, Person.latest_account, Person.profile, Person.silent_since
                )
                .join(Person)
            )
        )

    def person_with(self, network: int, key: str) -> int | None:
        person: int | None = self._db.value(lambda: _account(network, key, Account.person))
        return person

    def known_as(self, name: str) -> list[AccountRow]:
        """By key or name, with or without NETWORK/ before it, in any case."""
        fits = fits_name(self._db, name)
        return [a for a in self.all_accounts() if fits(a.network, a.key) or fits(a.network, a.name)]

    def all_accounts(self) -> list[AccountRow]:
        return self._db.rows(AccountRow, lambda: Account.select().order_by(Account.id))

    def blocked(self) -> list[AccountRow]:
        return self._db.rows(
            AccountRow, lambda: Account.select().where(Account.blocked == 1).order_by(Account.id)
        )

    @remembered(Account)
    def is_blocked(self, network: int, key: str) -> bool:
        return bool(self._db.value(lambda: _account(network, key, Account.blocked)))

    def set_blocked(self, account: int, blocked: bool) -> None:
        self._db.run(lambda: Account.update(blocked=blocked).where(Account.id == account))

    def spoke_from(self, person: int, account: int) -> None:
        self._db.run(lambda: Person.update(latest_account=account).where(Person.id == person))

    @remembered(Account, Person)
    def accounts(self, person: int) -> list[AccountRow]:
        """A person's accounts, first the one that they last spoke from."""
        return self._db.rows(
            AccountRow,
            lambda: (
                Account.select()
                .join(Person)
                .where(Person.id == person)
                .order_by((Account.id == Person.latest_account).desc(), Account.id.desc())
            ),
        )

    def members(self, room: int) -> list[AccountRow]:
        return self._db.rows(
            AccountRow,
            lambda: Account.select().join(Member).where(Member.room == room).order_by(Account.id),
        )

    def profile(self, person: int) -> str:
        profile = self._db.value(lambda: Person.select(Person.profile).where(Person.id == person))
        return str(profile or "{}")

    def save_profile(self, person: int, profile: str) -> None:
        self._db.run(lambda: Person.update(profile=profile).where(Person.id == person))

    def merge(self, kept: int, absorbed: int) -> None:
        """Make one person of two. Where both sat at a table, one seat holds the rights of both."""

        def shared() -> Any:
            other = Player.alias()
            return (
                Player.select(Player.campaign, Player.number, other.number, other.gm, other.seated)
                .join(other, on=other.campaign == Player.campaign)
                .where(Player.person == kept, other.person == absorbed)
            )

        for seats in self._db.all(shared):
            self._merge_seats(*seats)
        self._db.run(lambda: Player.update(person=kept).where(Player.person == absorbed))
        self._db.run(lambda: Account.update(person=kept).where(Account.person == absorbed))
        self.delete(absorbed)

    def _merge_seats(self, campaign: int, stays: int, goes: int, gm: int, seated: int) -> None:
        self._db.run(
            lambda: Player.update(
                gm=Player.gm.bin_or(gm), seated=Player.seated.bin_or(seated)
            ).where(Player.campaign == campaign, Player.number == stays)
        )
        self._db.run(
            lambda: Player.update(same_as=stays, person=None, name="", gm=0, seated=0).where(
                Player.campaign == campaign, (Player.number == goes) | (Player.same_as == goes)
            )
        )

    def delete(self, person: int) -> None:
        """Remove a person, with their accounts and all that the adapters remember of those."""
        self._db.run_many(
            lambda: Memory.delete().where(Memory.network == GIVEN, Memory.about == GIVEN),
            [(account.network, account.key) for account in self.accounts(person)],
        )
        self._db.run(lambda: Code.delete().where(_PERSONAL_CODE, Code.subject == person))
        self._db.run(lambda: Person.delete().where(Person.id == person))

    def prune(self, now: float, silent_before: float) -> None:
        """Drop expired codes, and the people who only ever talked and have long been silent."""
        stamp, before = to_stamp(now), to_stamp(silent_before)
        self._db.run(lambda: Code.delete().where(Code.expires <= stamp))
        self._db.run(
            lambda: Memory.delete().where(
                peewee.Tuple(Memory.network, Memory.about).in_(
                    _only_talked(before, Account.network, Account.key)
                )
            )
        )
        self._db.run(
            lambda: Person.delete().where(Person.id.in_(_only_talked(before, Account.person)))
        )
        self._db.run(lambda: Person.update(silent_since=stamp).where(Person.silent_since.is_null()))

    def issue_code(self, digest: str, purpose: str, subject: int, expires: float | None) -> None:
        """Store a code, in place of the subject's last one for that purpose."""
        self.revoke_code(purpose, subject)
        stamp = None if expires is None else to_stamp(expires)
        self._db.run(lambda: insert_row(Code), digest, purpose, subject, stamp)

    def revoke_code(self, purpose: str, subject: int) -> None:
        for digest in self._db.column(
            lambda: Code.select(Code.digest).where(Code.purpose == purpose, Code.subject == subject)
        ):
            self.void_code(digest)

    def codes(self) -> list[str]:
        return self._db.column(lambda: Code.select(Code.digest))

    def void_code(self, digest: str) -> bool:
        """Whether there was such a code."""
        if self._db.all(lambda: Code.delete().where(Code.digest == digest).returning(Code.digest)):
            self._erasures.record("code", digest)
            return True
        return False

    def redeem_code(self, digest: str, purpose: str, now: float) -> int | None:
        """Use a code up, and give its subject."""
        stamp = to_stamp(now)
        subject: int | None = self._db.value(
            lambda: (
                Code.delete()
                .where(Code.digest == digest, Code.purpose == purpose)
                .where(Code.expires.is_null() | (Code.expires > stamp))
                .returning(Code.subject)
            )
        )
        return subject
