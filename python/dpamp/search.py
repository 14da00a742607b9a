"""The searches for a plan."""

from dataclasses import dataclass
from typing import Unpack

from . import _c
from ._keywords import Keywords, given, refuse_together
from ._table import as_text
from .plan import Path, Plan, check_output
from .query import Accounting, accountant_for
from .result import Result, read_result
from .settings import Settings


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
    batch over the mean one. `kept_share` is the share of its records that a cut keeps, by which
    `rmse` is divided, and `dummy_share` the share of the kept slots that dummies take.
    """

    plan: Plan
    result: Result
    rmse: float
    unevenness: float
    kept_share: float
    dummy_share: float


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


def _named(keywords: Keywords) -> Keywords:
    """With any `strategy` as the setting that gives it."""
    if "strategy" not in keywords:
        return keywords
    named = dict(keywords)
    strategy = named.pop("strategy")
    name = "coefficients" if strategy.family == "bands" else strategy.family
    refuse_together(keywords, "strategy", name)
    return named | {name: getattr(strategy, name)}


def _candidates(ranking: _c.Ranking) -> list[Candidate]:
    return [
        Candidate(
            Plan._around(_c.ranking_plan(ranking, rank)),
            read_result(_c.ranking_result(ranking, rank), "sigma"),
            _c.ranking_rmse(ranking, rank),
            _c.ranking_unevenness(ranking, rank),
            _c.ranking_kept_share(ranking, rank),
            _c.ranking_dummy_share(ranking, rank),
        )
        for rank in range(_c.ranking_count(ranking))
    ]


def _start_search(keywords: Keywords) -> _c.Search:
    refuse_together(keywords, "bands", "max_bands")
    search = _c.search_from_settings(*as_text(_named(keywords)))
    _c.search_set_flat(search, keywords.get("flat", False))
    _c.search_set_workload(search, keywords.get("momentum", 0), keywords.get("learning_rates"))
    if "max_bands" in keywords:
        _c.search_set_bands(search, 1, keywords["max_bands"])
    if "state_bytes" in keywords:
        _c.search_set_state_bytes(search, keywords["state_bytes"])
    if "max_draws" in keywords:
        _c.search_set_max_draws(search, keywords["max_draws"])
    return search


def optimize(
    *,
    epsilon: float,
    delta: float,
    output: Path | None = None,
    **settings: Unpack[OptimizeKeywords],
) -> BestPlan:
    """Finds the schedule and noise with the least error under a budget, and calibrates them.

    For each parameter, the noise may hold `state_bytes`, by default none, and draw `max_draws`
    normals a step, by default 4. With `bands` or `max_bands` alone it tries only bands. It
    keeps to any `schedule` or `separation`, and with `flat` to batches of one expected size.
    Given `observable_counts` or `max_batch` and no `dummies`, it chooses the dummies.
    `momentum` and `learning_rates` set how the error is measured. It is also saved at `output`.
    """
    keywords = given(settings, OptimizeKeywords)
    check_output(output)
    search = _start_search(keywords)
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

    It needs `records`, `max_batch`, and `steps` or `epochs`. The default `schedule` is "poisson",
    or "minsep-allocation" for correlated noise. The plan is also saved at `output`.
    """
    keywords = given(settings, SearchKeywords)
    check_output(output)
    named = as_text(_named(keywords))
    padding = _c.pad_from_settings(accountant_for(keywords), *named, epsilon, delta)
    best = PaddedPlan._around(_c.padding_plan(padding))
    best.noise_per_record = _c.padding_noise_per_record(padding)
    best.dummy_share = _c.padding_dummy_share(padding)
    best.direct = Plan._around(_c.padding_direct_plan(padding))
    best.direct_noise_per_record = _c.padding_direct_noise_per_record(padding)
    return best._saved_at(output)
