"""The two searches save the plan that they report."""

import unittest

from harness import CommandTest

BUDGET = "--epsilon 4 --delta 1e-3"
RUN = "--steps 32 --participations 2"
SMALL = f"{RUN} {BUDGET} --seed 1 --work 0.01"


class Searches(CommandTest):
    def assert_saved(self, answer, keys):
        saved = self.answer("describe --plan best.json")
        self.assertEqual([saved[key] for key in keys], [answer[key] for key in keys])
        self.assertEqual(saved["epsilon"], 4)

    def test_optimize(self):
        line = f"optimize --steps 32 --participations 2 {BUDGET} --max-bands 8 --seed 1"
        answer = self.answer(f"{line} --output best.json")
        self.assert_saved(answer, ["schedule", "family", "bands", "separation", "sigma"])
        self.assertEqual(answer["candidates"][0]["rmse"], answer["rmse"])
        self.assertLessEqual(max(candidate["bands"] for candidate in answer["candidates"]), 8)
        self.assertEqual(answer["best_flat"]["unevenness"], 1)

    def test_optimize_says_when_batches_are_uneven(self):
        line = f"optimize --steps 32 --participations 2 {BUDGET} --bands 8 --seed 1 --schedule "
        self.assertIn("batches are uneven", self.text(line + "minsep-allocation"))
        self.assertNotIn("batches are uneven", self.text(line + "cyclic-poisson"))

    def test_the_limits_choose_the_noise(self):
        line = f"optimize {SMALL} --schedule minsep-allocation"
        bare = self.answer(line)
        self.assertEqual((bare["family"], bare["state_bytes"]), ("taps", 0))
        self.assertEqual(bare, self.answer(f"{line} --state-bytes 0 --max-draws 4"))
        banded = self.answer(f"{line} --max-bands 4")
        self.assertEqual((banded["family"], banded["trade_offs"]), ("bands", []))
        taps = self.answer(f"{line} --max-draws 3 --separation 9 --output best.json")
        self.assert_saved(taps, ["taps", "separation", "sigma", "rmse"])
        self.assertEqual((taps["state_bytes"], taps["draws"], taps["separation"]), (0, 3, 9))
        buffers = self.answer(f"{line} --state-bytes 8 --max-draws 1 --dimension 7B")
        self.assertEqual((buffers["family"], buffers["noise_bytes"]), ("buffers", 56 * 10**9))
        self.assertIn(0, [other["noise_bytes"] for other in buffers["trade_offs"]])

    def test_the_printed_noise_can_be_typed_back(self):
        line = f"optimize {SMALL} --schedule balls-in-bins --state-bytes 0"
        noise = self.text(line).splitlines()[-1].split("  ")[-1]
        typed = self.answer(f"describe --schedule balls-in-bins {RUN} {noise}")
        self.assertEqual(typed["taps"], self.answer(line)["taps"])

    def test_optimize_takes_a_workload_and_fractional_epochs(self):
        workload = "--momentum 0.9 --learning-rates cosine"
        answer = self.answer(
            f"optimize --records 1000 --batch-size 50 --epochs 2.5 {BUDGET} --state-bytes 0 "
            f"--seed 1 --work 0.01 {workload} --output best.json"
        )
        self.assertEqual((answer["steps"], answer["schedule"]), (50, "minsep-allocation"))
        described = self.answer(f"describe --plan best.json {workload}")
        self.assertAlmostEqual(answer["rmse"], described["rmse"])
        self.assertGreater(self.answer("describe --plan best.json")["rmse"], 1.5 * answer["rmse"])

    def test_presets(self):
        line = f"describe --schedule balls-in-bins {RUN} --preset "
        self.assertEqual(self.answer(line + "lambda-cgd:0.9")["taps"], [[1, 0.9]])
        self.assertEqual(self.answer(line + "bisr:3")["taps"], [[1, 0.5], [2, 0.125]])
        self.assertEqual(self.answer(line + "blt:2")["state_bytes"], 16)

    def test_the_release_reaches_the_saved_plan(self):
        for line in [
            "optimize --steps 8 --participations 2 --schedule cyclic-poisson --bands 2",
            "pad --records 50 --max-batch 32 --steps 2",
        ]:
            self.text(f"{line} {BUDGET} --accuracy 0.1 --release exact --output best.json")
            self.assertEqual(self.answer("describe --plan best.json")["release"], "exact")

    def test_pad(self):
        line = f"pad --records 5000 --max-batch 32 --steps 200 {BUDGET} --output best.json"
        answer = self.answer(line)
        self.assert_saved(answer, ["rate", "dummies", "sigma"])
        self.assertLess(answer["noise_per_record"], answer["direct_noise_per_record"])

    def test_pad_takes_correlated_noise(self):
        line = f"pad --records 640 --max-batch 32 --steps 40 {BUDGET} --seed 1 --work 0.01"
        answer = self.answer(f"{line} --taps 1:0.6,4:0.2 --output best.json")
        self.assert_saved(answer, ["taps", "separation", "dummies", "sigma"])
        self.assertEqual((answer["schedule"], answer["separation"]), ("minsep-allocation", 10))
        self.assertLess(answer["noise_per_record"], 0.9 * self.answer(line)["noise_per_record"])
        self.assert_refused(f"pad --records 9 --batch-size 2.5 --steps 2 {BUDGET}", "whole number")

    def test_optimize_chooses_dummies(self):
        line = f"optimize --records 1600 {SMALL} --schedule cyclic-allocation"
        answer = self.answer(f"{line} --max-batch 112 --output best.json")
        self.assert_saved(answer, ["dummies", "dummy_law", "sigma"])
        whole = self.answer("describe --plan best.json")["rmse"]
        self.assertAlmostEqual(answer["rmse"] * answer["kept_share"], whole)
        self.assertIn("dummy share", self.text(f"{line} --observable-counts"))
        self.assertEqual(self.answer(f"{line} --max-batch 112 --dummies 7")["dummies"], 7)
        self.assert_refused(f"optimize {SMALL} --max-batch 112", "records is needed")

    def test_a_named_schedule_gets_the_steps_that_it_needs(self):
        size = f"--records 1000 --batch-size 32 --epochs 3 --schedule fixed {BUDGET}"
        self.assertEqual(self.answer(f"optimize {size}")["steps"], 96)

    def test_every_calibrated_plan_shows_the_same_learning_rates(self):
        keys = ["learning_rate_factor_sgd", "learning_rate_factor_adam"]
        plan = f"--schedule cyclic-poisson {RUN} --bands 4"
        self.assert_saved(self.answer(f"optimize {plan} {BUDGET} --output best.json"), keys)
        self.assert_saved(self.answer(f"calibrate {plan} {BUDGET} --output best.json"), keys)
        self.assertNotIn(keys[0], self.answer(f"describe {plan} --sigma 1"))

    def test_a_time_limit_ends_the_fitting_of_bands(self):
        line = "describe --schedule cyclic-poisson --steps 4000 --participations 2 --bands 1000"
        best = self.answer(line)["rmse_per_sigma"]
        line = line.replace("describe", f"calibrate {BUDGET} --time-limit 0.001s")
        stopped = self.answer(f"{line} --output best.json")
        self.assertGreater(stopped["rmse"] / stopped["sigma"], 1.001 * best)


if __name__ == "__main__":
    unittest.main()
