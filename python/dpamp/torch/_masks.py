"""Plans with submodels or dropout units."""

import numpy as np
from numpy.typing import NDArray

from ..plan import Plan
from ..run import Run


def splits_the_model(plan: Plan) -> bool:
    return plan.parts > 1 or plan.keep_probability is not None


def mask_of(run: Run, slot: int) -> NDArray[np.bool_]:
    """Whether the slot trains each submodel, or keeps each dropout unit."""
    if run.plan.keep_probability is not None:
        return run.dropout_mask(slot)
    return np.equal(np.arange(run.plan.parts), run.submodel(slot))
