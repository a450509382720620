"""The commands that checks and spends get of their own, and warnings of names that clash."""

from collections.abc import Collection, Iterator

from nightref import Document, Ruleset
from nightref_homebrew._game import FileGame
from nightref_homebrew._names import COMMANDS, key
from nightref_homebrew._spends import is_option

_Path = tuple[str, str]


def declare(game: FileGame, rules: Ruleset, document: Document) -> None:
    file = game.file
    owners: dict[str, _Path] = {r.command.split()[0]: ("tracks", n) for n, r in file.tracks.items()}
    wishes = [
        (rule.command or name.lower(), ("spends", name), f"spend {name.lower()}")
        for name, rule in file.spends.items()
        if not is_option(game, name) and (rule.command or " " not in name)
    ]
    wishes += [
        (file.checks[name].command or key(name), ("checks", name), f"check {key(name)}")
        for name in game.typed_checks
        if file.checks[name].command or name != game.typed_checks[0]
    ]
    problems = list(game.found.warnings)
    options = {key(name) for name in file.spends if is_option(game, name) or " " in name}
    for command, path, means in wishes:
        if command in owners or command in COMMANDS:
            other = "{1} under [{0}]".format(*owners[command]) if command in owners else "the bot"
            problem = f"!{command} belongs to {other}, so this is typed !{means}."
            problems.append((path, f'{problem} To give it a command: command = "my-{command}"'))
        elif command not in options or getattr(file, path[0])[path[1]].command:
            owners[command] = path
            rules.alias(command, means)

    def warnings(commands: Collection[str]) -> Iterator[str]:
        hiding = [
            (path, f'it hides the command !{name}. To keep that, add command = "my-{name}"')
            for name, path in owners.items()
            if name in commands
        ]
        for path, problem in (*problems, *hiding):
            yield str(document.error(path, problem))

    rules.review(warnings)
