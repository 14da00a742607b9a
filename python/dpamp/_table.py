"""Keywords to the text that the library's table of settings reads, and back."""

import ctypes
import itertools
import numbers
from collections.abc import Mapping, Sequence
from typing import Any

from . import _arrays, _c, _foreign
from ._keywords import Keywords, only, refuse_together
from .resources import Resources, watched_context

NAMES = list(itertools.takewhile(bool, map(_c.setting_name, itertools.count())))
STRATEGY_NAMES = ["preset", "taps", "buffers", "coefficients", "bands", "decay"]


def _numeral(name: str, value: Any) -> str:
    """A fourth decimal tells the library that the dot in 1.024 does not group digits."""
    number = _foreign.float_of(name, value, float)
    if isinstance(value, numbers.Integral):
        return str(int(value))
    digits = repr(number)
    return digits + "0" if digits[-4:-3] == "." else digits


def _word_or_numeral(name: str, value: Any) -> str:
    return value if isinstance(value, str) and value[:1].isalpha() else _numeral(name, value)


def _text(name: str, value: Any) -> str:
    match _c.setting_type(name):
        case "switch":
            return str(_foreign.bool_of(name, value, bool)).lower()
        case "word":
            return value if isinstance(value, str) else _foreign.refuse_type(name, value, "text")
        case "list":
            return ",".join(map(repr, _arrays.reals(name, value).tolist()))
        case "pairs":
            pairs = value.items() if isinstance(value, Mapping) else value
            return ",".join(f"{_numeral(name, a)}:{_word_or_numeral(name, b)}" for a, b in pairs)
    return _word_or_numeral(name, value)


def _array(texts: Sequence[bytes | None]) -> ctypes.c_void_p:
    """The pointer keeps the array alive, and the array the texts."""
    return ctypes.cast((ctypes.c_char_p * len(texts))(*texts), ctypes.c_void_p)


def as_text(keywords: Keywords) -> tuple[ctypes.c_void_p, ctypes.c_void_p, int]:
    """The names, the values and the number of the keywords that are settings."""
    for name in STRATEGY_NAMES:
        refuse_together(keywords, "strategy", name)
    names = [name for name in keywords if _c.setting_type(name)]
    values = [_foreign.text_of(name, _text(name, keywords[name])) for name in names]
    return _array(list(map(str.encode, names))), _array(values), len(names)


def start_builder(keywords: Keywords) -> _c.Builder:
    """Applies the keywords that are settings."""
    context = watched_context(only(keywords, Resources))
    builder = _c.builder_from_settings(context, *as_text(keywords))
    if "strategy" in keywords:
        _c.builder_set_strategy(builder, keywords["strategy"]._handle)
    return builder


def _half(text: str) -> int | float | str:
    return text if text.isalpha() else int(text) if text.isdigit() else float(text)


def setting(plan: _c.Plan, name: str) -> Any:
    """The value as its keyword takes it, or None if the plan does not have it."""
    text = _c.plan_setting(plan, name)
    if not text:
        return None
    match _c.setting_type(name):
        case "switch":
            return text == "true"
        case "count":
            return int(text)
        case "list":
            return [float(item) for item in text.split(",")]
        case "pairs":
            return [list(map(_half, item.split(":"))) for item in text.split(",")]
    return text if text[0].isalpha() else float(text)
