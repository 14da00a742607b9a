"""Plays everyone on this machine: starts a SuperLink and three SuperNodes, trains, and stops them.

One folder stands for the agreement between the hospitals, and for the disk of each.
"""

import argparse
import contextlib
import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import dpamp

APP = Path(__file__).resolve().with_name("app")
HOST = "127.0.0.1"
HOSPITALS = 3

# Flower would otherwise report its use, look for updates and install packages.
STAY_ON_THIS_MACHINE = {
    "FLWR_TELEMETRY_ENABLED": "0",
    "FLWR_DISABLE_UPDATE_CHECK": "1",
    "FLWR_DISABLE_RUNTIME_DEPENDENCY_INSTALLATION": "1",
    "no_proxy": HOST,
}


def agree(folder: Path, quick: bool) -> None:
    """Any two honest hospitals add all of the noise, so none need trust the server or the third."""
    path = folder / "plan.json"
    if not path.exists():
        print("making a plan", flush=True)
        dpamp.optimize(
            steps=4 if quick else 64,
            batch_size=600 if quick else 3750,
            records=60000,
            parties=HOSPITALS,
            honest_parties=2,
            loss_bound=4,
            epsilon=4,
            delta=1e-5,
            work=0.01 if quick else 0.2,
            output=path,
        )
    keys = [dpamp.Party.enrol(folder / f"hospital-{index}") for index in range(HOSPITALS)]
    (folder / "public-keys.txt").write_text("".join(f"{key.hex()}\n" for key in keys))


def free_ports(count: int) -> list[int]:
    with contextlib.ExitStack() as held:
        servers = [held.enter_context(socket.create_server((HOST, 0))) for _ in range(count)]
        return [each.getsockname()[1] for each in servers]


@contextlib.contextmanager
def started(command: list[object], log: Path) -> Iterator[subprocess.Popen[bytes]]:
    """In a group of its own, so that its children end with it."""
    with log.open("ab") as file:
        words = list(map(str, command))
        process = subprocess.Popen(words, stdout=file, stderr=file, start_new_session=True)
    try:
        yield process
    finally:
        with contextlib.suppress(ProcessLookupError, subprocess.TimeoutExpired):
            os.killpg(process.pid, signal.SIGTERM)
            process.wait(10)
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)


def await_port(port: int, process: subprocess.Popen[bytes], log: Path) -> None:
    while process.poll() is None:
        with contextlib.suppress(ConnectionRefusedError), socket.create_connection((HOST, port)):
            return
        time.sleep(0.2)
    sys.exit(f"the SuperLink did not start:\n{log.read_text()}")


def train(folder: Path) -> None:
    link, *nodes = free_ports(1 + HOSPITALS)
    home = folder / "flower-server"
    home.mkdir(exist_ok=True)
    connection = f'[superlink.here]\naddress = "{HOST}:{link}"\ninsecure = true\n'
    (home / "config.toml").write_text(f'[superlink]\ndefault = "here"\n\n{connection}')
    os.environ.update(STAY_ON_THIS_MACHINE, FLWR_HOME=str(home))
    os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    os.environ.setdefault("OMP_NUM_THREADS", "1")

    listen = ["--insecure", "--host", HOST, "--port"]
    with contextlib.ExitStack() as running:
        log = folder / "superlink.log"
        superlink = running.enter_context(started(["flower-superlink", *listen, link], log))
        await_port(link, superlink, log)
        for index, port in enumerate(nodes):
            os.environ["FLWR_HOME"] = str(folder / f"flower-{index}")
            # With this isolation a SuperNode runs none of the code that the server sends.
            node = ["flower-supernode", "--isolation", "process", "--superlink", f"{HOST}:{link}"]
            log = folder / f"hospital-{index}.log"
            running.enter_context(started([*node, *listen, port], log))
            hospital = [sys.executable, APP / "hospital.py", folder, index, port]
            running.enter_context(started(hospital, log))
        os.environ["FLWR_HOME"] = str(home)
        submit = ["flwr", "run", str(APP), "here", "--stream", "-c", f"folder='{folder}'"]
        with subprocess.Popen(submit, stdout=subprocess.PIPE, text=True) as job:
            running.callback(job.terminate)
            for line in job.stdout or []:
                print(line, end="", flush=True)
                if line.startswith("test accuracy"):
                    job.terminate()
                    return
    logs = "".join(f"\n{each}:\n{each.read_text()[-2000:]}" for each in folder.glob("*.log"))
    sys.exit(f"the training did not finish{logs}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="take only four small steps")
    parser.add_argument("--state", type=Path, help="keep all files here, and go on from them")
    flags = parser.parse_args()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit("stopped"))
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(flags.state or temporary).resolve()
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        agree(folder, flags.quick)
        train(folder)


if __name__ == "__main__":
    main()
