"""What makes two studies the same experiment, as a flat table from a path to a short text.

An object counts as its class and what it would pickle, so that nothing is asked of a user's own.
"""

import copyreg
import hashlib
import inspect
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from .._configured import Configured
from ..scenarios._base import Scenario
from ._study import SETTINGS, Study

MOST_ITEMS = 64  # a longer collection or text is known by its digest

Entries = Iterator[tuple[str, str]]
Parts = Iterable[tuple[str, Any]]


def identify(study: Study) -> dict[str, str]:
    """Such as {"scenario": "LowerBound", "scenario.dim": "2", "every": "None", ...}."""
    roots = {"scenario": study.scenario, "every": study.every}
    roots |= {f"learners[{name!r}]": learner for name, learner in study.learners.items()}
    if not isinstance(study.scenario, Scenario):  # a user's class may hold these, unpickled
        roots |= {f"scenario.{name}": getattr(study.scenario, name) for name in SETTINGS}
    return dict(_entries_of(roots.items(), "", ()))


def differences(there: Mapping[str, str], here: Mapping[str, str]) -> list[str]:
    """A phrase for each difference, leaving out those inside something that already differs."""
    paths: list[str] = []
    for path in sorted(there.keys() | here.keys()):
        inside = tuple(outer + mark for outer in paths for mark in ".[")
        if there.get(path) != here.get(path) and not path.startswith(inside):
            paths.append(path)
    return [
        f"{path} is {there.get(path, 'absent')} there and {here.get(path, 'absent')} here"
        for path in paths
    ]


def _entries_of(parts: Parts, path: str, ancestors: tuple[int, ...]) -> Entries:
    for step, value in parts:
        if id(value) in ancestors:
            yield path + step, "a reference to its owner"
            continue
        text, inner = _take_apart(value)
        entries = _entries_of(inner, path + step, (*ancestors, id(value)))
        if isinstance(value, list | tuple | dict) and len(value) > MOST_ITEMS:
            text, entries = f"{text} {_digest(repr(sorted(entries)).encode())}", iter(())
        yield path + step, text
        yield from entries


def _take_apart(value: Any) -> tuple[str, Parts]:
    """A text for `value` itself, and the values inside it, each with its step of the path."""
    kind = type(value).__qualname__
    match value:
        case np.generic() if value.dtype.kind in "biuf" and value.itemsize <= 8:
            return _take_apart(value.item())
        case float() if value.is_integer() and abs(value) < 2**53:
            return str(int(value)), ()
        case None | int() | float() | complex() | str() | bytes() | range():
            text = repr(value)
            return text if len(text) <= MOST_ITEMS else f"{kind} {_digest(text.encode())}", ()
        case np.ndarray() if value.dtype.kind in "OT":
            return "array", [("[:]", value.tolist())]
        case np.ndarray() if not np.ma.isMaskedArray(value):
            little = np.ascontiguousarray(value, value.dtype.newbyteorder("<"))
            return f"{value.dtype.name}{list(value.shape)} {_digest(little.view(np.uint8))}", ()
        case list() | tuple():
            return kind, ((f"[{index}]", item) for index, item in enumerate(value))
        case dict():
            return kind, ((f"[{_key(key)}]", item) for key, item in value.items())
        case set() | frozenset():
            return "set", [("[:]", sorted(map(_key, value)))]
        case Configured():
            return kind, _dotted(_built_in_parts(value))
    if inspect.ismodule(value):
        return value.__name__, ()
    if inspect.isclass(value):
        return value.__qualname__, ()
    for function in (value, getattr(value, "__wrapped__", None)):  # Numba wraps functions
        if inspect.isfunction(function):
            return function.__qualname__, _dotted(_function_parts(function))
    return kind, _dotted(_pickled_parts(value))


def _built_in_parts(value: Configured) -> dict[str, Any]:
    _, arguments, progress, added = value.__reduce__()[2]
    # A fresh learner's state follows from its arguments, but its layout may differ by release.
    return {**arguments, **added, **({"state": progress} if getattr(value, "t", 0) else {})}


def _function_parts(function: Any) -> dict[str, Any]:
    parts = dict(inspect.getclosurevars(function).nonlocals)
    parts["<defaults>"] = function.__defaults__, function.__kwdefaults__
    if function.__name__ == "<lambda>":  # it has no name to be known by
        code = function.__code__
        constants = [item for item in code.co_consts if not inspect.iscode(item)]
        parts["<code>"] = code.co_code, code.co_names, constants
    return parts


def _pickled_parts(value: Any) -> dict[str, Any]:
    reducer = copyreg.dispatch_table.get(type(value))
    try:
        reduced: Any = reducer(value) if reducer else value.__reduce_ex__(4)
    except Exception:  # a lock, an open file or a connection: known by its class alone
        return {}
    if isinstance(reduced, str):
        return {"<name>": reduced}
    padded: list[Any] = [*reduced, None, None, None]
    arguments, state, items, pairs = padded[1:5]
    named = isinstance(state, dict) and all(isinstance(key, str) for key in state)
    rest = {
        "<arguments>": [argument for argument in arguments if argument is not type(value)],
        "<state>": [] if named or state is None else [state],
        "<items>": [*(items or ()), *(pairs or ())],
    }
    return {**(state if named else {}), **{name: part for name, part in rest.items() if part}}


def _dotted(attributes: Mapping[str, Any]) -> Parts:
    return ((f".{name}", value) for name, value in attributes.items())


def _key(value: Any) -> str:
    """Unlike `repr`, this holds no memory address."""
    return " ".join(text for _, text in _entries_of([("", value)], "", ()))


def _digest(data: Any) -> str:
    return f"#{hashlib.sha256(data).hexdigest()[:16]}"
