"""Who sent a message, and in which room: both are recorded when they are first met."""

from nightref._base.messages import Message
from nightref._engine import hooks
from nightref._engine.addressing import private_place
from nightref._engine.runner import Runner
from nightref._game.people import shown_name
from nightref._game.services import Origin


def meet(run: Runner, network: int, message: Message) -> Origin:
    store = run.services.store
    name = shown_name(message.sender.name)
    account, person = store.people.meet(network, message.sender.id, name)
    # Nothing private can be sent through a bridge.
    if person.latest_account != account.id and not message.relayed:
        before = store.people.accounts(person.id)[0]
        store.people.spoke_from(person.id, account.id)
        run.outcome.moved.append((private_place(before), private_place(account)))
    room = store.rooms.enter(network, message.room or "")
    # An account's record of rolls is what makes it a member of the room.
    if message.room is not None and store.rooms.rolls(room.id, account.id) is None:
        store.rooms.save_rolls(room.id, account.id, "{}")
    if message.room is not None and message.encrypted and not room.encrypted:
        store.rooms.set_encrypted(room.id)
        room = room._replace(encrypted=True)
        run.services.catalog.call(hooks.room_encrypted, run, room)
    return Origin(message, room, account, person, account)
