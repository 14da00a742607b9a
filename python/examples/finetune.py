"""Fine-tunes distilgpt2 privately to write WordNet's definitions, through Hugging Face's Trainer.

It needs dpamp[transformers], peft, and Debian's wordnet-base.
"""

import argparse
import random
from pathlib import Path

import peft
import transformers

import dpamp.transformers

MODEL = "distilbert/distilgpt2"
NOUNS = Path("/usr/share/wordnet/data.noun")

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--records", type=int, default=1024)
parser.add_argument("--output", default="private-distilgpt2")
options = parser.parse_args()

entries = [line for line in NOUNS.read_text().splitlines() if line[0].isdigit()]
entries = random.Random(0).sample(entries, 64 + options.records)
texts = [f"{entry.split()[4]}: {entry.partition('| ')[2].strip()}" for entry in entries]
tokenizer = transformers.AutoTokenizer.from_pretrained(MODEL, pad_token="<|endoftext|>")
records = [tokenizer(text, truncation=True, max_length=16) for text in texts]

pretrained = transformers.AutoModelForCausalLM.from_pretrained(MODEL)
model = peft.get_peft_model(pretrained, peft.LoraConfig(task_type="CAUSAL_LM", fan_in_fan_out=True))
args = transformers.TrainingArguments(
    options.output,
    per_device_train_batch_size=32,
    num_train_epochs=1,
    learning_rate=0.02,
    logging_steps=8,
)
trainer = dpamp.transformers.Trainer(
    model,
    args,
    data_collator=transformers.DataCollatorForLanguageModeling(tokenizer, mlm=False),
    train_dataset=records[64:],
    eval_dataset=records[:64],
    epsilon=8,
    delta=1e-5,
)
before = trainer.evaluate()["eval_loss"]
trainer.train()
trainer.save_model()
after = trainer.evaluate()["eval_loss"]
print(f"held-out loss {before:.2f} before and {after:.2f} after, at epsilon {trainer.epsilon():g}")
