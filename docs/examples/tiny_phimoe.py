"""One training step of PhiMoE from transformers, with the real dtype and a tiny config."""

import torch
from transformers import AutoModelForCausalLM, PhimoeConfig

torch.manual_seed(0)
config = PhimoeConfig(
    vocab_size=128,
    hidden_size=32,
    intermediate_size=32,
    num_hidden_layers=2,
    num_attention_heads=2,
    num_key_value_heads=2,
)
model = AutoModelForCausalLM.from_config(config, dtype=torch.float16)
tokens = torch.randint(128, (2, 64))
model(tokens, labels=tokens).loss.backward()
