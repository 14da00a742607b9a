"""The immutable, public description of one private training run."""

import functools
import os
from collections.abc import Iterator
from typing import Any, NamedTuple, Self, TypeAlias, Unpack, cast

import numpy as np
from numpy.typing import NDArray

from . import _c, _foreign, _table
from ._keywords import Keywords, given, refuse_together, spelling
from .errors import InaccurateError, InvalidError, UnsupportedError
from .key import Key
from .query import Accountable, Accounting, Query, accountant_for
from .resources import Resources, silent_context
from .result import Result, read_result
from .settings import Settings
from .strategy import Strategy

Path: TypeAlias = str | os.PathLike[str]


class PlanKeywords(Settings, Resources, total=False):
    """The resources are for finding the best bands."""


class Guarantee(NamedTuple):
    """What calibration proved for a plan alone."""

    epsilon: float
    delta: float
    method: str


class Plan(Accountable):
    """One run's schedule, noise and clipping. Its sampler, noise and accountant all read it.

    >>> plan = Plan(schedule="poisson", rate=256 / 60000, steps=14063, sigma=1.1)
    >>> round(plan.epsilon(1e-5).value, 2)
    2.38

    A property for a setting that was not given is None. `result` is the answer of the call that
    calibrated this plan, and is not saved with it.
    """

    result: Result | None = None

    def __init__(self, **settings: Unpack[PlanKeywords]) -> None:
        """See `Settings` for the keywords."""
        self._handle = _c.builder_build(_table.start_builder(given(settings, PlanKeywords)))

    @classmethod
    def _around(cls, handle: _c.Plan, result: Result | None = None) -> Self:
        plan = cls.__new__(cls)
        plan._handle = handle if handle.owner is None else _c.plan_copy(handle)
        plan.result = result
        return plan

    def _subject(self, keywords: Keywords) -> tuple[_c.Accountant, _c.Plan]:
        return accountant_for(keywords), self._handle

    @staticmethod
    def load(path: Path) -> "Plan":
        """Reads a plan that `save` or the command wrote."""
        return Plan._around(_c.plan_load(path))

    @staticmethod
    def from_json(text: str) -> "Plan":
        """Reads what `to_json` gave."""
        encoded = text.encode()
        return Plan._around(_c.plan_from_json(encoded, len(encoded)))

    def save(self, path: Path) -> None:
        """Writes the plan. It never replaces a ledger, a tally or a checkpoint."""
        _c.plan_save(self._handle, path)

    def to_json(self) -> str:
        """The text of the plan's file."""
        return _c.plan_to_json(self._handle)

    def with_sigma(self, sigma: float) -> "Plan":
        """A copy with this noise multiplier, and with no recorded guarantee."""
        builder = _c.builder_from_plan(self._handle)
        _c.builder_set_sigma(builder, sigma)
        return Plan._around(_c.builder_build(builder))

    def with_curve(self, delta: float | None = None, **accounting: Unpack[Accounting]) -> "Plan":
        """A copy that records its whole curve, if only Monte Carlo accounting gives that.

        Ledgers compose the copy far more tightly, and its curves and reports draw no samples. The
        curve is tightest near `delta`, by default the plan's own.
        """
        subject = self._subject(given(accounting, Accounting))
        return Plan._around(_c.certify_curve(*subject, delta or 0))

    @property
    def has_curve(self) -> bool:
        """Whether it records a curve from `with_curve`."""
        return _c.plan_has_curve(self._handle)

    def epsilon(
        self, delta: float, *, steps_done: int | None = None, **query: Unpack[Query]
    ) -> Result:
        """Bounds epsilon at `delta`, for the whole run or its first `steps_done` steps."""
        if steps_done is None:
            return super().epsilon(delta, **query)
        subject = self._subject(given(query, Query))
        return read_result(_c.epsilon_so_far(*subject, steps_done, delta), "epsilon")

    def delta(
        self, epsilon: float, *, samples: int | None = None, **query: Unpack[Query]
    ) -> Result:
        """Bounds delta at `epsilon`. With `samples` it estimates delta, which is no guarantee."""
        if samples is None:
            return super().delta(epsilon, **query)
        refuse_together({"samples": samples, **query}, "samples", "max_samples")
        subject = self._subject(given(query, Query))
        return read_result(_c.estimate_delta(*subject, epsilon, samples), "delta")

    def calibrate(
        self, epsilon: float, delta: float, *, output: Path | None = None, **query: Unpack[Query]
    ) -> "Plan":
        """A copy with the least sigma that meets the budget, which is also saved at `output`."""
        check_output(output)
        handle, result = _c.calibrate(*self._subject(given(query, Query)), epsilon, delta)
        return Plan._around(handle, read_result(result, "sigma"))._saved_at(output)

    def _saved_at(self, output: Path | None) -> Self:
        if output is not None:
            self.save(output)
        return self

    def most_steps(self, epsilon: float, delta: float, **query: Unpack[Query]) -> int:
        """How many of the plan's steps the budget allows."""
        steps = np.zeros(1, np.uint64)
        _c.most_steps(*self._subject(given(query, Query)), epsilon, delta, steps)
        return int(steps[0])

    def sample(
        self,
        records: int | None = None,
        *,
        seed: int | None = None,
        threads: int | None = None,
        memory_limit: int | None = None,
    ) -> Iterator[NDArray[np.int64]]:
        """Draws each step's batch: indices of records, and `DUMMY`. They must stay secret.

        `records` is the true size of the data set, and by default the plan's. Batches from a `seed`
        are not private.
        """
        records = self.records if records is None else records
        if records is None:
            raise InvalidError("records is needed, since the plan has none", "records")
        if self.honest_parties is not None:
            raise UnsupportedError("each honest party draws only a share of the plan's dummies")
        key = Key() if seed is None else Key.from_seed(seed)
        limits = given({"threads": threads, "memory_limit": memory_limit}, Resources)
        context = silent_context(limits)
        sampler = _c.sampler_create(context, self._handle, key._handle, records)
        return _batches(sampler, _c.padder_create(context, self._handle, key._handle), self.steps)

    def sigma_at(self, step: int) -> float:
        """The noise multiplier of a step, counting from 0."""
        sigma = np.zeros(1)
        _c.plan_step_sigma(self._handle, step, sigma)
        return float(sigma[0])

    def largest_batch(self, chance: float = 1e-6) -> int:
        """A size to plan memory by: a run has a larger batch with at most this probability."""
        size = np.zeros(1, np.uint64)
        _c.plan_largest_batch(self._handle, chance, size)
        return int(size[0])

    def setting(self, name: str) -> Any:
        """The value of any of `Settings`, or None if the plan does not have it."""
        return _table.setting(self._handle, name)

    def describe(
        self,
        *,
        dimension: int | None = None,
        momentum: float = 0,
        learning_rates: str = "constant",
    ) -> dict[str, Any]:
        """The settings, the guarantee, the error and the hash.

        With `dimension`, the number of parameters, it adds the bytes that the noise will hold.
        """
        strategy = self.strategy
        facts = {name: self.setting(name) for name in _table.NAMES if name != "epochs"}
        facts |= {name: getattr(self, name) for name in DESCRIBED}
        facts |= {name: getattr(strategy, name) for name in DESCRIBED_OF_STRATEGY}
        if self.guarantee is not None:
            # The conditions are the whole plan's however few steps are counted.
            conditions = self.epsilon(self.guarantee.delta, steps_done=0)
            facts |= self.guarantee._asdict()
            facts |= {"neighbours": conditions.neighbours, "note": conditions.note or None}
        if not _c.plan_sigma_changes(self._handle):
            errors = strategy.error(self.steps, momentum=momentum, learning_rates=learning_rates)
            for name, error in zip(["rmse", "max_error"], errors, strict=True):
                facts[name if self.sigma else name + "_per_sigma"] = error * (self.sigma or 1)
        if dimension is not None:
            facts["noise_bytes"] = strategy.noise_bytes(dimension)
        return {name: value for name, value in facts.items() if value not in (None, {})}

    @property
    def guarantee(self) -> Guarantee | None:
        """The guarantee that calibration recorded."""
        epsilon, delta, method = np.zeros(1), np.zeros(1), np.zeros(1, np.intc)
        try:
            _c.plan_guarantee(self._handle, epsilon, delta, method)
        except InvalidError:
            return None
        return Guarantee(float(epsilon[0]), float(delta[0]), spelling(_c.Method(method[0])))

    @functools.cached_property
    def _learning_rate_factors(self) -> tuple[float | None, float | None]:
        sgd, adam = np.zeros(1), np.zeros(1)
        try:
            _c.plan_learning_rate_factors(None, self._handle, sgd, adam)
        except (InvalidError, UnsupportedError, InaccurateError):
            return None, None
        return float(sgd[0]), float(adam[0])

    @property
    def learning_rate_factor_sgd(self) -> float | None:
        """Multiply a rate of SGD that suited DP-SGD at this budget by it. It needs a guarantee."""
        return self._learning_rate_factors[0]

    @property
    def learning_rate_factor_adam(self) -> float | None:
        """The same for Adam. Either factor is where tuning starts."""
        return self._learning_rate_factors[1]

    @property
    def hash(self) -> str:
        """A hash of all that decides the run, the same on every machine."""
        digest = np.zeros(_c.PLAN_HASH_BYTES, np.uint8)
        _c.plan_hash(self._handle, digest, len(digest))
        return digest.tobytes().hex()

    @property
    def schedule(self) -> str:
        """How records are drawn."""
        return _c.plan_schedule(self._handle)

    @property
    def steps(self) -> int:
        """The steps of the whole run."""
        return _c.plan_steps(self._handle)

    @property
    def repeats(self) -> int:
        """How often the schedule repeats, which `epochs` sets when it is given beside `steps`."""
        return _c.plan_epochs(self._handle)

    @property
    def passes(self) -> float:
        """How often a record takes part in the whole run, on average."""
        return self.participations * self.repeats

    @property
    def rate(self) -> float:
        """The share of the steps in which a record takes part."""
        return _c.plan_rate(self._handle)

    @property
    def participations(self) -> float:
        """How often a record takes part, on average, before the schedule repeats."""
        return _c.plan_participations(self._handle)

    @property
    def batch_size(self) -> float | None:
        """The mean number of records in a batch, before it is padded or cut."""
        return _c.plan_batch_size(self._handle) or None

    @property
    def records(self) -> int | None:
        """The public, nominal number of records."""
        return _c.plan_records(self._handle) or None

    @property
    def separation(self) -> int:
        """The fewest steps from one participation of a record to its next."""
        return _c.plan_separation(self._handle)

    @property
    def sigma(self) -> float | None:
        """The noise multiplier, of the first step if it changes."""
        return _c.plan_sigma(self._handle) or None

    @property
    def strategy(self) -> Strategy:
        """How the noise is correlated."""
        return Strategy(_c.plan_strategy(self._handle))

    @property
    def release(self) -> str:
        """How the noise is added: "exact" or "float"."""
        return spelling(_c.plan_release(self._handle))

    @property
    def clip_norm(self) -> float:
        """The bound on the norm of a record's gradient."""
        return _c.plan_clip_norm(self._handle)

    @property
    def clip_groups(self) -> list[float] | None:
        """The weights of the groups that are clipped on their own."""
        return cast(list[float] | None, self.setting("clip_groups"))

    @property
    def automatic_clipping(self) -> float | None:
        """The stability of automatic clipping."""
        return _c.plan_clip_stability(self._handle) or None

    @property
    def clip_scales(self) -> list[float] | None:
        """The scales of the clip norm, from the first step to the last."""
        return cast(list[float] | None, self.setting("clip_scales"))

    @property
    def clip_quantile(self) -> float | None:
        """The quantile of the gradients' norms that the clip norm follows."""
        return _c.plan_clip_quantile(self._handle) or None

    @property
    def divisor(self) -> float | str | None:
        """What the noisy sum is divided by: a number, or "padded-count"."""
        return cast(float | str | None, self.setting("divisor"))

    @property
    def dummies(self) -> float | None:
        """The mean number of dummies in a batch."""
        return _c.plan_dummy_mean(self._handle) or None

    @property
    def dummy_law(self) -> str | None:
        """The law of the number of dummies: "negbin" or "poisson"."""
        return _c.plan_setting(self._handle, "dummy_law") or None

    @property
    def dummy_shape(self) -> float | None:
        """The shape of the "negbin" law."""
        return _c.plan_dummy_shape(self._handle) or None

    @property
    def honest_parties(self) -> int | None:
        """The number of honest parties that share the dummies."""
        return _c.plan_honest_parties(self._handle) or None

    @property
    def max_batch(self) -> int | None:
        """The size to which larger batches are cut."""
        return _c.plan_max_batch(self._handle) or None

    @property
    def unit(self) -> str:
        """What the guarantee protects: a "record" or a "person"."""
        return spelling(_c.plan_unit(self._handle))

    @property
    def group_size(self) -> int | None:
        """The most examples of one person that are kept, if the plan samples examples."""
        return _c.plan_group_size(self._handle) or None

    @property
    def examples_per_slot(self) -> int | None:
        """The examples in a slot, if the plan samples people."""
        return _c.plan_examples_per_slot(self._handle) or None

    @property
    def parts(self) -> int:
        """The number of submodels or dropout units, which is 1 if the model is not split."""
        return _c.plan_parts(self._handle)

    @property
    def keep_probability(self) -> float | None:
        """The probability that dropout keeps a unit."""
        return _c.plan_keep_probability(self._handle) or None

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Plan) and self.hash == other.hash

    def __hash__(self) -> int:
        return hash(self.hash)

    def __reduce__(self) -> tuple[Any, ...]:
        return Plan.from_json, (self.to_json(),)

    def __repr__(self) -> str:
        return (
            f"<dpamp.Plan schedule={self.schedule} steps={self.steps} rate={self.rate:.6g} "
            f"sigma={self.sigma} strategy={self.strategy}>"
        )


DESCRIBED = [
    name
    for name, member in vars(Plan).items()
    if isinstance(member, property) and name not in ("guarantee", "strategy")
]
DESCRIBED_OF_STRATEGY = ["family", "bands", "taps", "buffers", "state_bytes", "draws"]


def check_output(output: Path | None) -> None:
    """Fails before long work if its plan could not be saved."""
    if output is not None:
        _c.check_save_path(output, _c.FileKind.PLAN)


def _batches(sampler: _c.Sampler, padder: _c.Padder, steps: int) -> Iterator[NDArray[np.int64]]:
    count = np.zeros(1, np.uint64)
    for step in range(steps):
        address = _c.sampler_batch(sampler, step, count)
        records = _foreign.view(address, int(count[0]), np.int64)
        address = _c.padder_pad(padder, step, records, len(records), count)
        yield _foreign.view(address, int(count[0]), np.int64).copy()


def schedules() -> list[str]:
    """The names of the schedules."""
    names: list[str] = []
    while name := _c.schedule_name(len(names)):
        names.append(name)
    return names
