"""The keywords that describe a plan."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias, TypedDict

from numpy.typing import ArrayLike

from .strategy import Strategy

Pairs: TypeAlias = Mapping[Any, float] | Sequence[tuple[float, float | str]]


class Settings(TypedDict, total=False):
    """The settings of a plan. Each is a flag of the command, and `dpamp describe --help` has them.

    A list is a sequence, and a list of pairs is a sequence of tuples or a dictionary: so
    `--taps 1:0.5,2:0.1` is `taps={1: 0.5, 2: 0.1}`. `strategy` gives the noise as an object.
    """

    strategy: Strategy | None
    noise_multiplier: float | None
    # tools/update-tables writes from here
    schedule: str | None
    steps: int | None
    epochs: float | None
    rate: float | None
    participations: float | None
    batch_size: float | None
    records: int | None
    sigma: float | None
    clip_norm: float | None
    divisor: float | str | None
    taps: Pairs | None
    buffers: Pairs | None
    coefficients: ArrayLike | None
    preset: str | None
    bands: int | None
    decay: float | None
    dummy_law: str | None
    dummies: float | None
    dummy_shape: float | None
    honest_parties: int | None
    max_batch: int | None
    observable_counts: bool | None
    submodels: int | None
    dropout: float | None
    keep_probability: float | None
    dropout_units: int | None
    shared_fraction: float | None
    partition: Pairs | None
    separation: int | None
    release: str | None
    sigmas: ArrayLike | None
    sigma_decay: float | None
    clip_groups: ArrayLike | None
    automatic_clipping: float | None
    clip_scales: ArrayLike | None
    clip_quantile: float | None
    clip_rate: float | None
    clip_vote_share: float | None
    group_size: int | None
    examples_per_slot: int | None
    neighbours: str | None
    loss_bound: float | None
    parties: int | None
    # to here.
