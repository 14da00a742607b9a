"""The flags for the kinds of clipping."""

import json
import unittest

from harness import POISSON, CommandTest

PLAN = f"{POISSON} --records 1000"
BUDGET = "--epsilon 1 --delta 1e-5"

SAVED = {
    "--clip-groups 1:2,3": {"weights": [1, 1, 3]},
    "--automatic-clipping 0.01 --clip-scales 1,0.5": {"scales": [1, 0.5], "stability": 0.01},
    "--clip-quantile 0.9": {"quantile": 0.9, "rate": 0.2, "vote_share": 0.01},
}

REFUSED = {
    "--clip-groups 1,0": "--clip-groups: clip_groups[1] is 0",
    "--clip-scales 1,-1": "--clip-scales: clip_scales[1] is -1",
    "--automatic-clipping 0": "--automatic-clipping: automatic_clipping is",
    "--clip-quantile 0": "--clip-quantile: clip_quantile is",
    "--clip-quantile 50": "--clip-quantile: clip_quantile is 50",
    "--clip-quantile 0.5 --clip-rate 3": "--clip-rate: clip_rate is 3",
    "--clip-quantile 0.5 --clip-vote-share 1": "--clip-vote-share: clip_vote_share is 1",
    "--clip-rate 0.1": "clip_rate needs clip_quantile",
    "--clip-quantile 0.5 --clip-scales 1": "cannot be combined with a schedule",
    "--clip-quantile 0.5 --submodels 2": "that the vote_share",
}


class ClippingTest(CommandTest):
    def test_each_kind_is_saved_and_needs_the_same_sigma(self):
        sigma = self.answer(f"calibrate {PLAN} {BUDGET}")["sigma"]
        for flags, member in SAVED.items():
            answer = self.answer(f"calibrate {PLAN} {BUDGET} {flags} --output plan.json")
            self.assertEqual(answer["sigma"], sigma)
            saved = json.loads((self.folder / "plan.json").read_text())
            self.assertEqual(saved["clipping"], member)

    def test_describe_names_only_the_kinds_in_use(self):
        answer = self.answer(f"describe {PLAN} --clip-groups 1:5 --clip-quantile 0.5 --clip-rate 1")
        self.assertEqual(answer.pop("clip_groups"), [1] * 5)
        self.assertEqual(
            {key: value for key, value in answer.items() if "clip" in key},
            dict(clip_norm=1, clip_quantile=0.5, clip_rate=1, clip_vote_share=0.01),
        )

    def test_bad_values_are_refused_by_flag(self):
        for flags, words in REFUSED.items():
            self.assert_refused(f"describe {PLAN} {flags}", words)


if __name__ == "__main__":
    unittest.main()
