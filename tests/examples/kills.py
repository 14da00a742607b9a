"""The trainer is killed 50 times, and still reaches the weights of an undisturbed run."""

import os
import random
import signal
import stat
import time
import unittest

from harness import BANDED, DUMMIES, ExampleTest, figures

KILLS = 50
STEPS = 240
TRAIN = "fashion_train --plan plan.json --data few --learning-rate 0.2"


class Kills(ExampleTest):
    def freeze(self, process):
        """Stops the trainer, so that what is seen of its files is what a kill would leave."""
        os.kill(process.pid, signal.SIGSTOP)
        event = os.waitid(os.P_PID, process.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)
        return event.si_code == os.CLD_STOPPED

    def advance(self, process, has_arrived):
        """Lets the trainer run in random bursts. Returns False if it ends first."""
        while self.freeze(process):
            if has_arrived():
                return True
            os.kill(process.pid, signal.SIGCONT)
            time.sleep(self.random.uniform(0, 3e-4))
        return False

    def saved_step(self):
        return self.saved("state")[0] if (self.folder / "state/weights").exists() else -1

    def restart(self):
        """A resumed run must take its key from the checkpoint, so it gets another seed."""
        return f"{TRAIN} --seed {2 if self.saved_step() > 0 else 1} --state state --save-every 2"

    def stop_at(self, aim, process, before):
        """Stops the trainer at any moment, at a later step, or while it writes the file `aim`."""
        if aim == "any moment":
            time.sleep(self.random.uniform(0, 0.03))
            return self.freeze(process)
        # Once the weights have moved on, no partial file is left from an earlier kill.
        return self.advance(process, lambda: self.saved_step() > before) and (
            aim == "a later step" or self.advance(process, (self.folder / "state" / aim).exists)
        )

    def kill_once(self, aim):
        before = self.saved_step()
        process = self.start(self.restart())
        try:
            arrived = self.stop_at(aim, process, before)
        finally:
            process.kill()
            output, errors = process.communicate()
        self.assertEqual(errors, "")
        if output or aim != "any moment":
            self.assertEqual(figures("starting at step", output), [max(before, 0)])
        return arrived

    def test_every_restart_leads_to_the_same_weights(self):
        self.random = random.Random(7)
        self.save_plan(f"{BANDED} --steps {STEPS} {DUMMIES} --max-batch 42")
        undisturbed = self.output(f"{TRAIN} --seed 1 --state undisturbed")
        aims = ["any moment", "a later step", "weights.partial", "checkpoint.partial"]
        kills = misses = 0
        while kills < KILLS:
            aim = aims[kills % len(aims)]
            if self.kill_once(aim):
                kills += 1
            else:
                misses += 1
                self.assertLess(misses, KILLS, f"the trainer is never caught at {aim}")
            if self.saved_step() == STEPS:
                # On a busy machine a burst can be long, and the run ends early. Start another.
                self.assertEqual(self.saved("state"), self.saved("undisturbed"))
                (self.folder / "state/weights").unlink()

        output = self.output(self.restart())
        self.assertEqual(self.saved("state"), self.saved("undisturbed"))
        self.assertEqual(figures("accuracy", output), figures("accuracy", undisturbed))
        self.assertEqual(sorted(os.listdir(self.folder / "state")), ["checkpoint", "weights"])
        self.assertEqual(stat.S_IMODE((self.folder / "state/checkpoint").stat().st_mode), 0o600)


unittest.main()
