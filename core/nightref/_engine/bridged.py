"""Private words for someone behind a bridge, who can be sent none."""

from nightref._base.errors import Refusal
from nightref._base.sentences import Sentence
from nightref._campaign.players import Player
from nightref._game.events import To
from nightref._game.game import Game
from nightref._game.services import Services
from nightref._store.people import AccountRow

NO_PRIVATE_ANSWER = Sentence(
    "I cannot answer you in private, because the bridge carries nothing private. That takes an"
    " account of your own on my network."
)


def is_bridged(services: Services, network: int, account: str) -> bool:
    adapter = services.networks.get(network)
    return adapter is not None and not adapter.can_whisper(account)


def tell_of_unreachable(g: Game) -> None:
    """Refuse a command whose point is a private word that cannot arrive, or else say so."""
    if g.source is None:
        return
    audiences = {event.audience for event in g.voice.events if event.has_words}
    for answer in g.voice.slow_answers:
        audiences.add(answer.audience)
    if audiences <= {To.TABLE, To.ORIGIN}:
        return

    def is_cut_off(account: AccountRow) -> bool:
        return is_bridged(g.services, account.network, account.key)

    names, for_sender = [], To.SENDER in audiences
    for player in (each for each in audiences if isinstance(each, Player)):
        person = g.campaign.roster.person_of(player)
        if person == g.source.person.id:
            for_sender = True
        elif person is not None and is_cut_off(g.store.people.accounts(person)[0]):
            names.append(player.name)
    if names:
        news = Sentence(
            "I cannot whisper to {names}: a bridge carries nothing private.",
            names=" or ".join(sorted(names)),
        )
        if To.TABLE not in audiences:
            raise Refusal(news)
        g.voice.confide(news)
    for_sender |= To.GMS in audiences and g.sender.is_gm
    if for_sender and is_cut_off(g.source.account):
        if audiences.isdisjoint({To.TABLE, To.ORIGIN}):
            raise Refusal(NO_PRIVATE_ANSWER)
        g.voice.reply(NO_PRIVATE_ANSWER)
