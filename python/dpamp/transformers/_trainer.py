"""The stock Trainer's loop, in which the plan draws the batches and takes the steps."""

import functools
import math
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn

import torch
import transformers
from accelerate.utils import broadcast_object_list

from .._keywords import needed, refuse_together
from ..errors import InvalidError, OutOfOrderError, UnsupportedError
from ..ledger import Ledger
from ..plan import Path as PathLike
from ..plan import Plan
from ..torch import Training, TrainingOptions
from . import _checkpoints, _loss, _refusals
from ._account import REPORT, Account

LOSS_BOUND = 10.0  # About the loss of a language model that knows nothing.
WITHOUT_NOISE = [
    "total_flos",
    "train_runtime",
    "train_samples_per_second",
    "train_steps_per_second",
]


def _plain(number: float) -> float:
    """As JSON can hold it, which NumPy's types are not."""
    return int(number) if float(number).is_integer() else float(number)


class Trainer(transformers.Trainer):
    """Takes the stock arguments, and either `epsilon` and `delta`, or a `plan` or its path.

    `records` is a public number of records, such as a rounded one. Without it, a little epsilon
    buys a count. Each record's loss is clamped to `loss_bound` for the log, and its gradient is
    clipped to `max_grad_norm`. `dummy`, `way`, `micro_batch_size` and the keywords of
    `TrainingOptions` go to `dpamp.torch.Training`, which is `training` once the run has begun.

    As the first base of a class, it makes another trainer private:

        class PrivateSFTTrainer(dpamp.transformers.Trainer, trl.SFTTrainer):
            pass
    """

    def __init__(
        self,
        *arguments: Any,
        epsilon: float | None = None,
        delta: float | None = None,
        plan: Plan | PathLike | None = None,
        records: int | None = None,
        loss_bound: float | None = None,
        **keywords: Any,
    ) -> None:
        budget = {"epsilon": epsilon, "delta": delta, "records": records, "loss_bound": loss_bound}
        self._budget = {name: value for name, value in budget.items() if value is not None}
        for name in "epsilon", "records", "loss_bound":
            refuse_together(budget | {"plan": plan}, name, "plan")
        if plan is None and epsilon is None:
            raise InvalidError("epsilon and delta are needed, or a plan", "epsilon")
        if epsilon is not None and not 0 < epsilon < math.inf:
            raise InvalidError(f"epsilon is {epsilon}, but must be finite and above 0", "epsilon")
        self._given_plan = plan if plan is None or isinstance(plan, Plan) else Plan.load(plan)
        if self._given_plan is not None and self._given_plan.guarantee is not None:
            self._budget.setdefault("delta", self._given_plan.guarantee.delta)
        needed(self._budget, "delta")
        names = ["dummy", "way", "micro_batch_size", *TrainingOptions.__annotations__]
        options = {name: keywords.pop(name) for name in names if name in keywords}
        if options.get("party") is not None:
            raise UnsupportedError("a party needs the server's weights: use dpamp.flower", "party")
        self._spent_before = options.get("ledger")
        self._make_training: Callable[..., Training] = functools.partial(Training, **options)
        self._opened: Account | None = None
        self._secret: dict[str, Any] | None = None
        self.training: Training | None = None
        super().__init__(*arguments, **keywords)
        _refusals.check_trainer(self)

    @property
    def _account(self) -> Account:
        if self._opened is None:
            raise OutOfOrderError("the run has no plan until train is called")
        return self._opened

    @property
    def plan(self) -> Plan:
        """The run's plan."""
        return self._account.plan

    def epsilon(self) -> float:
        """The guarantee of the whole plan, with the count of the records and any `ledger`."""
        return self._account.epsilon

    def ledger(self) -> Ledger:
        """What `epsilon` counts. Give it to the next run on the same data."""
        return Ledger.from_json(self._account.ledger.to_json())

    # Planning.

    def _request(self) -> dict[str, Any]:
        args, plan = self.args, self._given_plan
        request: dict[str, Any] = {name: _plain(value) for name, value in self._budget.items()}
        if plan is not None:
            if args.max_steps > 0 and args.max_steps != plan.steps:
                raise InvalidError(f"max_steps is {args.max_steps}, but the plan has {plan.steps}")
            if args.max_grad_norm not in (
                transformers.TrainingArguments.max_grad_norm,
                plan.clip_norm,
            ):
                raise InvalidError(
                    f"max_grad_norm is {args.max_grad_norm}, but the plan clips to {plan.clip_norm}"
                )
            return request | {"plan": plan.hash}
        if not (args.max_grad_norm or 0) > 0:
            raise InvalidError("max_grad_norm is each record's clip norm, so it must be above 0")
        request.setdefault("loss_bound", LOSS_BOUND)
        request["clip_norm"] = float(args.max_grad_norm)
        request["batch_size"] = self.get_total_train_batch_size(args)
        if args.max_steps > 0:
            return request | {"steps": int(args.max_steps)}
        return request | {"epochs": float(args.num_train_epochs)}

    def _on_first_rank(self, work: Callable[[], Account]) -> Account:
        outcome: list[Any] = [None]
        if self.is_world_process_zero():
            try:
                outcome = [work()]
            except Exception as error:  # The others would wait for ever.
                outcome = [error]
        if isinstance(broadcast_object_list(outcome)[0], Exception):
            raise outcome[0]
        account: Account = outcome[0]
        return account

    def _open_account(self, checkpoint: Path | None) -> None:
        request = self._request()
        saved = None if checkpoint is None else _checkpoints.account_of(checkpoint)
        has_spent = self.state.global_step or (self.training and self.training.steps_done)
        if has_spent and (saved is None or saved.name != self._account.name):
            raise OutOfOrderError(
                "this trainer has spent its budget: resume from its checkpoint, or give "
                "ledger=trainer.ledger() to a new one, which then counts both runs"
            )
        if checkpoint is None or saved is None:
            dataset: Any = self.train_dataset
            if not hasattr(dataset, "__len__"):
                raise InvalidError("the plan draws the batches, so train_dataset needs a length")
            if self._opened is None or self._opened.request != request:  # A count is spent once.
                facts = request, self._given_plan, len(dataset), self._spent_before
                self._opened = self._on_first_rank(functools.partial(Account.open, *facts))
            self._secret = None
            return
        for name in sorted(request.keys() | saved.request.keys()):
            if request.get(name) != saved.request.get(name):
                raise InvalidError(
                    f"{name} is {request.get(name)}, but the run was planned with "
                    f"{saved.request.get(name)}, and a resumed run keeps its plan",
                    name,
                )
        self._secret = _checkpoints.load_secret(checkpoint, saved, self._folder)
        self._opened = saved

    def train(
        self,
        resume_from_checkpoint: Any = None,
        trial: Any = None,
        *arguments: Any,
        **keywords: Any,
    ) -> Any:
        """Takes the plan's steps. The result's loss has noise, or is NaN if the plan has none."""
        if trial is not None:
            self.hyperparameter_search()
        _refusals.check_trainer(self)
        checkpoint = resume_from_checkpoint or None
        if checkpoint is True:
            checkpoint = transformers.trainer_utils.get_last_checkpoint(self.args.output_dir)
            if checkpoint is None:
                raise InvalidError(f"{self._folder} holds no checkpoint", "resume_from_checkpoint")
        self._open_account(checkpoint and Path(checkpoint))
        if self.args.push_to_hub:
            _refusals.check_push(self.args, self.plan)
        # With static shapes, the records before it would decide how a record is rounded.
        self.accelerator.state.dynamo_plugin.dynamic = True
        try:
            output = super().train(checkpoint and str(checkpoint), None, *arguments, **keywords)
        except InvalidError as error:
            if error.argument == "records" and self._account.count_epsilon:
                error.add_note("The data set is too small for a noisy count: pass records=.")
            raise
        if self.args.should_save:
            _checkpoints.delete_secrets(self._folder, self._account, self.state.global_step)
        return output._replace(training_loss=output.metrics.get("train_loss", math.nan))

    def hyperparameter_search(self, *_: Any, **__: Any) -> NoReturn:
        raise UnsupportedError("each trial would spend the whole budget: tune on public data")

    # The loop.

    def get_train_dataloader(self) -> Any:
        """An empty batch for each turn of an epoch. The real ones never leave the run."""
        steps = math.ceil(round(self.plan.steps / self.plan.passes, 6))
        return [{}] * (steps * self.args.gradient_accumulation_steps)

    def get_resumed_dataloader(self, dataloader: Any, num_batches: int) -> Any:
        return dataloader[num_batches:]

    def set_initial_training_values(self, args: Any, dataloader: Any) -> Any:
        plan, turns = self.plan, len(dataloader)
        steps = turns // args.gradient_accumulation_steps
        batch = round(plan.batch_size or 0)
        return math.ceil(plan.steps / steps), steps, plan.records or 0, 0, batch, turns, plan.steps

    def _records(self) -> tuple[Any, Any]:
        dataset, collate = self.train_dataset, self.data_collator
        if hasattr(dataset, "remove_columns"):
            dataset = self._remove_unused_columns(dataset, "training")
        else:
            collate = self._get_collator_with_removed_columns(collate, "training")
        if _loss.mask_is_optional(self):
            collate = functools.partial(_loss.collate_without_full_mask, collate)
        return dataset, collate

    def _prepare_for_training(self, *arguments: Any, **keywords: Any) -> Any:
        model, loader = super()._prepare_for_training(*arguments, **keywords)
        if self.state.global_step == self.plan.steps:
            return model, loader
        optimizer: Any = self.optimizer
        while hasattr(optimizer, "optimizer"):
            optimizer = optimizer.optimizer
        dataset, collate = self._records()
        with warnings.catch_warnings():
            if self._secret is not None:
                warnings.filterwarnings("ignore", "an earlier run trained this model")
            training = self._make_training(
                model.train(),
                optimizer,
                dataset,
                self.plan,
                functools.partial(_loss.loss_of_record, self),
                collate_fn=collate,
                num_workers=self.args.dataloader_num_workers,
            )
        if self._secret is not None:
            training.load_state_dict(self._secret)
            # A checkpoint on a signal can fall between a step's release and the optimizer's step.
            self.state.global_step = training.steps_done
        self.training, self._secret = training, None
        if self.is_world_process_zero():
            print(self._summary(optimizer), flush=True)
        return model, loader

    def _summary(self, optimizer: torch.optim.Optimizer) -> str:
        plan = self.plan
        text = f"dpamp: {plan.steps} steps of {plan.schedule}, with {self._account.claim}."
        if self._account.count_epsilon:
            text += f" It counted {plan.records} records, with noise: records= gives your figure."
        is_sgd = isinstance(optimizer, torch.optim.SGD)
        factor = plan.learning_rate_factor_sgd if is_sgd else plan.learning_rate_factor_adam
        if factor is not None:
            text += (
                f"\ndpamp: this plan suits {factor:g} times the learning rate that suits DP-SGD. "
                f"The rate stays at your {optimizer.defaults.get('lr', self.args.learning_rate)}."
            )
        return text

    def _run_epoch(self, *arguments: Any, **keywords: Any) -> None:
        if self.state.global_step < self.plan.steps:
            super()._run_epoch(*arguments, **keywords)

    def training_step(self, model: Any, inputs: Any, num_items_in_batch: Any = None) -> Any:
        """The last turn of an accumulation takes the whole step, and gives its private loss."""
        if self.training is None or inputs:
            raise OutOfOrderError("only train can take a step, since the plan draws the batches")
        loss = None
        if self.accelerator.sync_gradients:
            model.train()
            optimizer: Any = self.optimizer  # Accelerate's wrapper, which has a mode.
            optimizer.train()
            self.training.backward()
            loss = self.training.loss
        return torch.tensor(loss or 0.0, device=self.args.device)

    def _clip_grad_norm(self, model: Any) -> None:
        """Each record was clipped. The update's own norm is mostly that of its noise."""

    def _get_grad_norm(self, model: Any, grad_norm: Any = None) -> None:
        pass

    # What leaves.

    def log(self, logs: dict[str, float], start_time: float | None = None) -> None:
        """Of training, it keeps the private loss, the learning rate and the epoch."""
        if self.is_in_train and ("loss" in logs or "train_loss" in logs):
            dropped = list(WITHOUT_NOISE)
            has_stepped = self.state.global_step > self._initial_global_step
            if self.plan.setting("loss_bound") is None or not has_stepped:
                dropped += ["loss", "train_loss"]
            for name in dropped:
                logs.pop(name, None)  # In place: train returns this same dictionary.
            logs["epsilon"] = self.epsilon()
        super().log(logs, start_time)

    @property
    def _folder(self) -> Path:
        return Path(str(self.args.output_dir)).absolute()

    def _save(self, output_dir: str | None = None, state_dict: Any = None) -> None:
        super()._save(output_dir, state_dict)
        if self.args.should_save and self._opened is not None:
            self._opened.save(Path(output_dir or self._folder))

    def _save_checkpoint(self, model: Any, trial: Any) -> None:
        """The secret comes first, since the stock code deletes older checkpoints."""
        step, args = self.state.global_step, self.args
        resumes = step < self.plan.steps and not args.save_only_model
        if args.should_save and resumes and self.training is not None:
            _checkpoints.save_secret(self._folder, step, self._account, self.training.state_dict())
        super()._save_checkpoint(model, trial)
        if args.should_save:
            _checkpoints.delete_secrets(self._folder, self._account, step)

    def _push_from_checkpoint(self, checkpoint_folder: str) -> None:
        if self.is_world_process_zero():
            _refusals.check_push(self.args, self.plan)
            self._account.save(self._folder)
        super()._push_from_checkpoint(checkpoint_folder)

    def push_to_hub(self, *arguments: Any, **keywords: Any) -> Any:
        """As the stock one, with the plan, the ledger and the report."""
        _refusals.check_push(self.args, None if self._opened is None else self._opened.plan)
        return super().push_to_hub(*arguments, **keywords)

    def create_model_card(self, *arguments: Any, **keywords: Any) -> None:
        """The stock card, which then states the guarantee."""
        super().create_model_card(*arguments, **keywords)
        if self.is_world_process_zero() and self._opened is not None:
            with open(self._folder / "README.md", "a", encoding="utf-8") as card:
                card.write(
                    f"\n## Privacy\n\nThis training was differentially private for each "
                    f"{self.plan.unit}, with {self._opened.claim}. [The report]({REPORT}) says "
                    "what that covers.\n"
                )
