"""Two processes under torchrun, beside one."""

import os
import socket
import subprocess
import sys

import pytest
import torch
import training
from training import PLANS, Job

from dpamp import Key

RUNS = [(number, "single") for number in range(len(PLANS))] + [(0, "loop"), (4, "loop")]


@pytest.fixture(scope="module")
def outcomes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ranks")
    halves = {(n, way): training.first_half(PLANS[n], way, key=Key.from_seed(7)) for n, way in RUNS}
    torch.save(halves, folder / "alone.pt")
    # torchrun's own store would listen on every interface.
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
        store = torch.distributed.TCPStore(
            "127.0.0.1", port, is_master=True, master_listen_fd=listener.detach()
        )
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2"]
    torchrun += [
        "--rdzv-backend=c10d",
        f"--rdzv-endpoint=127.0.0.1:{port}",
        "--local-addr=127.0.0.1",
    ]
    subprocess.run(
        [*torchrun, "--rdzv-conf=is_host=0", training.__file__, folder, str(port)],
        env=os.environ | {"GLOO_SOCKET_IFNAME": "lo", "TORCH_DISABLE_SHARE_RDZV_TCP_STORE": "1"},
        check=True,
        timeout=600,
    )
    del store
    return [torch.load(folder / f"{rank}.pt") for rank in range(2)]


@pytest.mark.parametrize("wrap", training.WRAPS)
@pytest.mark.parametrize("number, way", RUNS)
def test_the_bits_of_one_process_and_checkpoints_that_move(outcomes, number, way, wrap):
    alone = Job(PLANS[number], way, key=Key.from_seed(7)).train()
    for outcome in outcomes:
        saved_by_two, ended_by_two = outcome[number, way, wrap]
        assert torch.equal(ended_by_two, alone)
        assert torch.equal(training.second_half(saved_by_two, PLANS[number], way), alone)


def test_ranks_agree_after_a_resume_with_a_fresh_key(outcomes):
    assert torch.equal(outcomes[0]["fresh keys"], outcomes[1]["fresh keys"])


def test_tied_weights_and_mixed_precision_under_fsdp(outcomes):
    assert torch.equal(outcomes[0]["tied"], training.tied_in_bfloat16(is_sharded=False))


def test_records_go_together_on_each_rank(outcomes):
    alone = Job(PLANS[2], key=Key.from_seed(7)).train()
    assert torch.equal(outcomes[0]["together"], outcomes[1]["together"])
    torch.testing.assert_close(outcomes[0]["together"], alone, rtol=0, atol=1e-3)


def test_ranks_that_differ_are_refused(outcomes):
    for outcome in outcomes:
        assert "same plan" in outcome["two plans"]
        assert "same data set" in outcome["two data sets"]
        assert "same run" in outcome["two runs"]
        assert "same run" in outcome["two branches"]
        assert "DistributedDataParallel" in outcome["no wrapper"]
        assert "before they are clipped" in outcome["delayed"]
        assert "static_graph" in outcome["static"]
        assert "all processes" in outcome["two groups"]
