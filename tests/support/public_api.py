"""The public API as lines of text, and whether one such list keeps the promises of another.

A line is a name, its parameters if it is called, and perhaps some marks:

    nightref.Check.roll(self, *, called)  abstract

This needs only the public modules, so it also describes an older release that is installed.
"""

import ast
import dataclasses
import importlib
import inspect
import re
import sys
from functools import cache
from itertools import pairwise
from typing import NamedTuple

MODULES = ("nightref", "nightref.adapter", "nightref.pages", "nightref.testing")
_MADE_ONLY_BY_THE_CORE = ("Character", "Player", "Roll", "Table")
_OPERATORS = ("__contains__", "__eq__", "__hash__", "__str__")
_LINE = re.compile(r"(?P<name>[\w.]+)(?P<parameters>\(.*\))?(?:  (?P<marks>.*))?")


def public_names():
    for name in MODULES:
        module = importlib.import_module(name)
        yield from ((name, each, getattr(module, each)) for each in module.__all__)


def is_ours(thing):
    return getattr(thing, "__module__", "").startswith("nightref")


class Assignment(NamedTuple):
    annotation: str
    doc: str


def _assignments(body, prefix=""):
    found = {}
    for node, after in pairwise([*body, None]):
        if isinstance(node, ast.Assign | ast.AnnAssign):
            annotation = ast.unparse(node.annotation) if isinstance(node, ast.AnnAssign) else ""
            doc = getattr(after.value, "value", "") if isinstance(after, ast.Expr) else ""
            for target in map(ast.unparse, getattr(node, "targets", None) or [node.target]):
                if target.startswith(prefix):
                    text = inspect.cleandoc(doc) if isinstance(doc, str) else ""
                    found[target.removeprefix(prefix)] = Assignment(annotation, text)
    return found


@cache
def source_of(module):
    return ast.parse(inspect.getsource(sys.modules[module]))


def definition(thing):
    """The syntax tree of a class, a function or a method."""
    node = source_of(thing.__module__)
    for name in thing.__qualname__.split("."):
        # The last, since overloads come first.
        node = [child for child in node.body if getattr(child, "name", None) == name][-1]
    return node


def constant(module, name):
    """A name that is neither a class nor a function, from the module that assigns it."""
    body = source_of(module).body
    for node in body:
        if isinstance(node, ast.ImportFrom) and name in (alias.name for alias in node.names):
            return constant(node.module, name)
    return _assignments(body)[name]


def attributes(kind):
    """Those that the class's own body or `__init__` assigns, in order."""
    body = definition(kind).body
    inits = [node.body for node in body if getattr(node, "name", None) == "__init__"]
    return _assignments(inits[0] if inits else [], "self.") | _assignments(body)


def own_members(kind):
    """The public names that the class itself defines: attributes first, then the rest."""
    defined = [node.name for node in definition(kind).body if hasattr(node, "name")]
    names = dict.fromkeys([*attributes(kind), *defined])
    return [name for name in names if not name.startswith(("_", "model_"))]


def has_constructor(kind):
    """Whether an author may call it with arguments of our own."""
    if kind.__name__ in _MADE_ONLY_BY_THE_CORE or getattr(kind, "_is_protocol", False):
        return False
    own_init = is_ours(kind.__init__)
    return own_init or hasattr(kind, "_fields") or dataclasses.is_dataclass(kind)


def parameters(function):
    """Without annotations, which no caller depends on, and with defaults that print the same."""

    def plain(p):
        shows = p.default is p.empty or isinstance(p.default, str | int | tuple | None)
        return p.replace(annotation=p.empty, default=p.default if shows else ...)

    signature = inspect.Signature(list(map(plain, inspect.signature(function).parameters.values())))
    return str(signature).replace("=Ellipsis", "=...")


def _line(name, called=None, **marks):
    words = " ".join(mark for mark, holds in marks.items() if holds)
    return f"{name}{parameters(called) if called else ''}  {words}".rstrip()


def _member(title, kind, name):
    member = inspect.getattr_static(kind, name, None)
    abstract = name in getattr(kind, "__abstractmethods__", ())
    if inspect.isfunction(member) or isinstance(member, classmethod):
        method = getattr(kind, name)
        return _line(title, method, abstract=abstract, awaited=inspect.iscoroutinefunction(method))
    frozen = issubclass(kind, tuple) or getattr(
        getattr(kind, "__dataclass_params__", None), "frozen", False
    )
    settable = member.fset is not None if isinstance(member, property) else not frozen
    return _line(title, abstract=abstract, settable=settable)


def describe(hooks):
    """`hooks` gives what each hook gets after the table."""
    parameters = {name: hook.signature.parameters for name, hook in hooks.items()}
    lines = [f"hook.{name}({', '.join(['table', *given])})" for name, given in parameters.items()]
    classes = [thing for _, _, thing in public_names() if inspect.isclass(thing)]
    for module, name, thing in public_names():
        title = f"{module}.{name}"
        if not inspect.isclass(thing):
            lines.append(_line(title, thing if inspect.isroutine(thing) else None))
            continue
        bases = [b for b in thing.__mro__[1:-1] if b in classes or b.__module__ == "builtins"]
        marks = {f"is:{base.__name__}": True for base in bases}
        lines.append(_line(title, thing if has_constructor(thing) else None, **marks))
        ours = list(filter(is_ours, thing.__mro__))
        names = {name for base in ours for name in own_members(base)}
        lines += [_member(f"{title}.{name}", thing, name) for name in sorted(names)]
        lines += [f"{title}.{n}" for n in _OPERATORS if any(vars(base).get(n) for base in ours)]
    return "\n".join(lines) + "\n"


def _read(text):
    lines = [line for line in text.splitlines() if not line.startswith("#")]
    return {
        m["name"]: (m["parameters"], set((m["marks"] or "").split()))
        for m in map(_LINE.fullmatch, lines)
    }


def _signature(text):
    scope = {}
    exec(f"def function{text}: pass", scope)
    return inspect.signature(scope["function"])


def _takes_every_call(old, new):
    """Whether each call that suits the old parameters means the same with the new."""
    before, now = _signature(old).parameters, _signature(new).parameters
    matched = set()
    for place, p in enumerate(before.values()):
        if p.kind is p.KEYWORD_ONLY:
            q = now.get(p.name)
        elif p.kind is p.VAR_KEYWORD:
            q = next((q for q in now.values() if q.kind is q.VAR_KEYWORD), None)
        else:
            q = next(iter(list(now.values())[place:]), None)
        one_way = p.kind in (p.POSITIONAL_ONLY, p.KEYWORD_ONLY)
        if q is None or not (q.kind is p.kind or (one_way and q.kind is q.POSITIONAL_OR_KEYWORD)):
            return False
        renamed = p.kind is p.POSITIONAL_OR_KEYWORD and q.name != p.name
        if renamed or p.default not in (p.empty, q.default):
            return False
        matched.add(q.name)
    added = [q for q in now.values() if q.name not in matched]
    return all(
        q.default is not q.empty or q.kind in (q.VAR_POSITIONAL, q.VAR_KEYWORD) for q in added
    )


def broken_promises(promised, offered):
    """What a program that was written against `promised` could trip over in `offered`."""
    before, now = _read(promised), _read(offered)
    for name, (called, marks) in before.items():
        if name not in now:
            yield f"{name} is gone"
            continue
        new_called, new_marks = now[name]
        # We are the caller of a hook or an abstract method, so not even an option can be added.
        exact = name.startswith("hook.") or "abstract" in marks
        if called not in (None, new_called) and (
            exact or not new_called or not _takes_every_call(called, new_called)
        ):
            yield f"{name}{called} has become {name}{new_called or ''}"
        lost = (marks - new_marks - {"abstract"}) | ((new_marks - marks) & {"awaited"})
        yield from (f"{name} has changed in being {mark}" for mark in sorted(lost))
    for name, (_, marks) in now.items():
        was_abstract = "abstract" in before.get(name, (None, ()))[1]
        if "abstract" in marks and not was_abstract and name.rpartition(".")[0] in before:
            yield f"{name} must now be written by every subclass"
