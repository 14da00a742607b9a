"""Plans and ledgers on disk."""

import hashlib
import json
import struct
import unittest

from harness import POISSON, ROOT, CommandTest

BUDGET = "--epsilon 1 --delta 1e-5"

# The entries of each one's hash, and that hash.
VERSION_2_SAMPLES = {
    "taps": (
        dict(schedule="minsep-allocation", steps=40, epochs=1, rate=2.25 / 40, participations=2)
        | dict(records=100, sigma=2.15318, clip_norm=1.0, divisor=100 * (2.25 / 40))
        | dict(taps=[1.0, 0.5, 3.0, -0.25], separation=4, exact_release=1, extra_chance=0.25)
        | dict(clip_weights=[1.0, 2.0], clip_quantile=0.5, clip_rate=0.25, clip_vote_share=0.125),
        "373c65cba1b2b0e1ccfe73f339fa712859f6e45f2289e1786ac18cd94f07ecf0",
    ),
    "sigmas": (
        dict(schedule="poisson", steps=4, epochs=1, rate=0.25, records=100, sigma=2.0)
        | dict(clip_norm=1.0, divisor=25.0, buffers=[0.5, 0.25, 1.0, 0.125])
        | dict(sigmas=[4.0, 3.0, 2.0, 1.5], clip_stability=0.0625, clip_scales=[1.0, 0.5]),
        "3790465748d6dc6e70acb6d5b0a70e2c8ccc1c809626ce1aad3565f4b90d783f",
    ),
    "decay": (
        dict(schedule="poisson", steps=8, epochs=1, rate=0.25, records=100, sigma=2.0)
        | dict(clip_norm=1.0, divisor=25.0, toeplitz=[1.0], exact_release=1, sigma_decay=0.875),
        "79244efd1b2592efcdfab0821ad3f2295a7dbdc8e1c20892b899d8c7b72b29ef",
    ),
}


def digest(entries):
    """The encoding of docs/reference/formats.md, written from that page alone."""
    state = hashlib.blake2b(digest_size=32)
    for name, value in entries.items():
        if isinstance(value, str):
            value = value.encode()
        elif not isinstance(value, bytes):
            numbers = value if isinstance(value, list) else [value]
            value = b"".join(struct.pack("<d" if type(x) is float else "<q", x) for x in numbers)
        state.update(name.encode() + b"\0" + struct.pack("<Q", len(value)) + value)
    return state.digest()


class Plans(CommandTest):
    def test_a_calibrated_plan_answers_as_its_flags_do(self):
        sigma = self.answer(f"calibrate {POISSON} {BUDGET} --output p.json")["sigma"]
        for saved, given in [("", sigma), ("--sigma 2", 2)]:
            self.assertEqual(
                self.answer(f"epsilon --plan p.json {saved} --delta 1e-5"),
                self.answer(f"epsilon {POISSON} --sigma {given!r} --delta 1e-5"),
            )

    def test_an_edited_plan_is_refused_until_its_guarantee_is_deleted(self):
        self.text(f"calibrate {POISSON} {BUDGET} --output p.json")
        path = self.folder / "p.json"
        plan = json.loads(path.read_text())
        path.write_text(json.dumps(plan, sort_keys=True, indent=1), "utf-8-sig", newline="\r\n")
        self.assertEqual(self.answer("describe --plan p.json")["epsilon"], 1)
        plan["steps"] = 1000
        path.write_text(json.dumps(plan))
        self.assert_refused("describe --plan p.json", "p.json: guarantee: the plan was edited")
        del plan["guarantee"]
        path.write_text(json.dumps(plan))
        self.assertNotIn("epsilon", self.answer("describe --plan p.json"))

    def test_a_saved_plan_samples_a_data_set_of_another_size(self):
        self.text("describe --schedule poisson --rate 1 --steps 1 --records 2 --output p.json")
        self.assertEqual(self.text("sample --plan p.json"), "0 1\n")
        self.assertEqual(self.text("sample --plan p.json --records 3"), "0 1 2\n")

    def test_the_hash_is_as_documented(self):
        flags = (
            "--schedule allocation --steps 8 --epochs 3 --participations 2 --records 100 "
            "--sigma 1.5 --clip-norm 2 --divisor padded-count --dummies 4 --honest-parties 5 "
            "--max-batch 30 --observable-counts --dropout 0.75 --shared-fraction 0.5 "
            "--partition 3:0,4:0,6:shared"
        )
        entries = dict(schedule="allocation", steps=8, epochs=3, rate=0.25, participations=2)
        entries.update(records=100, sigma=1.5, clip_norm=2.0, padded_count=1, toeplitz=[1.0])
        entries.update(dummy_law="negbin", dummy_mean=4.0, dummy_shape=3.0, honest_parties=5)
        entries.update(max_batch=30, observable_counts=1, parts=1, keep_probability=0.25)
        entries.update(shared_fraction=0.5, partition=[7, 0, 6, -1], exact_release=1)
        self.assertEqual(self.answer(f"describe {flags}")["hash"], digest(entries).hex())

    def test_the_version_2_samples_keep_their_hashes(self):
        for name, (entries, pinned) in VERSION_2_SAMPLES.items():
            path = ROOT / "tests" / "samples" / f"plan-2-{name}.json"
            self.assertEqual(digest(entries).hex(), pinned)
            self.assertEqual(self.answer(f"describe --plan '{path}' --output p")["hash"], pinned)
            self.assertEqual(self.answer("describe --plan p")["hash"], pinned)

    def test_the_version_3_samples_keep_their_hashes(self):
        loss = dict(schedule="poisson", steps=8, epochs=1, rate=0.25, records=100, sigma=3.11123)
        loss.update(clip_norm=1.0, divisor=25.0, toeplitz=[1.0], exact_release=1, loss_bound=5.0)
        found = {
            name: self.answer(f"describe --plan '{ROOT}/tests/samples/plan-{name}.json'")
            for name in ["1", "3-stored", "3-loss"]
        }
        self.assertEqual(found["3-loss"]["hash"], digest(loss).hex())
        self.assertEqual(found["3-stored"], found["1"])
        self.assertEqual(found["1"]["release"], "exact")

    def test_the_checksum_is_as_documented(self):
        path = ROOT / "tests" / "samples" / "plan-1.json"
        plan = bytes.fromhex(self.answer(f"describe --plan '{path}'")["hash"])
        expected = digest(dict(plan=plan, epsilon=4.0, delta=1e-5, method="pld"))
        self.assertEqual(json.loads(path.read_text())["guarantee"]["checksum"], expected.hex())


class Ledgers(CommandTest):
    def epsilon(self, flags):
        return self.answer(f"epsilon {flags} --delta 1e-5")["epsilon"]

    def test_queries_count_what_is_spent(self):
        self.text(f"spend --ledger l.json --create {POISSON} --sigma 1 --steps-done 50")
        for flags, steps in [("", 50), (f"{POISSON} --sigma 1", 150)]:
            whole = self.epsilon(f"--schedule poisson --rate 0.01 --steps {steps} --sigma 1")
            self.assertAlmostEqual(self.epsilon(f"--ledger l.json {flags}") / whole, 1, delta=2e-3)

    def test_each_kind_of_event_is_recorded(self):
        # The first is a closed form, and the others are from dp-accounting 0.6.0.
        for event, truth in [
            ("--gaussian 2 --count 4", 4.377178),
            ("--laplace 1", 0.99998),
            ("--epsilon 0.1 --delta 1e-8 --count 100", 4.3296367),
        ]:
            self.text(f"spend --ledger {truth}.json --create {event}")
            found = self.epsilon(f"--ledger {truth}.json")
            self.assertTrue(truth - 1e-4 <= found <= truth * 1.0011, (event, found))

    def test_a_ledger_is_never_started_or_changed_by_mistake(self):
        self.assert_refused("spend --ledger l.json --gaussian 1", "add --create")
        self.text("spend --ledger l.json --create --gaussian 1")
        before = (self.folder / "l.json").read_bytes()
        for flags, words in {
            "--create": "leave --create out",
            "": "nothing to spend",
            "--gaussian -1": "--gaussian: ",
            "--gaussian 1 --laplace 1": "cannot be combined",
            f"{BUDGET} {POISSON}": "cannot be combined",
            f"{POISSON} --sigma 1 --count 2": "--count needs",
        }.items():
            self.assert_refused(f"spend --ledger l.json {flags}", words)
        self.assertEqual((self.folder / "l.json").read_bytes(), before)

    def test_simultaneous_commands_lose_no_entry(self):
        self.text("spend --ledger l.json --create")
        for process in [self.start(f"spend --ledger l.json --laplace {i}") for i in range(1, 13)]:
            process.communicate()
        self.assertEqual(self.answer("spend --ledger l.json --gaussian 1")["entries"], 13)


if __name__ == "__main__":
    unittest.main()
