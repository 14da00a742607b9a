"""The same words give the same plan and answer in C, the command and Python."""

import json
import subprocess
from pathlib import Path

import command
import pytest

import dpamp
from dpamp import Plan, _table

HERE = Path(__file__).parent
BASE = {"schedule": "poisson", "steps": 4, "rate": 0.25, "sigma": 4}
BANDED = {"schedule": "cyclic-poisson"}
PARTS = [(3, 0), (4, 1), (2, "shared")]

# Each changes BASE, and no two give one plan.
CHANGES = [
    {},
    {"schedule": "allocation", "epochs": 2},
    {"rate": None, "participations": 1.5},
    {"rate": None, "steps": None, "records": 100, "batch_size": 30, "epochs": 1.5},
    {"records": 100, "max_batch": 60},
    {"clip_norm": 2},
    {"sigma": None, "noise_multiplier": 3},
    {"divisor": 7.5},
    {"schedule": "fixed", "taps": [(1, 0.5), (2, -0.125)]},
    {"schedule": "fixed", "buffers": [(0.5, 0.25)]},
    *({"schedule": "fixed", "preset": each} for each in ["lambda-cgd:0.5", "bisr:3", "blt:1"]),
    BANDED | {"coefficients": [0.8, 0.6]},
    BANDED | {"bands": 2},
    BANDED | {"bands": 2, "decay": 0.5},
    BANDED | {"separation": 2},
    {"dummies": 30},
    {"dummies": 30, "dummy_law": "poisson"},
    {"dummies": 30, "dummy_shape": 5},
    {"dummies": 30, "honest_parties": 2},
    {"dummies": 30, "observable_counts": True},
    {"dummies": 30, "divisor": "padded-count"},
    {"submodels": 2},
    {"submodels": 2, "shared_fraction": 0.5, "partition": PARTS},
    {"dropout": 0.95},
    {"dropout": 0.5, "shared_fraction": 0.5, "partition": PARTS},
    {"keep_probability": 0.25, "dropout_units": 3},
    {"release": "float"},
    {"sigmas": [4, 3, 2, 5]},
    {"sigma_decay": 0.9},
    {"clip_groups": [1, 2]},
    {"automatic_clipping": 0.01},
    {"clip_scales": [1, 0.5]},
    {"clip_quantile": 0.5},
    {"clip_quantile": 0.5, "clip_rate": 0.1, "clip_vote_share": 0.02},
    {"group_size": 2},
    {"examples_per_slot": 2},
    {"neighbours": "replace"},
    {"loss_bound": 5},
    {"dummies": 30, "parties": 3, "honest_parties": 2},
]
CASES = [{k: v for k, v in (BASE | change).items() if v is not None} for change in CHANGES]

# A plan keeps only what these lead to, or keeps them scaled.
NOT_KEPT = {"batch_size", "preset", "decay", "dropout", "coefficients"}


@pytest.fixture(scope="module")
def in_c(tmp_path_factory):
    program, package = tmp_path_factory.mktemp("c") / "plan", Path(dpamp.__file__).parent
    build = ["cc", HERE / "reference_plan.c", f"-I{HERE.parents[1] / 'include'}", "-o", program]
    subprocess.run([*build, package / "libdpamp.so", f"-Wl,-rpath,{package}"], check=True)
    return program


def test_every_setting_has_a_case_that_changes_the_hash():
    assert {name for case in CASES for name in case} == {*_table.NAMES, "noise_multiplier"}
    assert len({Plan(**case).hash for case in CASES}) == len(CASES)


@pytest.mark.parametrize("case", CASES, ids=map(str, CHANGES))
def test_the_three_agree(case, in_c):
    plan = Plan(**case)
    words = {k: "true" if v is True else command.spell(v) for k, v in case.items()}
    arguments = [word for pair in words.items() for word in pair]
    digest, epsilon = subprocess.check_output([in_c, *arguments], text=True).split()
    described = command.answer("describe", **case)
    assert digest == described["hash"] == plan.hash == Plan.from_json(plan.to_json()).hash
    from_command = command.answer("epsilon", delta=0.01, **case)["epsilon"]
    assert float(epsilon) == from_command == plan.epsilon(0.01).value
    ours = plan.describe()
    for name in case.keys() - NOT_KEPT - {"steps", "epochs", "noise_multiplier"}:
        assert json.loads(json.dumps(case[name])) == described[name] == plan.setting(name), name
        assert name in ours
    for name in ours.keys() & described.keys() - {"taps", "buffers"}:
        assert ours[name] == described[name], name
