"""The searches for a plan."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Unpack

from . import _c
from ._keywords import Keywords, given, needed, refuse_together
from ._table import start_builder
from .errors import InvalidError
from .plan import Path, Plan, check_output
from .query import Accounting, accountant_for
from .result import Result, read_result
from .settings import Settings

NOISE_SETTINGS = [
    "sigma",
    "noise_multiplier",
    "sigmas",
    "sigma_decay",
    "strategy",
    "preset",
    "taps",
    "buffers",
    "coefficients",
    "decay",
]
PADDING_SETTINGS = [
    "rate",
    "participations",
    "batch_size",
    "dummies",
    "dummy_law",
    "dummy_shape",
    "bands",
]


class SearchKeywords(Settings, Accounting, total=False):
    """A search takes the settings that it does not choose itself."""


class OptimizeKeywords(SearchKeywords, total=False):
    """See `optimize`."""

    state_bytes: int | None
    max_draws: int | None
    max_bands: int | None
    flat: bool | None
    momentum: float | None
    learning_rates: str | None


@dataclass(frozen=True)
class Candidate:
    """A plan that a search tried. Unless it won, it has no sigma: calibrate it before use.

    `result.value` is its sigma, which may be an estimate. `unevenness` is its largest expected
    batch over the mean one.
    """

    plan: Plan
    result: Result
    rmse: float
    unevenness: float


class BestPlan(Plan):
    """The calibrated winner of `optimize`. `candidates` has it first, then the others by error.

    `trade_offs` are estimates of what more or less memory and draws would give.
    """

    candidates: list[Candidate]
    trade_offs: list[Candidate]


class PaddedPlan(Plan):
    """The calibrated winner of `pad`, beside `direct`, the best "poisson" plan without dummies.

    The noise per record is sigma over the expected number of real records in a cut batch.
    `dummy_share` is the share of the kept slots that dummies take.
    """

    noise_per_record: float
    dummy_share: float
    direct: Plan
    direct_noise_per_record: float


def _refuse_chosen(keywords: Keywords, names: Sequence[str]) -> None:
    for name in names:
        if name in keywords:
            raise InvalidError(f"{name} cannot be given, since the search chooses it", name)


def _candidates(ranking: _c.Ranking) -> list[Candidate]:
    return [
        Candidate(
            Plan._around(_c.ranking_plan(ranking, rank)),
            read_result(_c.ranking_result(ranking, rank), "sigma"),
            _c.ranking_rmse(ranking, rank),
            _c.ranking_unevenness(ranking, rank),
        )
        for rank in range(_c.ranking_count(ranking))
    ]


def _start_search(keywords: Keywords) -> _c.Search:
    base = {name: value for name, value in keywords.items() if name not in ("separation", "bands")}
    builder = start_builder(base | {"schedule": "poisson"})
    if "steps" not in keywords:
        # Rounding the steps up must not rule out the schedules that need whole participations.
        _c.builder_set_participations(builder, keywords["epochs"])
    search = _c.search_create(_c.builder_build(builder))
    _c.search_set_schedule(search, keywords.get("schedule"))
    _c.search_set_separation(search, keywords.get("separation", 0))
    _c.search_set_flat(search, keywords.get("flat", False))
    _c.search_set_workload(search, keywords.get("momentum", 0), keywords.get("learning_rates"))
    return search


def _limit_noise(search: _c.Search, keywords: Keywords) -> None:
    refuse_together(keywords, "bands", "max_bands", "state_bytes")
    refuse_together(keywords, "bands", "max_bands", "max_draws")
    if "bands" in keywords:
        _c.search_set_bands(search, keywords["bands"], keywords["bands"])
    elif "max_bands" in keywords:
        _c.search_set_bands(search, 1, keywords["max_bands"])
    else:
        _c.search_set_state_bytes(search, keywords.get("state_bytes", 0))
    if "max_draws" in keywords:
        _c.search_set_max_draws(search, keywords["max_draws"])


def optimize(
    *,
    epsilon: float,
    delta: float,
    output: Path | None = None,
    **settings: Unpack[OptimizeKeywords],
) -> BestPlan:
    """Finds the schedule and noise with the least error under a budget, and calibrates them.

    For each parameter, the noise may hold `state_bytes`, by default none, and draw `max_draws`
    normals a step, by default 4. With `bands` or `max_bands` it keeps to bands instead. It also
    keeps to any `schedule` or `separation`, and with `flat` to batches of one expected size.
    `momentum` and `learning_rates` set how the error is measured. It is also saved at `output`.
    """
    keywords = given(settings, OptimizeKeywords)
    _refuse_chosen(keywords, NOISE_SETTINGS)
    check_output(output)
    search = _start_search(keywords)
    _limit_noise(search, keywords)
    ranking = _c.optimize(accountant_for(keywords), search, epsilon, delta)
    candidates = _candidates(ranking)
    best = BestPlan._around(candidates[0].plan._handle, candidates[0].result)
    best.candidates = candidates
    best.trade_offs = _candidates(_c.ranking_trade_offs(ranking))
    return best._saved_at(output)


def pad(
    *, epsilon: float, delta: float, output: Path | None = None, **settings: Unpack[SearchKeywords]
) -> PaddedPlan:
    """Finds the rate, dummies and sigma with the least noise per kept record.

    It needs `records`, `max_batch` and `steps`. `schedule` is "poisson", the default, or
    "allocation". The plan is also saved at `output`.
    """
    keywords = given(settings, SearchKeywords)
    _refuse_chosen(keywords, NOISE_SETTINGS + PADDING_SETTINGS)
    needed(keywords, "records")
    needed(keywords, "max_batch")
    check_output(output)
    # The search replaces the participations and the dummies, but a plan needs them.
    start = {"schedule": "poisson", "participations": 1, "dummies": 1} | keywords
    padding = _c.pad(
        accountant_for(keywords), _c.builder_build(start_builder(start)), epsilon, delta
    )

    best = PaddedPlan._around(_c.padding_plan(padding))
    best.noise_per_record = _c.padding_noise_per_record(padding)
    best.dummy_share = _c.padding_dummy_share(padding)
    best.direct = Plan._around(_c.padding_direct_plan(padding))
    best.direct_noise_per_record = _c.padding_direct_noise_per_record(padding)
    return best._saved_at(output)
