"""Starting a campaign from a scenario, and saving a campaign's preparation as one."""

from functools import partial
from itertools import count
from pathlib import Path

from nightref._base.errors import Refusal, SetupError
from nightref._base.messages import File
from nightref._campaign.catalog import Catalog
from nightref._campaign.pictures import GMS
from nightref._commands.campaigns import MAX_NAME, begin
from nightref._commands.context import CommandContext
from nightref._commands.registry import core_on
from nightref._commands.scenario_names import ORIGINAL, campaigns_run_by, find_scenario
from nightref._commands.services import Services
from nightref._commands.uploads import name_of, needed_file, reads
from nightref._features import house_rules, plans, ready
from nightref._features.conditions import start_countdowns
from nightref._features.preparation import PREPARATION
from nightref._game.events import To
from nightref._game.speech import BREAK, Attachment, Bold, Code, Prose, joined
from nightref._game.uploads import takes_file
from nightref._parsing.signature import LongText, Text, Words
from nightref._parsing.words import fold, listed, within
from nightref._scenarios.building import Built
from nightref._scenarios.files import MAX_TEXT_BYTES, MAX_ZIP_BYTES, unpack
from nightref._scenarios.gathering import add_pictures, gather
from nightref._scenarios.model import MAX_ABOUT, MAX_NOTES
from nightref._scenarios.reading import read
from nightref._scenarios.saving import as_file
from nightref._store.campaigns import Heading
from nightref._views.documents import file_name

_LISTED = 40

core = core_on("prepare")
core.alias("scenarios", "scenario list")


@core.command(topic="start")
def scenario_list(c: CommandContext) -> None:
    """List the evenings that are ready to play. You are whispered those of your own campaigns."""
    files = c.services.scenarios.listed()
    if files:
        described = [[Bold(each.title), f"({each.game})"] for each in files[:_LISTED]]
        more = f", and {len(files) - _LISTED} more" if len(files) > _LISTED else None
        c.voice.answer_here("Scenarios:", joined(described), more, ". To be the GM of one:")
        c.voice.answer_here(Code(f"!scenario start {files[0].title}"))
    else:
        c.voice.answer_here("No scenario is installed. See", Code("!help scenario"))
    own = campaigns_run_by(c.services, c.origin.person.id)[:_LISTED]
    if own:
        names = [heading.name for heading in own]
        described = [
            [Bold(h.name), f"(#{h.id}, in {listed(c.services.rooms_of(h.id))})"]
            if names.count(h.name) > 1
            else Bold(h.name)
            for h in own
        ]
        c.voice.confide(
            BREAK, "You can start afresh from the preparation of", joined(described), "."
        )


@core.command(topic="start")
def scenario_start(c: CommandContext, name: Words = "") -> None:
    """Start a ready evening here, as its GM. Or start afresh from a campaign that you have run.

    A campaign that runs here is ended and kept. Example: !scenario start SCENARIO
    """
    room, library, person = c.room, c.services.scenarios, c.origin.person.id
    found = find_scenario(c.services, name, person, room.campaign, c.now)
    if isinstance(found, Built):
        _start(c, found)
        library.release(person)
    elif isinstance(found, Path):
        try:
            built = library.open(found)
        except SetupError as error:
            # The rest of it may quote what the room must not hear.
            place = str(error).partition(": ")[0].rstrip(".")
            raise Refusal(
                f"That scenario has a mistake ({place}). Whoever hosts me can see it with"
                " nightref doctor"
            ) from None
        _start(c, built)
    else:
        _start_again(c, found)


@core.command
@takes_file(MAX_ZIP_BYTES)
def scenario_load(c: CommandContext, anything: Text = "") -> None:
    """With a scenario's TOML file or zip, start a campaign from it. Best sent in private.

    Example: !scenario load
    """
    otherwise = "use the GM's page (see !help page), or have it put in my scenarios folder."
    file = needed_file(c, "scenario load", otherwise)
    built = _read(c.services.catalog, file)
    if not c.sender.private:
        _start(c, built)
        if c.origin.overheard:
            c.voice.confide(BREAK, "Tip: the room can open that file.")
            c.voice.confide("Next time, send it to me here.")
        return
    size = len(file.content) + sum(map(len, built.texts.values()))
    size += sum(len(picture.content) for picture in built.package.pictures.values())
    c.services.scenarios.hold(c.origin.person.id, built, size, c.now)
    title = built.package.scenario.scenario
    c.voice.answer_here(
        Bold(title), "has no mistakes. Within an hour, say this in the game's room:"
    )
    c.voice.answer_here(Code(f"!scenario start {title}"))


@core.command(gm=True)
def scenario_save(c: CommandContext) -> None:
    """Be whispered this campaign's preparation as a file, as it was before play."""
    c.game.rules  # noqa: B018
    if not c.takes_files:
        raise Refusal(
            "I cannot send a file on this network. To run this again you need none: in any room,"
            " !scenario start takes the campaign's name."
        )
    c.voice.later(To.SENDER, partial(_saved, c.services, c.campaign.id))


@core.command(gm=True, secret=True)
def scenario_about(c: CommandContext, text: LongText = "") -> None:
    """Add to what each group is told at the start; or with off, clear it. Alone, show it.

    Example: !scenario about A lodge in the snow, 1928.
    """
    kept = c.game.state.edit(PREPARATION)
    kept.about = _added(kept.about, text, MAX_ABOUT, "A scenario's opening")
    c.voice.confide(["Each group is told:", Prose(kept.about)] if kept.about else "It has none.")


@core.amend(takes_notes=True)
@core.command(gm=True)
def scenario_notes(c: CommandContext, text: LongText = "") -> None:
    """Read the scenario's notes for the GM. With a text, add to them; with off, clear them.

    Example: !scenario notes
    """
    kept = c.game.state.edit(PREPARATION)
    if text:
        c.game.typed.keep_secret()
    kept.notes = _added(kept.notes, text, MAX_NOTES, "A scenario's notes")
    if not kept.notes:
        c.voice.confide("It has no notes. Add some in private:", Code("!scenario notes TEXT"))
    else:
        c.voice.confide("Added to the notes." if text else plans.as_notes(kept.notes))


@reads("scenario")
def _read(catalog: Catalog, file: File) -> Built:
    return read(catalog, unpack(file.content, name_of(file)))


def _added(text: str, more: str, limit: int, what: str) -> str:
    whole = "" if fold(more) == "off" else f"{text}\n{more}".strip()
    return whole and within(whole, limit, what)


def _start_again(c: CommandContext, heading: Heading) -> None:
    source = c.open(heading.id)
    try:
        built = c.services.scenarios.preparation_of(source)
    except Refusal:
        # The cause may quote what the room must not hear.
        raise Refusal(
            "Its rules are missing, or its preparation no longer fits them. To see why,"
            " !scenario save it, and send me that file in private with !scenario load"
        ) from None
    add_pictures(built.package, source)
    _start(c, built)
    c.voice.confide(BREAK, f"This is from your preparation of {c.services.title_of(heading)}.")
    title = built.package.scenario.scenario
    if any(fold(each.title) == fold(title) for each in c.services.scenarios.listed()):
        c.voice.confide("For the file without your changes:")
        c.voice.confide(Code(f"!scenario start {title} {ORIGINAL}"))


def _start(c: CommandContext, built: Built) -> None:
    package = built.package
    scenario, (key, rulebook, document) = package.scenario, package.rules
    try:
        begin(c, _free_name(c, scenario.scenario), rulebook, document, key, hints=False)
    except SetupError as error:
        raise Refusal(str(error)) from None
    g, campaign = c.game, c.campaign
    if built.house_rules:
        house_rules.apply(g, built.house_rules, "House rules:")
    for name, part in built.parts.items():
        g.state.replace(name, part)
    start_countdowns(g)
    campaign.texts.keep(built.texts)
    for picture_key, picture in package.pictures.items():
        c.store.pictures.add(campaign.id, picture_key, GMS, picture, c.sender.player.id)
    g.voice.say(Prose(scenario.about) if scenario.about else BREAK)
    if g.cast.ready():
        g.voice.say(ready.invitation(g))
        g.voice.offer(*ready.first_offers(g))
    else:
        g.voice.say("Players, copy this and make it yours:", Code(f"!char new {g.rules.example}"))
    g.voice.confide(Bold(f"You are the GM of {campaign.name}."), "Only you can read this.")
    if scenario.notes:
        g.voice.confide("\n", plans.as_notes(scenario.notes), "\n")
    if scenario.scenes:
        g.voice.confide(
            "To read ahead:", Code("!scene list"), ". When the players have characters,"
        )
        g.voice.confide("say this in the room:", Code("!scene next"))
    else:
        g.voice.confide("Your next steps are in", Code("!help gm"))


def _free_name(c: CommandContext, title: str) -> str:
    taken = set(map(fold, c.store.rooms.shelf(c.room.id).values()))
    numbered = (f"{title[: MAX_NAME - 4]} {n}" for n in count(2))
    return title if fold(title) not in taken else next(n for n in numbered if fold(n) not in taken)


def _saved(services: Services, id: int) -> Attachment:
    campaign = services.campaign(id, to_read=True)
    if campaign is None:
        raise Refusal("That campaign has been deleted.")
    package = gather(campaign, services.catalog)
    add_pictures(package, campaign)
    title, document = package.scenario.scenario, package.rules.document
    shipped = services.catalog.shipped_as(document) if document else None
    file = as_file(package, file_name(title), shipped)
    caption = f"The preparation of {campaign.name}, as it was before play."
    if len(file.content) > (MAX_ZIP_BYTES if package.pictures else MAX_TEXT_BYTES):
        caption += " It is too large to load again, until you take some tables or pictures out."
    return Attachment(caption, file)
