"""Whatever goes wrong around a save, nothing is lost and the user is told what was kept."""

import json
import os
import resource
import subprocess
import unittest

from harness import POISSON, CommandTest

BUDGET = "--epsilon 1 --delta 1e-5"
CALIBRATE = f"calibrate {POISSON} --records 60k {BUDGET}"


def limit_files_to(size):
    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


class Saving(CommandTest):
    def entries(self, name):
        return len(json.loads((self.folder / name).read_text())["entries"])

    def test_a_plan_never_replaces_a_ledger(self):
        self.text("spend --ledger b.json --create --gaussian 20")
        os.symlink("b.json", self.folder / "soft.json")
        os.link(self.folder / "b.json", self.folder / "hard.json")
        for name in ["b.json", "./b.json", "soft.json", "hard.json"]:
            for line in [f"{CALIBRATE} --ledger b.json", f"describe {POISSON}"]:
                self.assert_refused(f"{line} --output {name}", f"--output: {name} holds a ledger")
        self.assertEqual(self.entries("b.json"), 1)

    def test_an_output_that_cannot_be_written_is_refused_before_the_work(self):
        (self.folder / "file").touch()
        for name in ["absent/p.json", "file/p.json", ".", "''", "n" * 250]:
            for line in [
                CALIBRATE,
                f"optimize --steps 8 --participations 2 {BUDGET}",
                f"pad --records 50 --max-batch 32 --steps 2 {BUDGET}",
            ]:
                self.assert_refused(f"{line} --output {name}", "--output: could not write")

    def test_a_limit_on_size_keeps_the_answer_and_leaves_no_file(self):
        for line in [CALIBRATE, f"{CALIBRATE} --json"]:
            process = self.start(f"{line} --output p.json", preexec_fn=limit_files_to(50))
            output, errors = process.communicate()
            self.assertEqual((process.returncode, output), (2, self.text(line)))
            self.assertIn("p.json: File too large", errors)
            self.assertEqual(os.listdir(self.folder), [])

    def broken_outputs(self):
        with open("/dev/full", "w") as full:
            yield {"stdout": full}
        reader, writer = os.pipe()
        os.close(reader)
        with open(writer, "w") as unread:
            yield {"stdout": unread}
        with open(self.folder / "log", "w") as log:
            log.seek(100_000)
            yield {"stdout": log, "preexec_fn": limit_files_to(100_000)}
        yield {"stdout": subprocess.DEVNULL, "preexec_fn": lambda: os.close(1)}

    def assert_failed_but(self, line, options, words):
        process = self.start(line, **options)
        self.assertIn(f"could not write the answer; but {words}", process.communicate()[1])
        self.assertEqual(process.returncode, 1)

    def test_what_was_saved_is_said_when_the_answer_cannot_be_written(self):
        self.text("spend --ledger l.json --create")
        for count, options in enumerate(self.broken_outputs(), 1):
            line = f"spend --ledger l.json --laplace {count}"
            self.assert_failed_but(line, options, "the spending is recorded")
            self.assertEqual(self.entries("l.json"), count)
            taps = ",".join(f"{lag}:{1e-3 / 3}" for lag in range(1, 500))  # more than a buffer
            line = f"describe {POISSON} --taps {taps} --json --output {count}.json"
            self.assert_failed_but(line, options, "the plan is saved")
            self.assertEqual(self.answer(f"describe --plan {count}.json")["draws"], 500)

    def test_a_ledger_keeps_its_links_and_its_mode(self):
        os.symlink("l.json", self.folder / "soft.json")
        self.text("spend --ledger soft.json --create")
        (self.folder / "l.json").chmod(0o664)
        self.text("spend --ledger soft.json --gaussian 1")
        self.assertTrue((self.folder / "soft.json").is_symlink())
        self.assertEqual((self.folder / "l.json").stat().st_mode & 0o777, 0o664)
        self.assertEqual(self.entries("l.json"), 1)

    def test_simultaneous_commands_lose_no_entry_through_symbolic_links(self):
        self.text("spend --ledger l.json --create")
        for i in range(1, 13):
            (self.folder / str(i)).mkdir()
            os.symlink(self.folder / "l.json", self.folder / str(i) / "l.json")
        lines = [f"spend --ledger {i}/l.json --laplace 12" for i in range(1, 13)]
        for process in [self.start(line) for line in lines]:
            process.communicate()
        self.assertEqual(
            self.answer("epsilon --ledger l.json --delta 0.001"),
            self.answer("epsilon --laplace 12 --count 12 --delta 0.001"),
        )

    def test_a_ledger_with_a_hard_link_is_refused(self):
        self.text("spend --ledger l.json --create --gaussian 1")
        os.link(self.folder / "l.json", self.folder / "hard.json")
        self.assert_refused("spend --ledger l.json --gaussian 2", "other hard links")
        self.assertEqual(self.entries("l.json"), 1)


if __name__ == "__main__":
    unittest.main()
