"""Taking the Markdown, HTML and Foundry's own marks out of a row, which is then only text.

Dice become `[[1d6]]`. A link becomes `[[TARGET|WORDS]]`, until the file's tables have their names.
Every pattern stops at its own next opening, so that no text makes it slow.
"""

import re

from nightref._features.tables.formats.secrets import as_secret, with_secrets_marked
from nightref._parsing.words import clean_prose

_MARKED = re.compile(r"[*_`\[<&\\@~{]")
_BREAK = re.compile(
    r"</?(?:br|hr|p|div|li|ul|ol|d[ldt]|t[rdh]|h\d|blockquote|section|article|aside|header|footer"
    r"|figure|figcaption|caption|details|summary|pre|center)(?![\w-])[^<>]*>",
    re.IGNORECASE,
)
_TAG = re.compile(
    r"</?(?:[abiusq]|em|strong|span|sup|sub|small|big|img|code|font|mark|table|tbody|thead|tfoot"
    r"|col|colgroup|del|ins|strike|cite|abbr|kbd|wbr|label)(?![\w-])[^<>]*>"
    r"|<!--(?:(?!<!--|-->).)*+-->|<(style|script)\b[^<>]*>[^<]*</\1>",
    re.IGNORECASE | re.DOTALL,
)
_FOUNDRY_ROLL = re.compile(
    r"\[\[(?:/(\w+) |(?=[\d(]|d\d))((?:[^\[\]]|\[[^\[\]]*\])*+)\]\](?:\{([^{}]*)\})?"
)
_FLAVOUR = re.compile(r"#.*|\[[^\[\]]*\]")
_DICE = re.compile(r"\b\d{0,3}d\d{1,6}(?: ?[-+*x×] ?(?:\d{0,3}d)?\d{1,6})*+", re.IGNORECASE)
_FOUNDRY_LINK = re.compile(r"[@&]([A-Za-z]{1,20})\[([^\[\]]*)\](?:\{([^{}]*)\})?")
_OBSIDIAN_ROLL = re.compile(r"`dice[\w+-]{0,8}: ?([^`]*)`")
_WIKI_LINK = re.compile(r"\[\[(?!!?table | ?/?gm ?\]|\d*d[\d%])([^\[\]|]+)\]\]", re.IGNORECASE)
_LINK = re.compile(r"!?\[([^\[\]]*)\]\([^()]*\)")
_TEMPLATE = re.compile(r"\{\{[^{}]*\}\}")
_STRESS = re.compile(
    r"(?<![\w*\\])(\*{1,3})(?=[^\s*])([^*]+)(?<![\s\\])\1"
    r"|(?<![\w\\])(_{1,3})(?=[^\s_])([^_]+)(?<![\s\\])\3(?!\w)|`([^`]+)`"
)
_ESCAPE = re.compile(r"\\([!-/:-@\[-`{-~])")
_ROLLS = {None, "r", "roll", "pr", "publicroll"}
_SECRET_ROLLS = {"gmr", "gmroll", "br", "broll", "blindroll", "sr", "selfroll"}


def from_markdown(text: str) -> str:
    if _MARKED.search(text):
        text = _OBSIDIAN_ROLL.sub(_obsidian_roll, text)
        text = _WIKI_LINK.sub(_wiki_link, _LINK.sub(r"\1", _TEMPLATE.sub("", text)))
        # Twice, for one kind of stress within another.
        for _ in range(2):
            text = _STRESS.sub(lambda found: found[2] or found[4] or found[5], text)
        text = _from_html(_ESCAPE.sub(r"\1", text))
    return clean_prose(text)


def from_foundry(text: str) -> str:
    text = _from_html(with_secrets_marked(text, is_whole_row=True))
    text = _FOUNDRY_ROLL.sub(_foundry_roll, text)
    return clean_prose(_FOUNDRY_LINK.sub(_foundry_link, text))


def _from_html(text: str) -> str:
    import html

    text = _TAG.sub("", _BREAK.sub(" ", with_secrets_marked(text)))
    # Without its semicolon, the `&not` of `salt&nothing` is no entity.
    return re.sub(r"&#?\w{1,10};", lambda found: html.unescape(found[0]), text)


def _wiki_link(found: re.Match[str]) -> str:
    words = re.split(r"[#^]", found[1])[-1]
    return f"[[{words}|{words}]]"


def _obsidian_roll(found: re.Match[str]) -> str:
    """What follows a bar says how Obsidian shows the result, or which column it reads."""
    link, end, rest = found[1].rpartition("]]")
    target = link if end else rest.partition("|")[0].rstrip("\\")
    return f"[[{target.strip('[] ')}]]"


def _foundry_roll(found: re.Match[str]) -> str:
    command, formula, label = found.groups()
    if command not in _ROLLS | _SECRET_ROLLS:
        return label or (formula if command == "damage" else f"{formula} {command}")
    formula = _FLAVOUR.sub("", formula).strip()
    roll = f"[[{formula}]]"
    roll = as_secret(roll) if command in _SECRET_ROLLS else roll
    if not label:
        return roll
    # Foundry shows the label in place of the dice, so it usually names them.
    dice = _plain_dice(formula)
    for named in _DICE.finditer(label):
        if _plain_dice(named[0]) == dice:
            return label[: named.start()] + roll + label[named.end() :]
    return roll if label.strip() == formula else f"{label} ({roll})"


def _plain_dice(text: str) -> str:
    return re.sub(r"\b1d", "d", re.sub("[x×]", "*", text.lower().replace(" ", "")))


def _foundry_link(found: re.Match[str]) -> str:
    kind, target, label = found.groups()
    last = target.rpartition(".")[2]
    is_id = kind in ("UUID", "Embed") or re.fullmatch(r"[A-Za-z0-9]{16}", last)
    words = label or ("" if is_id else last)
    if "RollTable" not in kind + target:
        return words
    return f"[[table {words}]]" if words else f"[[{last}|]]"
