"""Small models, each with a loss and records, of which the last is longer or stranger."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import peft
import torch
import torch.nn.functional as F
import transformers
from torch import nn
from torch.utils.checkpoint import checkpoint
from torch.utils.data import default_collate

WORDS = 32
SIZE = {"vocab_size": WORDS, "hidden_size": 16, "intermediate_size": 32, "num_hidden_layers": 1}
SIZE |= {"num_attention_heads": 2, "pad_token_id": 0, "use_cache": False}
NO_DROPOUT = dict.fromkeys(["resid_pdrop", "embd_pdrop", "attn_pdrop"], 0)


@dataclass
class Case:
    model: nn.Module
    records: list[Any]
    loss: Callable
    collate: Callable = default_collate
    error: float = 0.001  # Of the records' total length. The run clips to 2^-10 less than its norm.


TOGETHER, BY_DEFAULT = [], []
"""The first must work in every way, and the second in the way that is chosen for them."""


def together(make):
    TOGETHER.append(make)
    return make


def by_default(make):
    BY_DEFAULT.append(make)
    return make


class Wired(nn.Module):
    def __init__(self, use, **parts):
        super().__init__()
        self.use = use
        for name, part in parts.items():
            setattr(self, name, part)

    def forward(self, inputs):
        return self.use(self, inputs)


def texts():
    return [torch.randint(3, WORDS, (length,)) for length in [8, 8, 4, 8, 4, 8, 8, 16]]


def examples(*shape, draw=torch.randn):
    return [(draw(shape), index % 2) for index in range(7)] + [(3 * draw(shape), 1)]


def words(shape):
    return torch.randint(4, shape)


def classified(model, batch):
    return F.cross_entropy(model(batch[0]), batch[1])


def labelled(model, tokens):
    return model(input_ids=tokens, labels=tokens.masked_fill(tokens == 5, -100)).loss


def decoder(kind, **settings):
    config = transformers.AutoConfig.for_model(kind, **SIZE | {"num_key_value_heads": 1} | settings)
    return transformers.AutoModelForCausalLM.from_config(config)


def small_gpt2(**settings):
    size = {"vocab_size": WORDS, "n_positions": 16, "n_embd": 16, "n_layer": 1, "n_head": 2}
    return transformers.GPT2LMHeadModel(transformers.GPT2Config(**size, **NO_DROPOUT | settings))


def adapted(config):
    return Case(peft.get_peft_model(decoder("llama"), config), texts(), labelled)


@together
def gpt2():
    return Case(small_gpt2(), texts(), labelled)


@together
def a_tokenizers_output():
    def collate(records):
        tokens = torch.stack(records)
        return transformers.BatchEncoding({"input_ids": tokens, "attention_mask": tokens > 0})

    return Case(small_gpt2(), texts(), lambda m, b: m(**b, labels=b.input_ids).loss, collate)


@together
def tied_llama():
    return Case(decoder("llama", tie_word_embeddings=True), texts(), labelled)


@together
def gemma():
    return Case(decoder("gemma2", head_dim=8), texts(), labelled)


@together
def bert():
    config = transformers.BertConfig(**SIZE, hidden_dropout_prob=0, attention_probs_dropout_prob=0)
    return Case(transformers.BertForMaskedLM(config), texts(), labelled)


@together
def bfloat16_weights():
    return Case(decoder("llama").bfloat16(), texts(), labelled, error=0.01)


@together
def autocast():
    return Case(small_gpt2(), texts(), torch.autocast("cpu", torch.bfloat16)(labelled), error=0.01)


@together
def lora():
    return adapted(peft.LoraConfig(r=2, init_lora_weights=False))


@together
def dora():
    return adapted(peft.LoraConfig(r=2, use_dora=True, init_lora_weights=False))


@together
def ia3():
    return adapted(peft.IA3Config())


@together
def prompt_tuning():
    return adapted(peft.PromptTuningConfig(task_type="CAUSAL_LM", num_virtual_tokens=8))


@together
def changed_in_place():
    layers = [nn.Linear(3, 8), nn.ReLU(inplace=True), nn.Linear(8, 8), nn.BatchNorm1d(8).eval()]
    return Case(nn.Sequential(*layers, nn.Linear(8, 2)), examples(3), classified)


@together
def convolutions():
    layers = [nn.Conv2d(2, 4, 3, padding=1, padding_mode="reflect"), nn.GroupNorm(2, 4), nn.ReLU()]
    model = nn.Sequential(*layers, nn.Flatten(), nn.Linear(64, 2))
    return Case(model.to(memory_format=torch.channels_last), examples(2, 4, 4), classified)


@together
def padding_index():
    model = nn.Sequential(nn.Embedding(12, 4, padding_idx=-12), nn.Flatten(), nn.Linear(24, 2))
    return Case(model, examples(6, draw=words), classified)


@together
def one_weight_used_four_ways():
    def use(model, ids):
        table = model.words.weight
        states = F.linear(model.words(ids), table) @ table
        return F.linear(states, table, model.bias).mean(1) + table.square().sum()

    model = Wired(use, words=nn.Embedding(12, 4), bias=nn.Parameter(torch.zeros(12)))
    return Case(model, examples(3, draw=words), classified)


@together
def class_weights_and_an_unused_layer():
    model = Wired(lambda m, x: m.used(x), used=nn.Linear(4, 2), unused=nn.Linear(4, 2))
    model.empty = nn.Parameter(torch.zeros(0))
    weights = torch.tensor([1.0, 100.0])
    return Case(model, examples(4), lambda m, b: F.cross_entropy(m(b[0]), b[1], weight=weights))


@together
def statistics_of_the_batch():
    model = Wired(lambda m, x: m.head(x - x.mean() + x.flip(0)), head=nn.Linear(4, 2).double())
    return Case(model, [(x.double(), y) for x, y in examples(4)], classified)


@together
def a_cache_in_attributes():
    def use(model, inputs):
        model.seen.append(inputs)
        model.longest = max(model.longest, inputs.shape[1])
        return model.head(sum(each.mean(1) for each in model.seen)) / model.longest

    records = [(torch.randn(2 + index // 7, 4), index % 2) for index in range(8)]
    return Case(Wired(use, head=nn.Linear(4, 2), seen=[], longest=1), records, classified)


@by_default
def left_padding():
    def collate(records):
        padded = nn.utils.rnn.pad_sequence(records, batch_first=True, padding_side="left")
        return transformers.BatchEncoding({"input_ids": padded, "attention_mask": padded != 0})

    records = [F.pad(each, (len(each) % 8, 0)) for each in texts()]
    return Case(small_gpt2(), records, lambda m, b: m(**b, labels=b.input_ids).loss, collate)


@by_default
def rotations_that_grow_with_the_longest_text():
    rope = {"rope_type": "dynamic", "factor": 4.0, "rope_theta": 100.0}
    model = decoder("llama", max_position_embeddings=4, rope_parameters=rope)
    return Case(model, texts(), labelled)


@by_default
def experts():
    return Case(
        decoder("mixtral", num_local_experts=4, output_router_logits=True), texts(), labelled
    )


@by_default
def bart():
    config = transformers.BartConfig(
        vocab_size=WORDS, d_model=16, dropout=0, encoder_layers=1, decoder_layers=1
    )
    config.encoder_ffn_dim = config.decoder_ffn_dim = 16
    return Case(transformers.BartForConditionalGeneration(config), texts(), labelled)


@by_default
def checkpointing():
    model = decoder("llama")
    model.gradient_checkpointing_enable()
    return Case(model, texts(), labelled)


@by_default
def reentrant_checkpointing():
    def use(model, inputs):
        return checkpoint(model.last, model.first(inputs), use_reentrant=True)

    return Case(Wired(use, first=nn.Linear(3, 4), last=nn.Linear(4, 2)), examples(3), classified)


@by_default
def recurrence_and_attention():
    def use(model, inputs):
        states = model.gru(inputs)[0]
        return model.attention(states, states, states)[0].mean(1)

    attention = nn.MultiheadAttention(4, 2, batch_first=True)
    model = Wired(use, gru=nn.GRU(3, 4, batch_first=True), attention=attention)
    return Case(model, examples(5, 3), classified)


@by_default
def sparse_bags():
    return Case(nn.EmbeddingBag(12, 2, sparse=True), examples(3, draw=words), classified)


@by_default
def a_shape_that_follows_the_values():
    model = Wired(lambda m, x: m.head(x.float()) * x[0].bincount().max(), head=nn.Linear(4, 2))
    return Case(model, examples(4, draw=words), classified)


@by_default
def a_branch_on_the_data():
    def use(model, inputs):
        return model.one(inputs) if inputs.sum() > 0 else model.other(inputs)

    return Case(Wired(use, one=nn.Linear(3, 2), other=nn.Linear(3, 2)), examples(3), classified)
