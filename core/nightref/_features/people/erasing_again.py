"""Erasing from a restored store all that was erased after its backup was made."""

from collections.abc import Callable, Sequence

from nightref._campaign.campaign import Campaign
from nightref._features.people.forgetting import forget
from nightref._game import hooks
from nightref._rules.catalog import Catalog
from nightref._store import Store
from nightref._store.campaigns import Heading
from nightref._store.erasures import Kind, subject, subject_in


def erase_again(store: Store, catalog: Catalog, lines: Sequence[str], now: float) -> list[Heading]:
    """Call in a transaction. Deleted campaigns are kept and returned, as they may be wanted."""
    if not lines:
        return []
    subjects, deleted = set(map(subject_in, lines)), []
    store.erasures.add(lines)

    def was_erased(kind: Kind, *facts: object) -> bool:
        return subject(kind, *facts) in subjects

    accounts = [a for a in store.people.all_accounts() if was_erased("account", a.network, a.key)]
    people = {account.person for account in accounts}
    for heading in store.campaigns.headings():
        campaign = Campaign(store, catalog, heading)
        if was_erased("campaign", store.erasures.identity(heading.id)):
            deleted.append(heading)
        _erase_in(campaign, was_erased, now)
        for person in people & {row.person for row in store.campaigns.players(heading.id)}:
            forget(campaign, person, now)
    addresses = {(a.network, None, a.key) for p in people for a in store.people.accounts(p)}
    store.mail.remove([letter for letter in store.mail.waiting() if letter.address in addresses])
    for person in people:
        store.people.delete(person)
    for digest in store.people.codes():
        if was_erased("code", digest):
            store.people.void_code(digest)
    return deleted


def _erase_in(campaign: Campaign, was_erased: Callable[..., bool], now: float) -> None:
    store, id = campaign.store, campaign.id
    identity = store.erasures.identity(id)
    campaign.catalog.call(hooks.erase_again, campaign, was_erased, now)
    keys = [row.key for row in campaign.pictures.rows()]
    store.pictures.delete(id, [key for key in keys if was_erased("picture", identity, key)])
    store.pictures.revoke(id, [k for k in keys if was_erased("link", store.pictures.token(id, k))])
