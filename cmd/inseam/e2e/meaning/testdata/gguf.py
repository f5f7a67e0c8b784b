"""Writes the BERT model in a folder as a GGUF file, for llama.cpp to serve."""

import json
import struct
import sys
from pathlib import Path

from safetensors.numpy import load_file

folder = Path(sys.argv[1])
config = json.loads((folder / "config.json").read_text())
vocabulary = json.loads((folder / "tokenizer.json").read_text())["model"]["vocab"]
weights = load_file(folder / "model.safetensors")

names = {
    "embeddings.word_embeddings": "token_embd",
    "embeddings.position_embeddings": "position_embd",
    "embeddings.token_type_embeddings": "token_types",
    "embeddings.LayerNorm": "token_embd_norm",
}
for n in range(config["num_hidden_layers"]):
    for theirs, ours in {
        "attention.self.query": "attn_q",
        "attention.self.key": "attn_k",
        "attention.self.value": "attn_v",
        "attention.output.dense": "attn_output",
        "attention.output.LayerNorm": "attn_output_norm",
        "intermediate.dense": "ffn_up",
        "output.dense": "ffn_down",
        "output.LayerNorm": "layer_output_norm",
    }.items():
        names[f"encoder.layer.{n}.{theirs}"] = f"blk.{n}.{ours}"
tensors = {
    f"{ours}.{part}": weights[f"{theirs}.{part}"].astype("<f4")
    for theirs, ours in names.items()
    for part in ("weight", "bias")
    if f"{theirs}.{part}" in weights
}


def spelling(token):
    if token.startswith("[") and token.endswith("]"):
        return token
    return token[2:] if token.startswith("##") else "▁" + token


def string(text):
    return struct.pack("<Q", len(text.encode())) + text.encode()


def typed(value):
    if isinstance(value, list):
        return struct.pack("<IIQ", 9, 8, len(value)) + b"".join(map(string, value))
    if isinstance(value, str):
        return struct.pack("<I", 8) + string(value)
    kind, code = {bool: (7, "?"), int: (4, "I"), float: (6, "f")}[type(value)]
    return struct.pack("<I" + code, kind, value)


settings = {
    "general.architecture": "bert",
    "bert.block_count": config["num_hidden_layers"],
    "bert.context_length": config["max_position_embeddings"],
    "bert.embedding_length": config["hidden_size"],
    "bert.feed_forward_length": config["intermediate_size"],
    "bert.attention.head_count": config["num_attention_heads"],
    "bert.attention.layer_norm_epsilon": config["layer_norm_eps"],
    "bert.attention.causal": False,
    "bert.pooling_type": 1,
    "tokenizer.ggml.model": "bert",
    "tokenizer.ggml.token_type_count": 2,
    "tokenizer.ggml.tokens": list(
        map(spelling, sorted(vocabulary, key=vocabulary.get))
    ),
}
header = b"GGUF" + struct.pack("<IQQ", 3, len(tensors), len(settings))
header += b"".join(string(key) + typed(value) for key, value in settings.items())
offset = 0
for name, tensor in tensors.items():
    shape = tensor.shape[::-1]
    header += string(name) + struct.pack(
        f"<I{len(shape)}QIQ", len(shape), *shape, 0, offset
    )
    offset += tensor.nbytes
with open(sys.argv[2], "wb") as out:
    out.write(header + bytes(-len(header) % 32))
    out.writelines(tensor.tobytes() for tensor in tensors.values())
