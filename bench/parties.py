"""Time a party's message and the server, and train the examples' network over three parties."""

import statistics
import tempfile

from measure import ours, print_table

PARAMETERS = 10**7
LEARNING_RATE = 9
RUN = "--records 60000 --steps 1024 --participations 4 --epsilon 4 --delta 1e-5 --parties 3"


def message_row(noise: str, honest: int) -> list[object]:
    own = ours("bench/parties", "message", PARAMETERS, 10, honest, noise)
    times = [own["plain"], own["message"], own["storing"], own["message"] / own["plain"]]
    return [noise, honest, *times, own["bytes"] / PARAMETERS]


def server_row(parties: int) -> list[object]:
    own = ours("bench/parties", "server", 10**6, parties)
    return [parties, own["seconds"], own["megabytes"]]


def accuracy_row(honest: int) -> list[object]:
    with tempfile.TemporaryDirectory() as folder:
        plan = f"{folder}/plan.json"
        flags = [*RUN.split(), "--honest-parties", honest, "--work", 0.4, "--output", plan]
        ours("tools/dpamp", "optimize", *flags, "--json")
        runs = [ours("bench/parties", "train", plan, LEARNING_RATE)["accuracy"] for _ in range(3)]
    return [honest, f"{statistics.mean(runs):.2f}", runs]


def main() -> None:
    cases = [(noise, honest) for noise in ["taps", "independent"] for honest in [9, 6, 1]]
    header = [
        "noise",
        "honest of 10",
        "plain, s",
        "message, s",
        "storing, s",
        "ratio",
        "bytes each",
    ]
    print_table(header, [message_row(*case) for case in cases])
    print_table(["parties", "server, s", "MB"], map(server_row, [10, 100]))
    print_table(["honest of 3", "accuracy, %", "runs"], map(accuracy_row, [3, 2, 1]))


if __name__ == "__main__":
    main()
