"""Each way gives the clipped sum of single records, and one record moves it by its own part."""

import pytest
import torch
import updates
import zoo

CASES = [(make, [*updates.WAYS, None]) for make in zoo.TOGETHER]
CASES += [(make, ["loop", None]) for make in zoo.BY_DEFAULT]


@pytest.mark.parametrize("make, ways", CASES, ids=[make.__name__ for make, _ in CASES])
def test_a_model_beside_a_loop_over_its_records(make, ways):
    torch.manual_seed(0)
    case = make()
    batches = [case.collate([record]) for record in case.records]
    rows = updates.each_gradient(case.model, batches, case.loss)
    norms = rows.norm(dim=1, keepdim=True)
    clip = norms.median().item()
    clipped, plan = rows * clip / norms.clamp(min=clip), updates.every_record(clip_norm=clip)

    def total(way, records):
        return updates.clipped_sum(
            way, case.model, records, case.loss, plan, collate_fn=case.collate
        )

    for way in ways:
        # The strange record comes first, where it is also the stand-in and shifts every other.
        whole, without = total(way, case.records[::-1]), total(way, case.records[-2::-1])
        alone = total(way, case.records[-1:])
        assert (whole - clipped.sum(0)).norm() < case.error * clipped.norm(dim=1).sum(), way
        assert torch.equal(whole - without, alone), way
        assert alone.norm() <= clip, way
