"""An accountant for the events of Google's dp-accounting package."""

import math
from collections.abc import Iterator
from typing import Unpack

import dp_accounting
from dp_accounting import NeighboringRelation, dp_event

from ._keywords import given
from .errors import Error
from .ledger import Ledger
from .plan import Plan
from .pld import PLD
from .query import Accounting


class _Unsupported(Exception):
    def __init__(self, event: dp_accounting.DpEvent, reason: str) -> None:
        super().__init__(reason)
        self.event = event


def _leaves(
    event: dp_accounting.DpEvent, count: int
) -> Iterator[tuple[dp_accounting.DpEvent, int]]:
    """The events that `event` composes, each with its number of repeats."""
    if isinstance(event, dp_accounting.SelfComposedDpEvent):
        if event.count < 0:
            raise _Unsupported(event, "its count is negative")
        yield from _leaves(event.event, count * event.count)
    elif isinstance(event, dp_accounting.ComposedDpEvent):
        for part in event.events:
            yield from _leaves(part, count)
    else:
        yield event, count


def _composed(plds: list[PLD]) -> PLD:
    """In halves, since each composition copies both lists of operands."""
    if len(plds) <= 1:
        return plds[0] if plds else PLD.guarantee(0, 0).repeat(0)
    middle = len(plds) // 2
    return _composed(plds[:middle]).compose(_composed(plds[middle:]))


def _pld_of(event: dp_accounting.DpEvent) -> PLD:
    match event:
        case dp_accounting.NoOpDpEvent():
            return _composed([])
        case (
            dp_accounting.NonPrivateDpEvent()
            | dp_accounting.GaussianDpEvent(noise_multiplier=0)
            | dp_accounting.LaplaceDpEvent(noise_multiplier=0)
        ):
            return PLD.guarantee(0, 1)
        case dp_accounting.GaussianDpEvent():
            return PLD.gaussian(event.noise_multiplier)
        case dp_accounting.LaplaceDpEvent():
            return PLD.laplace(event.noise_multiplier)
        case dp_accounting.PoissonSampledDpEvent():
            return _pld_of(event.event).subsample(event.sampling_probability)
        case dp_accounting.SelfComposedDpEvent() | dp_accounting.ComposedDpEvent():
            return _composed([_pld_of(leaf).repeat(times) for leaf, times in _leaves(event, 1)])
    raise _Unsupported(event, f"libdpamp has no bound for a {type(event).__name__} in this place")


def _truncated_plan(event: dp_accounting.TruncatedSubsampledGaussianDpEvent, steps: int) -> Plan:
    if event.truncated_batch_size < 1:
        raise _Unsupported(event, "its batch size must be at least 1")
    return Plan(
        schedule="poisson",
        steps=steps,
        rate=event.sampling_probability,
        records=event.dataset_size,
        max_batch=event.truncated_batch_size,
        sigma=event.noise_multiplier,
    )


def _each_run(search: dp_event.RepeatAndSelectDpEvent) -> tuple[int, float, float]:
    """The steps, the rate and sigma."""
    match list(_leaves(search.event, 1)):
        case [(dp_accounting.GaussianDpEvent(noise_multiplier=sigma), steps)]:
            return steps, 1, sigma
        case [
            (
                dp_accounting.PoissonSampledDpEvent(event=dp_accounting.GaussianDpEvent()) as step,
                steps,
            )
        ]:
            return steps, step.sampling_probability, step.event.noise_multiplier
    raise _Unsupported(search, "each run must repeat one Gaussian step, which may be sampled")


def _translate(event: dp_accounting.DpEvent, count: int) -> tuple[PLD, Ledger]:
    """What no PLD describes goes in the ledger."""
    plds, ledger = [], Ledger()
    for leaf, times in _leaves(event, count):
        try:
            match leaf:
                case _ if times == 0:
                    pass
                # dp_accounting starts each calibration at sigma 0, which no plan has.
                case dp_accounting.TruncatedSubsampledGaussianDpEvent(noise_multiplier=0):
                    plds.append(PLD.guarantee(0, 1))
                case dp_event.RepeatAndSelectDpEvent() if _each_run(leaf)[2] == 0:
                    plds.append(PLD.guarantee(0, 1))
                case dp_accounting.TruncatedSubsampledGaussianDpEvent():
                    ledger.spend(_truncated_plan(leaf, times))
                case dp_accounting.ZCDpEvent(xi=0):
                    ledger.spend(zcdp=leaf.rho, count=times)
                case dp_event.RepeatAndSelectDpEvent():
                    steps, rate, sigma = _each_run(leaf)
                    plan = Plan(schedule="poisson", steps=steps, rate=rate, sigma=sigma)
                    ledger.spend(plan, best_of=leaf.mean, best_of_shape=leaf.shape, count=times)
                case _:
                    plds.append(_pld_of(leaf).repeat(times))
        except Error as refusal:
            raise _Unsupported(leaf, str(refusal)) from refusal
    return _composed(plds), ledger


class Accountant(dp_accounting.PrivacyAccountant):
    """A `PrivacyAccountant` for adding or removing one record.

    It supports Gaussian, Laplace, no-op and non-private events, in any nesting of composition and
    Poisson sampling. Outside any sampling it also supports truncated Poisson sampling of a
    Gaussian, rho-zCDP, and the best of repeated runs of DP-SGD. `supports` is false for any other
    event, and for numbers past the library's limits.
    """

    def __init__(
        self,
        neighboring_relation: NeighboringRelation = NeighboringRelation.ADD_OR_REMOVE_ONE,
        **accounting: Unpack[Accounting],
    ) -> None:
        if neighboring_relation != NeighboringRelation.ADD_OR_REMOVE_ONE:
            raise ValueError(f"only ADD_OR_REMOVE_ONE is supported, and not {neighboring_relation}")
        super().__init__(neighboring_relation)
        self._accounting = given(accounting, Accounting)

    def _maybe_compose(
        self, event: dp_accounting.DpEvent, count: int, do_compose: bool
    ) -> dp_accounting.PrivacyAccountant.CompositionErrorDetails | None:
        """The events that the base class keeps are all the state. `supports` counts 0."""
        if not do_compose:
            try:
                _translate(event, max(count, 1))
            except _Unsupported as refusal:
                return self.CompositionErrorDetails(refusal.event, str(refusal))
        return None

    def get_epsilon(self, target_delta: float) -> float:
        """Bounds epsilon at a delta from 0 to 1. At 0, only pure DP has a finite bound."""
        if target_delta == 1:
            return 0.0
        pld, ledger = _translate(self.ledger, 1)
        try:
            return pld.epsilon(target_delta, ledger=ledger, **self._accounting).value
        except Error as refusal:
            if target_delta == 0 and refusal.argument == "delta":
                return math.inf
            raise

    def get_delta(self, target_epsilon: float) -> float:
        """Bounds delta at an epsilon."""
        pld, ledger = _translate(self.ledger, 1)
        return pld.delta(target_epsilon, ledger=ledger, **self._accounting).value
