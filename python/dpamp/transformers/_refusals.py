"""What a trainer can be told to do, and a private one cannot."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from transformers.utils import ENV_VARS_TRUE_VALUES

from ..errors import UnsupportedError
from ..plan import Plan

REPLACED = ["training_step", "get_train_dataloader", "get_batch_samples", "_get_train_sampler"]
KNOWN = ("transformers.", "dpamp.", "trl.trainer.sft_trainer")
NO_NOISE = "would log a figure of the data without noise"
UPLOADS = {"CometCallback": "COMET_LOG_ASSETS", "DagsHubCallback": "HF_DAGSHUB_LOG_ARTIFACTS"}
KEY = "would upload all of output_dir, which holds the run's key: turn it off"
TIMES = "show the steps' times, and so the batches' sizes"


def _of_arguments(trainer: Any) -> Iterator[str]:
    args = trainer.args
    if args.fp16 or trainer.accelerator.scaler is not None:
        yield "fp16 scales the loss by what earlier records did: use bf16"
    if args.auto_find_batch_size:
        yield "auto_find_batch_size would begin the run again: the batch size does not set memory"
    if args.train_sampling_strategy != "random":
        yield "train_sampling_strategy cannot choose the batches, since the plan draws them"
    if args.include_num_input_tokens_seen != "no":
        yield f"include_num_input_tokens_seen {NO_NOISE}"
    if not args.skip_memory_metrics:
        yield f"skip_memory_metrics=False {NO_NOISE}"
    if args.debug:
        yield f"debug {NO_NOISE}"
    if "lomo" in args.optim or "layerwise" in args.optim:
        yield f"optim={args.optim.value} steps within the backward pass, before clipping and noise"
    if getattr(args, "activation_offloading", False):
        yield "activation_offloading needs TRL's own step: use activation_checkpointing"


def _of_processes(trainer: Any) -> Iterator[str]:
    if trainer.is_deepspeed_enabled:
        yield "DeepSpeed adds up gradients before they are clipped: use DDP or FSDP2"
    if trainer.args.n_gpu > 1:
        yield "several GPUs in one process would split a record: start one each, with torchrun"
    if trainer.get_tp_size() * trainer.get_cp_size() * trainer.get_sp_size() > 1:
        yield "tensor, context and sequence parallelism split a record: use DDP or FSDP2"


def _of_data(trainer: Any) -> Iterator[str]:
    columns = getattr(trainer.train_dataset, "column_names", None) or []
    if getattr(trainer.args, "packing", False) or "seq_lengths" in columns:
        yield "packing joins records, so that none of them is protected: turn it off"
    if getattr(trainer.data_collator, "seed", None) is not None:
        yield "the data collator's seed lets one record shift the masks of all later ones: drop it"
    sets = trainer.eval_dataset
    for each in sets.values() if isinstance(sets, dict) else [sets]:
        if each is not None and each is trainer.train_dataset:
            yield f"eval_dataset is the train_dataset, so evaluation {NO_NOISE}"


def _of_code(trainer: Any) -> Iterator[str]:
    for kind in type(trainer).__mro__:
        for name in REPLACED:
            if name in vars(kind) and not kind.__module__.startswith(KNOWN):
                yield (
                    f"{kind.__name__}.{name} cannot be used, since the plan draws the batches and "
                    "takes the steps: put the change in compute_loss or the data collator"
                )
    if "wandb" in trainer.args.report_to and os.getenv("WANDB_WATCH") in ("all", "gradients"):
        yield "WANDB_WATCH would log each record's gradient without noise: unset it"


def _of_reporters(trainer: Any) -> Iterator[str]:
    """These upload the whole output folder."""
    for each in trainer.callback_handler.callbacks:
        kinds = {kind.__name__ for kind in type(each).__mro__}
        if "DVCLiveCallback" in kinds and each._log_model == "all":
            yield f'DVCLive\'s log_model="all" {KEY}'
        for kind, variable in UPLOADS.items():
            if kind in kinds and os.getenv(variable, "").upper() in ENV_VARS_TRUE_VALUES:
                yield f"{variable} {KEY}"


def check_trainer(trainer: Any) -> None:
    for faults in _of_arguments, _of_processes, _of_data, _of_code, _of_reporters:
        for fault in faults(trainer):
            raise UnsupportedError(fault)


def check_push(args: Any, plan: Plan | None) -> None:
    """A push takes all of the output folder but its own checkpoints."""
    folder = Path(args.output_dir)
    for path in folder.glob("*/**/checkpoint-*.secret"):
        raise UnsupportedError(f"the push would take {path}, which holds a run's key: move it")
    if plan is not None and plan.setting("observable_counts"):
        return
    for path in [*folder.rglob("*.tfevents.*"), *folder.glob("emissions.csv")]:
        raise UnsupportedError(f"the push would take {path}, which would {TIMES}: move it")
    if "codecarbon" in args.report_to:
        raise UnsupportedError(f"the push would take codecarbon's log, which would {TIMES}")
    if "tensorboard" in args.report_to and not os.getenv("TENSORBOARD_LOGGING_DIR"):
        raise UnsupportedError(
            f"the push would take tensorboard's logs, which {TIMES}: "
            "set TENSORBOARD_LOGGING_DIR to a folder outside output_dir"
        )
