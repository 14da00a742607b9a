"""Differentially private training: batches, noise and accounting from one plan.

This binds libdpamp, which does all of the work. Keywords are the flags of the `dpamp` command.
`dpamp.torch`, `dpamp.flower`, `dpamp.opacus` and `dpamp.dp_accounting` are imported separately.
"""

from . import _c
from ._arrays import BFLOAT16
from .auditing import Audit, audit, count_correct, draw_coins
from .divisor import check_divisor
from .errors import (
    CancelledError,
    Error,
    FileError,
    InaccurateError,
    InternalError,
    InvalidError,
    OutOfMemoryError,
    OutOfOrderError,
    OverLimitError,
    UnsupportedError,
)
from .key import Key
from .ledger import Event, Ledger, Relation
from .party import Party, Server
from .people import Comparison, compare_sampling
from .plan import Guarantee, Plan, schedules
from .pld import PLD
from .query import Accounting, Curve, Query
from .report import Report
from .resources import Resources
from .result import Result
from .run import Checkpoint, Run, RunOptions
from .search import BestPlan, Candidate, PaddedPlan, optimize, pad
from .settings import Settings
from .strategy import Strategy
from .tally import Tally

__version__ = _c.version()

DUMMY: int = _c.DUMMY
"""The slot of a batch that holds no record."""

__all__ = [
    "BFLOAT16",
    "DUMMY",
    "PLD",
    "Accounting",
    "Audit",
    "BestPlan",
    "CancelledError",
    "Candidate",
    "Checkpoint",
    "Comparison",
    "Curve",
    "Error",
    "Event",
    "FileError",
    "Guarantee",
    "InaccurateError",
    "InternalError",
    "InvalidError",
    "Key",
    "Ledger",
    "OutOfMemoryError",
    "OutOfOrderError",
    "OverLimitError",
    "PaddedPlan",
    "Party",
    "Plan",
    "Query",
    "Relation",
    "Report",
    "Resources",
    "Result",
    "Run",
    "RunOptions",
    "Server",
    "Settings",
    "Strategy",
    "Tally",
    "UnsupportedError",
    "audit",
    "check_divisor",
    "compare_sampling",
    "count_correct",
    "draw_coins",
    "optimize",
    "pad",
    "schedules",
]
