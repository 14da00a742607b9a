"""A record of the privacy that has been spent."""

import collections
import contextlib
import json
import math
import os
import pathlib
from collections.abc import Iterator
from typing import Any, Self, TypedDict, Unpack

from . import _c
from ._keywords import Keywords, choice, given, refuse_together, refuse_without
from .errors import InvalidError
from .plan import Path, Plan
from .query import Accountable, accountant_for


class Relation(TypedDict, total=False):
    """What a ledger's guarantees are for. Each event must be stated for this.

    `unit` is "record", or "person", which is the default with a `group_size`. `neighbours` is
    "add-or-remove" or "replace". With none of these, a ledger follows its first entry.
    """

    unit: str | None
    group_size: int | None
    neighbours: str | None


class Event(TypedDict, total=False):
    """What `Ledger.spend` records, `count` times over.

    With a plan, `steps_done` counts only its first steps. `best_of` is the mean of a random number
    of its runs, of which only the best is released; `best_of_shape` is that number's law.

    Without one, the event is one of these: Gaussian noise of `gaussian` times the L2 sensitivity;
    Laplace noise of `laplace` times the L1 sensitivity, perhaps on a secret sample at
    `laplace_rate`; discrete Gaussian noise of parameter `discrete_gaussian` on an integer of this
    `sensitivity`; a mechanism with `zcdp` as its rho; or any that meets `epsilon` and `delta`.
    """

    steps_done: int | None
    best_of: float | None
    best_of_shape: float | str | None
    gaussian: float | None
    laplace: float | None
    laplace_rate: float | None
    discrete_gaussian: float | None
    sensitivity: int | None
    zcdp: float | None
    epsilon: float | None
    delta: float | None
    count: int | None


def _check_event(event: Keywords) -> None:
    refuse_together(event, "plan", "gaussian", "laplace", "discrete_gaussian", "zcdp", "epsilon")
    refuse_together(event, "steps_done", "best_of")
    for name, other in [
        ("steps_done", "plan"),
        ("best_of", "plan"),
        ("best_of_shape", "best_of"),
        ("laplace_rate", "laplace"),
        ("sensitivity", "discrete_gaussian"),
        ("epsilon", "delta"),
        ("delta", "epsilon"),
    ]:
        refuse_without(event, name, other)


def _spend_event(handle: _c.Accountant, event: Keywords) -> None:
    count = event.get("count", 1)
    if "gaussian" in event:
        _c.accountant_spend_gaussian(handle, event["gaussian"], count)
    elif "laplace_rate" in event:
        _c.accountant_spend_sampled_laplace(handle, event["laplace"], event["laplace_rate"], count)
    elif "laplace" in event:
        _c.accountant_spend_laplace(handle, event["laplace"], count)
    elif "discrete_gaussian" in event:
        sigma, sensitivity = event["discrete_gaussian"], event.get("sensitivity", 1)
        _c.accountant_spend_discrete_gaussian(handle, sigma, sensitivity, count)
    elif "zcdp" in event:
        _c.accountant_spend_zcdp(handle, event["zcdp"], count)
    elif "epsilon" in event:
        _c.accountant_spend_guarantee(handle, event["epsilon"], event["delta"], count)
    else:
        raise InvalidError("nothing to spend: give a plan, or an event such as gaussian")


def _set_relation(handle: _c.Accountant, relation: Keywords) -> None:
    if relation:
        unit = relation.get("unit", "person" if "group_size" in relation else "record")
        _c.accountant_set_relation(
            handle,
            choice("unit", unit, _c.Unit),
            relation.get("group_size", 0),
            choice("neighbours", relation.get("neighbours", "add-or-remove"), _c.Neighbours),
        )


def _totals(ledger: "Ledger") -> tuple[object, collections.Counter[str]]:
    document = json.loads(ledger.to_json())
    totals: collections.Counter[str] = collections.Counter()
    for entry in document["entries"]:
        mechanism = {key: entry[key] for key in entry if key not in ("count", "spender", "run")}
        totals[json.dumps(mechanism)] += entry["count"]
    return document.get("relation"), totals


class Ledger(Accountable):
    """What has been spent, by mechanisms whose parameters were fixed in advance.

    Its queries answer for the ledger alone. Pass it as `ledger` to a plan's to count both.
    """

    def __init__(self, **relation: Unpack[Relation]) -> None:
        """Starts an empty ledger."""
        self._handle = _c.accountant_create(None)
        _set_relation(self._handle, given(relation, Relation))

    @classmethod
    def _around(cls, handle: _c.Accountant) -> Self:
        ledger = cls.__new__(cls)
        ledger._handle = handle
        return ledger

    def _subject(self, keywords: Keywords) -> tuple[_c.Accountant, None]:
        if "ledger" in keywords:
            raise TypeError("unexpected keyword ledger: a ledger answers for itself")
        return accountant_for({**keywords, "ledger": self}), None

    @classmethod
    def load(cls, path: Path) -> Self:
        """Reads a ledger that `save` or the command wrote."""
        return cls._around(_c.accountant_load(None, path))

    @classmethod
    def from_json(cls, text: str) -> Self:
        """Reads what `to_json` gave."""
        encoded = text.encode()
        return cls._around(_c.accountant_from_json(None, encoded, len(encoded)))

    @classmethod
    @contextlib.contextmanager
    def open(
        cls, path: Path, *, create: bool = False, **relation: Unpack[Relation]
    ) -> Iterator[Self]:
        """Loads a ledger for a `with` block, and saves it at the end, even after an exception.

        Others may spend meanwhile: the file keeps their entries, but this ledger does not see them.
        With `create` the file must not exist, and otherwise it must.
        """
        path = pathlib.Path(os.fsdecode(path)).absolute()  # The block may change the folder.
        exists = os.path.exists(path)
        if exists and create:
            raise InvalidError(f"{path} exists; leave create out to add to it", "path")
        if not exists and not create:
            raise InvalidError(f"{path} does not exist; pass create=True to start it", "path")
        ledger = cls.load(path) if exists else cls()
        _set_relation(ledger._handle, given(relation, Relation))
        _c.check_save_path(path, _c.FileKind.LEDGER)
        try:
            yield ledger
        finally:
            ledger.save(path)

    def save(self, path: Path) -> None:
        """Adds to the file whatever spending of this ledger it lacks, and drops none of its own."""
        _c.accountant_save(self._handle, path)

    def to_json(self) -> str:
        """The text of the ledger's file."""
        return _c.accountant_to_json(self._handle)

    def _spends_as(self, other: "Ledger") -> bool:
        """Whether both hold the same mechanisms as often, whoever spent them."""
        return _totals(self) == _totals(other)

    def spend(self, plan: Plan | None = None, **event: Unpack[Event]) -> None:
        """Records one run of `plan`, or an event. See `Event` for the keywords."""
        keywords = given(event, Event)
        if plan is not None:
            keywords["plan"] = plan
        _check_event(keywords)
        if plan is None:
            _spend_event(self._handle, keywords)
        elif "best_of" in keywords:
            shape = keywords.get("best_of_shape", 1)
            law = keywords["best_of"], math.inf if shape == "poisson" else shape
            _c.accountant_spend_best_of(self._handle, plan._handle, *law, keywords.get("count", 1))
        else:
            refuse_together(keywords, "count", "plan")
            steps = keywords.get("steps_done", plan.steps)
            _c.accountant_spend_plan(self._handle, plan._handle, steps)

    @property
    def entries(self) -> int:
        """The number of different mechanisms."""
        return _c.accountant_entries(self._handle)

    def __reduce__(self) -> tuple[Any, ...]:
        return Ledger.from_json, (self.to_json(),)

    def __repr__(self) -> str:
        return f"<dpamp.Ledger entries={self.entries}>"
