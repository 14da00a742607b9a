"""Parties that train a PyTorch model over Flower, and trust no server.

Flower only carries the weights out and the masked messages back. No reply holds a count, a loss or
the text of an exception.
"""

import contextlib
import dataclasses
import logging
import os
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from flwr.app import Array, ArrayRecord, ConfigRecord, Context, Message, RecordDict
from flwr.app import Error as Refusal
from flwr.clientapp import ClientApp
from flwr.common.constant import ErrorCode, SubStatus
from flwr.proto.runtime_pb2 import AcquireTaskRequest
from flwr.serverapp import Grid, ServerApp
from flwr.supercore.constant import TaskType
from flwr.supercore.heartbeat import HeartbeatSender, make_task_heartbeat_fn_http
from flwr.supercore.interceptors import RuntimeTokenHttpInterceptor
from flwr.supercore.retry import make_simple_http_retry_invoker
from flwr.supercore.runtime import RuntimeHttpClient
from flwr.supernode.runtime.run_clientapp import pull_task_input, push_message, push_task_output

from .errors import Error, InvalidError, OutOfOrderError
from .party import Server
from .plan import Plan
from .torch import Training
from .torch._model import Model

POLL_SECONDS = 0.25
SECONDS_AFTER_REFUSAL = 3.0
SECONDS_AFTER_SILENCE = 120.0

_log = logging.getLogger(__name__)


def _refusal(request: Message, reason: str) -> Message:
    return Message(Refusal(ErrorCode.CLIENT_APP_RAISED_EXCEPTION, reason), reply_to=request)


def _load_weights(parameters: Sequence[torch.Tensor], record: ArrayRecord) -> None:
    weights = [torch.tensor(each) for each in record.to_numpy_ndarrays()]
    if [each.shape for each in weights] != [each.shape for each in parameters]:
        raise InvalidError("the server's weights do not have the shapes of this party's model")
    with torch.no_grad():
        for parameter, weight in zip(parameters, weights, strict=True):
            parameter.copy_(weight)


def _answer(training: Training, request: Message) -> Message:
    step = request.content.config_records["request"]["step"]
    if not isinstance(step, int):
        raise TypeError("the server's step must be a whole number")
    if step == training.steps_done and not training.is_finished:
        _load_weights(training.parameters, request.content.array_records["weights"])
        training.backward()
    try:
        message = training.run.message(step)
    except OutOfOrderError as refused:  # It tells only how many messages there have been.
        return _refusal(request, str(refused))
    record = ArrayRecord({"message": Array(np.frombuffer(message, np.uint8))})
    return Message(RecordDict({"message": record}), reply_to=request)


def client_app(join: Callable[[], Training]) -> ClientApp:
    """A party's app. `join` gives a `Training` that has a `party`, from the party's own files.

    It is called at a process's first request, and again after any failure. The server supplies only
    the step and the values of the trained parameters. Run the app with `run_client_app`.
    """
    app = ClientApp()
    held: list[Training] = []

    @app.train()
    def train(request: Message, context: Context) -> Message:
        try:
            training = held.pop() if held else join()
            training.run._as_party()
            reply = _answer(training, request)
        except Exception:  # Flower would send its text, which may quote a record.
            _log.exception("the party could not answer")
            return _refusal(request, "the party could not answer: its own log says why")
        held.append(training)
        return reply

    return app


@contextlib.contextmanager
def _connected(address: str, token: str | None = None) -> Iterator[RuntimeHttpClient]:
    client = RuntimeHttpClient.from_server_address(
        server_address=address,
        insecure=True,
        root_certificates=None,
        interceptors=[] if token is None else [RuntimeTokenHttpInterceptor(token)],
        retry_invoker=make_simple_http_retry_invoker(),
    )
    with contextlib.closing(client):
        yield client


def _do_task(app: ClientApp, client: RuntimeHttpClient) -> None:
    heartbeat = HeartbeatSender(make_task_heartbeat_fn_http(client))
    heartbeat.start()
    try:
        request, context, _run, _code_from_the_server = pull_task_input(client)
        is_known = request.metadata.message_type == "train"
        reply = app(request, context) if is_known else _refusal(request, "a party only trains")
        push_message(client, reply, context)
    finally:
        heartbeat.stop()
    push_task_output(client, context, SubStatus.COMPLETED, "")


def run_client_app(app: ClientApp, port: int = 9094) -> None:
    """Answers, for ever, for the SuperNode at `port` of 127.0.0.1, which has `--isolation process`.

    Left to itself, a SuperNode runs whatever code the server sends, which could read the records.
    This takes the place of its SuperExec, and runs only `app`.
    """
    address = f"127.0.0.1:{port}"
    wanted = AcquireTaskRequest(supported_task_types=[TaskType.CLIENT_APP])
    with _connected(address) as node:
        while True:
            if token := node.AcquireTask(wanted).token:
                try:
                    with _connected(address, token) as client:
                        _do_task(app, client)
                except Exception:  # The server will ask again.
                    _log.exception("a request could not be read, or its reply not be sent")
            else:
                time.sleep(POLL_SECONDS)


@dataclasses.dataclass
class Federation:
    """What the server trains. The model, plan, name and keys are the same as each party's.

    The server keeps the model and the optimizer in the file `state`, and goes on from what it finds
    there. A step fails once it has waited `patience` seconds for a party, and loses nothing.
    `steps_done` and `loss` follow the training. The loss has noise, and needs a `loss_bound`.
    """

    model: torch.nn.Module
    optimizer: torch.optim.Optimizer
    plan: Plan
    name: str
    public_keys: Sequence[bytes]
    state: str | os.PathLike[str]
    scheduler: torch.optim.lr_scheduler.LRScheduler | None = None
    patience: float = 3600
    steps_done: int = dataclasses.field(default=0, init=False)
    loss: float | None = dataclasses.field(default=None, init=False)

    def _parts(self) -> dict[str, Any]:
        parts = {"model": self.model, "optimizer": self.optimizer, "scheduler": self.scheduler}
        return {name: part for name, part in parts.items() if part is not None}

    def _run(self) -> list[str]:
        return [self.plan.hash, self.name, *(key.hex() for key in self.public_keys)]

    def _load(self) -> None:
        saved = torch.load(self.state, weights_only=True)
        if saved["run"] != self._run():
            other = "a run with another plan, name or list of public keys"
            raise InvalidError(f"{os.fspath(self.state)} is of {other}", "state")
        for name, part in self._parts().items():
            part.load_state_dict(saved[name])
        self.steps_done = saved["steps_done"]

    def _save(self) -> None:
        """Durably, since a party forgets a step's message when it is asked for the next."""
        path = Path(self.state)
        saved = {name: part.state_dict() for name, part in self._parts().items()}
        with open(partial := f"{path}.partial", "wb") as file:
            torch.save(saved | {"run": self._run(), "steps_done": self.steps_done}, file)
            file.flush()
            os.fsync(file.fileno())
        os.replace(partial, path)
        folder = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


def _request(parameters: Sequence[torch.Tensor], step: int) -> RecordDict:
    """NumPy has no bfloat16, and float32 holds it exactly."""
    weights = [each.detach().cpu() for each in parameters]
    arrays = [each.to(torch.promote_types(each.dtype, torch.float32)).numpy() for each in weights]
    return RecordDict({"weights": ArrayRecord(arrays), "request": ConfigRecord({"step": step})})


def _is_added(server: Server, reply: Message) -> bool:
    try:
        if reply.has_error():
            raise Error(reply.error.reason or "it gave no reason")
        server.add(reply.content.array_records["message"]["message"].numpy().tobytes())
    except Exception as fault:  # NumPy has many ways to refuse the bytes of an array.
        _log.warning("node %d gave no message: %r", reply.metadata.src_node_id, str(fault))
        return False
    return True


def _collect(grid: Grid, server: Server, request: RecordDict, federation: Federation) -> None:
    """Asks each node until it has answered. A party that comes back may be another node."""
    deadline = time.monotonic() + federation.patience
    asked: dict[str, int] = {}
    next_request: dict[int, float] = {}
    answered: set[int] = set()
    while len(answered) < len(federation.public_keys) and (now := time.monotonic()) < deadline:
        for node in set(grid.get_node_ids()) - answered:
            if now >= next_request.get(node, now):
                next_request[node] = now + SECONDS_AFTER_SILENCE
                sent = grid.push_messages([Message(request, node, "train")])
                asked |= {each: node for each in sent if each is not None}
        time.sleep(POLL_SECONDS)
        for reply in grid.pull_messages(list(asked)) if asked else []:
            sender = asked.pop(reply.metadata.reply_to_message_id)
            if sender not in answered and _is_added(server, reply):
                answered.add(sender)
            next_request[sender] = now + SECONDS_AFTER_REFUSAL


def _train(grid: Grid, federation: Federation) -> Iterator[None]:
    model, plan = Model(federation.model, federation.optimizer), federation.plan
    if os.path.exists(federation.state):
        federation._load()
    sizes = [each.numel() for each in model.parameters]
    server = Server(
        plan, sum(sizes), federation.name, federation.public_keys, federation.steps_done
    )
    has_doubles = any(each.dtype == torch.float64 for each in model.parameters)
    federation._save()
    yield
    while federation.steps_done < plan.steps:
        _collect(grid, server, _request(model.parameters, federation.steps_done), federation)
        update = torch.from_numpy(server.release(dtype=np.float64 if has_doubles else np.float32))
        for index, part in enumerate(update.split(sizes)):
            model.set_gradient(index, part.to(model.parameters[index].dtype))
        federation.optimizer.step()
        if federation.scheduler is not None:
            federation.scheduler.step()
        federation.steps_done += 1
        federation.loss = server.loss
        federation._save()
        yield


def server_app(
    start: Callable[[Context], Federation], report: Callable[[Federation], None] | None = None
) -> ServerApp:
    """The server's app. `report` is called once the state is loaded, and then after each step."""
    app = ServerApp()

    @app.main()
    def main(grid: Grid, context: Context) -> None:
        federation = start(context)
        for _ in _train(grid, federation):
            if report is not None:
                report(federation)

    return app
