"""What is public about a run: what was asked for, its plan, and what it spends."""

import dataclasses
import functools
import json
import math
import secrets
import uuid
from pathlib import Path
from typing import Any, Self

from ..errors import InvalidError
from ..ledger import Ledger
from ..plan import Plan
from ..search import optimize

RUN, PLAN, LEDGER = "dpamp_run.json", "dpamp_plan.json", "dpamp_ledger.json"
REPORT = "dpamp_report.html"
COUNT_SHARES = 0.01, 0.1
LEAST_EPSILON_TO_COUNT = 1e-3
SEARCH_WORK, REPORT_WORK = 0.05, 0.02


def count_with_noise(count: int, epsilon: float) -> int:
    """Rounding alone would not do, since one record can carry a count over the edge.

    Two geometric numbers with the ratio 1 - 1/n differ by discrete Laplace noise, which costs
    log(n / (n - 1)) <= 1 / (n - 1) <= epsilon. The digits that are only noise are then dropped.
    """
    n = math.floor(1 / epsilon) + 2
    up, down = (sum(1 for _ in iter(lambda: secrets.randbelow(n), 0)) for _ in range(2))
    return round(count + up - down, 1 - len(str(n)))


def public_count(count: int, epsilon: float) -> tuple[int, float]:
    """A count and its cost. If the first is under ten times its noise, it pays for a finer one."""
    if epsilon < LEAST_EPSILON_TO_COUNT:
        raise InvalidError(f"epsilon is {epsilon}, too small to count the records: pass records=")
    cost = 0.0
    for share in COUNT_SHARES:
        noisy, cost = count_with_noise(count, share * epsilon), cost + share * epsilon
        if noisy * share * epsilon >= 10:
            break
    return noisy, cost


@dataclasses.dataclass
class Account:
    """It charges the whole plan from the start, since results may decide when a run stops.

    `request` has the keywords of `optimize`, or a given plan's hash and a delta.
    """

    name: str
    request: dict[str, Any]
    epsilon: float
    count_epsilon: float
    plan: Plan
    ledger: Ledger

    @classmethod
    def open(
        cls, request: dict[str, Any], plan: Plan | None, count: int, before: Ledger | None
    ) -> Self:
        """`count` is the true number of records, and is read only if nothing else gives one."""
        count_epsilon = 0.0
        if plan is None:
            settings = dict(request)
            if "records" not in request:
                noisy, count_epsilon = public_count(count, request["epsilon"])
                settings["epsilon"] -= count_epsilon
                settings["records"] = max(noisy, request["batch_size"])
            plan = optimize(**settings, work=SEARCH_WORK, progress=False)
        ledger = Ledger.from_json(before.to_json()) if before is not None else Ledger()
        ledger.spend(plan)
        if "epsilon" in request and before is None:
            epsilon = request["epsilon"]
        else:
            # The plan follows from the count, so only the plain sum of the two is proven.
            epsilon = ledger.epsilon(request["delta"], progress=False).value + count_epsilon
        if count_epsilon:
            ledger.spend(epsilon=count_epsilon, delta=0)
        return cls(uuid.uuid4().hex, request, float(epsilon), count_epsilon, plan, ledger)

    @classmethod
    def load(cls, folder: Path) -> Self:
        try:
            facts = json.loads((folder / RUN).read_bytes())
            return cls(**facts, plan=Plan.load(folder / PLAN), ledger=Ledger.load(folder / LEDGER))
        except (json.JSONDecodeError, UnicodeDecodeError, TypeError) as error:
            raise InvalidError(f"{folder / RUN} is damaged: {error}") from error

    def save(self, folder: Path) -> None:
        facts = {key: getattr(self, key) for key in ["name", "request", "epsilon", "count_epsilon"]}
        # Ledger.save would add this to the ledger of a model that is being overwritten.
        (folder / LEDGER).write_text(self.ledger.to_json())
        (folder / PLAN).write_text(self.plan.to_json())
        (folder / RUN).write_text(json.dumps(facts, indent=2) + "\n")
        (folder / REPORT).write_text(self._page, encoding="utf-8")

    @property
    def claim(self) -> str:
        shown = self.epsilon if math.isinf(self.epsilon) else math.ceil(self.epsilon * 1e3) / 1e3
        return f"epsilon {shown:g} at delta {self.request['delta']:g}"

    @functools.cached_property
    def _page(self) -> str:
        note = "Results on the evaluation set have no noise, and are not covered."
        if self.count_epsilon:
            note += (
                f" The plan was made from a noisy count of the records, at a cost of epsilon "
                f"{self.count_epsilon:g}. Since the one follows from the other, the figure to "
                f"quote is their plain sum: {self.claim}."
            )
        report = self.ledger.report(self.request["delta"], work=REPORT_WORK, progress=False)
        return report.to_html(title=f"Private training with {self.claim}", note=note)
