"""Hugging Face's Trainer, private.

trainer = dpamp.transformers.Trainer(model, args, train_dataset=dataset, epsilon=4, delta=1e-6)
trainer.train()
"""

from ._trainer import Trainer

__all__ = ["Trainer"]
