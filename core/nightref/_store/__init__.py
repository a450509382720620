"""Everything that outlives the process. A feature has the queries that only it asks."""

from nightref._store.campaigns import Campaigns
from nightref._store.database import Database
from nightref._store.erasures import Erasures
from nightref._store.journal import Journal
from nightref._store.mail import Mail
from nightref._store.people import PeopleQueries
from nightref._store.pictures import Pictures
from nightref._store.purging import Purge
from nightref._store.rooms import RoomQueries
from nightref._store.search import Index
from nightref._store.tallies import Tallies


class Store:
    """One connection, and the queries over it by subject."""

    def __init__(self, database: Database) -> None:
        self.database = database
        self.erasures = Erasures(database)
        self.people = PeopleQueries(database, self.erasures)
        self.rooms = RoomQueries(database)
        self.campaigns = Campaigns(database)
        self.index = Index(database)
        self.journal = Journal(database, self.index)
        self.mail = Mail(database)
        self.tallies = Tallies(database)
        self.pictures = Pictures(database, self.erasures)

    def purge(self) -> bool:
        """Work for a moment at removing what is not kept. Say whether there was anything to do."""
        return Purge(self.database).go_on() or self.mail.enclosures.purge() or self.index.purge()

    def scrub(self) -> None:
        """Outside a transaction, and for as long as it takes: leave no copy of what was erased."""
        self.erasures.copy_out()
        with self.database.transaction():
            while self.purge():
                pass
        self.database.scrub()
