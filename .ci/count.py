"""Usage: count.py TESTLOG.json... Adds up the outcomes in Meson's test logs."""

import json
import sys
from collections import Counter
from pathlib import Path

lines = [line for path in sys.argv[1:] for line in Path(path).read_text().splitlines()]
outcomes = Counter(json.loads(line)["result"] for line in lines)
passed = outcomes.pop("OK", 0) + outcomes.pop("EXPECTEDFAIL", 0)
skipped = outcomes.pop("SKIP", 0)
if lines:
    print(f"{passed} passed, {outcomes.total()} failed" + (f", {skipped} skipped" * (skipped > 0)))
