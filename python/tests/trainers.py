"""Small jobs for Hugging Face's Trainer. As a program, it is one of two ranks."""

import importlib.util
import os
import sys
from pathlib import Path

import huggingface_hub
import torch
import transformers

import dpamp
import dpamp.transformers

os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
huggingface_hub.constants.HF_HUB_DISABLE_TELEMETRY = True

EXAMPLES = Path(__file__).parents[1] / "examples"
WORDS = 24
SIZE = {"records": 40, "steps": 6, "sigma": 1, "loss_bound": 5}
PLAN = dpamp.Plan(schedule="poisson", rate=0.25, **SIZE)
POINTS_PLAN = dpamp.Plan(schedule="poisson", rate=0.05, **SIZE | {"records": 1000, "steps": 20})


def example(name):
    spec = importlib.util.spec_from_file_location(name, EXAMPLES / f"{name}.py")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def llama(**settings):
    torch.manual_seed(0)
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_attention_heads": 2}
    config = transformers.LlamaConfig(vocab_size=WORDS, num_hidden_layers=1, **sizes, **settings)
    return transformers.LlamaForCausalLM(config)


def texts(count, seed=0, lengths=(3, 5, 6)):
    generator = torch.Generator().manual_seed(seed)
    sizes = [lengths[i % len(lengths)] for i in range(count)]
    rows = [torch.randint(3, WORDS, (size,), generator=generator).tolist() for size in sizes]
    return [{"input_ids": row, "labels": row, "attention_mask": [1] * len(row)} for row in rows]


def tokenizer():
    from tokenizers import Tokenizer, models, pre_tokenizers

    marks = {"pad_token": "<pad>", "mask_token": "<mask>", "eos_token": "<eos>"}
    names = [*marks.values(), *(f"w{i}" for i in range(len(marks), WORDS))]
    words = Tokenizer(models.WordLevel({name: i for i, name in enumerate(names)}))
    words.pre_tokenizer = pre_tokenizers.Whitespace()
    return transformers.PreTrainedTokenizerFast(tokenizer_object=words, **marks)


def arguments(folder, kind=transformers.TrainingArguments, **settings):
    quiet = {"report_to": "none", "disable_tqdm": True, "use_cpu": True, "bf16": False}
    usual = {"save_strategy": "no", "logging_steps": 1, "learning_rate": 0.01}
    return kind(str(folder), **quiet | usual | {"per_device_eval_batch_size": 1} | settings)


def trainer(folder, settings=None, kind=dpamp.transformers.Trainer, **keywords):
    if "epsilon" not in keywords:
        keywords = {"plan": PLAN, "delta": 1e-5} | keywords
    if "args" not in keywords:
        keywords["args"] = arguments(folder, **settings or {})
    return kind(**{"model": llama(attention_dropout=0.1), "train_dataset": texts(37)} | keywords)


def sft_trainer(folder, settings=None, **keywords):
    import datasets
    import trl

    class PrivateSFTTrainer(dpamp.transformers.Trainer, trl.SFTTrainer):
        pass

    def as_text(records):
        lines = [" ".join(f"w{i}" for i in each["input_ids"]) + " " for each in records]
        return datasets.Dataset.from_dict({"text": lines})

    keywords["train_dataset"] = as_text(keywords.get("train_dataset", texts(37)))
    keywords |= {"eval_dataset": as_text(texts(2, seed=9)), "processing_class": tokenizer()}
    args = arguments(folder, trl.SFTConfig, **settings or {})
    return trainer(folder, kind=PrivateSFTTrainer, args=args, **keywords)


class StopAt(transformers.TrainerCallback):
    def __init__(self, step):
        self.step = step

    def on_step_end(self, args, state, control, **_):
        control.should_training_stop |= state.global_step == self.step


def weights(model):
    return torch.cat([each.detach().flatten() for each in model.parameters()])


def seeded(make, folder, settings=None, resume=None, **keywords):
    """The weights after a run that repeats."""
    job = make(folder, settings, key=dpamp.Key.from_seed(5), **keywords)
    job.train(resume)
    return weights(job.model)


def main(folder):
    rank = int(os.environ["RANK"])
    torch.distributed.init_process_group("gloo", f"file://{folder}/store", rank=rank, world_size=2)
    saving = {"save_strategy": "steps", "save_steps": 2, "gradient_accumulation_steps": 2}
    outcome = {
        "whole": seeded(trainer, folder / "whole"),
        "sft": seeded(sft_trainer, folder / "sft"),
        "stopped": seeded(trainer, folder / "stopped", saving, callbacks=[StopAt(2)]),
    }
    settings = {"per_device_train_batch_size": 2, "gradient_accumulation_steps": 3, "max_steps": 2}
    planning = trainer(folder / "planned", settings, epsilon=8, delta=1e-4)
    planning.train()
    outcome["planned"] = planning.plan.to_json(), weights(planning.model)
    try:
        trainer(folder / "refused", epsilon=8, delta=2).train()
    except dpamp.InvalidError as error:
        outcome["refused"] = str(error)
    outcome["accelerate"] = weights(example("accelerate_loop").train(folder / "accelerate"))
    options = {"accelerator": "cpu", "devices": 2, "strategy": "ddp", "enable_progress_bar": False}
    module = example("lightning_module").train(POINTS_PLAN, folder, **options)
    outcome["lightning"] = weights(module)
    torch.save(outcome, folder / f"{rank}.pt")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
