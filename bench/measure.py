"""What the benchmark scripts share. bench/run starts them with the build folder as argument."""

import json
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

FIGURES = Path(__file__).parent.parent / "docs" / "figures"


def ours(program: str, *arguments: object) -> Any:
    """Run a built program, such as "bench/noise" or "tools/dpamp", and parse its JSON."""
    command = [str(Path(sys.argv[1]) / program), *map(str, arguments)]
    return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)


def least_seconds(work: Callable[[], object], repeats: int) -> float:
    """The least processor time of several calls, summed over the peer's threads."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a Markdown table, with floats to three digits."""
    for row in [header, ["---"] * len(header), *rows]:
        cells = (f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in row)
        print("| " + " | ".join(cells) + " |")
    print(flush=True)
