"""The reference stack: LanceDB's hybrid search, with two BERT models on ONNX Runtime.

It takes the folders of an encoder and a reranker, and answers each line of JSON on its
standard input with another. The graphs are built from ONNX Runtime's fused operators,
as its own optimiser would leave them, so that any model that inseam runs can be compared.
"""

import json
import struct
import sys
import time
from pathlib import Path
from typing import Any

import lancedb
import numpy as np
import onnx
import onnxruntime
import pyarrow as pa
from lancedb.index import FTS
from onnx import TensorProto, helper, numpy_helper
from onnxruntime.quantization import QuantType, quantize_dynamic
from tokenizers import Tokenizer

# So many passages give ten documents, and are reranked.
DEPTH = 20


def read_weights(folder: Path) -> dict[str, Any]:
    data = (folder / "model.safetensors").read_bytes()
    (size,) = struct.unpack_from("<Q", data)
    weights = {}
    for name, about in json.loads(data[8 : 8 + size]).items():
        kind = {"F32": "<f4", "F16": "<f2", "BF16": "<u2"}.get(about.get("dtype"))
        if kind:
            start, end = (8 + size + offset for offset in about["data_offsets"])
            array = np.frombuffer(data[start:end], kind)
            if kind == "<u2":
                array = (array.astype("<u4") << 16).view("<f4")
            name = name.removeprefix("bert.").removeprefix("roberta.")
            weights[name] = array.astype("f4").reshape(about["shape"])
    return weights


def build_graph(weights: dict[str, Any], config: dict[str, Any]) -> Any:
    nodes: list[Any] = []
    constants: list[Any] = []

    def node(op: str, *inputs: Any, **attributes: Any) -> str:
        names = []
        for value in inputs:
            if not isinstance(value, str):
                constants.append(numpy_helper.from_array(value, f"c{len(constants)}"))
                value = constants[-1].name
            names.append(value)
        domain = "" if op in ("Gather", "Add", "MatMul") else "com.microsoft"
        out = f"n{len(nodes)}"
        nodes.append(
            helper.make_node(op, names, [out], out, None, domain, **attributes)
        )
        return out

    def norm(x: str, skip: str, name: str, *bias: Any) -> str:
        gain, shift = (weights[f"{name}.LayerNorm.{p}"] for p in ("weight", "bias"))
        epsilon = config["layer_norm_eps"]
        return node(
            "SkipLayerNormalization", x, skip, gain, shift, *bias, epsilon=epsilon
        )

    def dense(x: str, name: str) -> tuple[str, Any]:
        product = node("MatMul", x, weights[f"{name}.dense.weight"].T)
        return product, weights[f"{name}.dense.bias"]

    inputs = ["word", "token_type", "position"]
    word, kind, position = (
        node("Gather", weights[f"embeddings.{name}_embeddings.weight"], name)
        for name in inputs
    )
    x = norm(node("Add", word, kind), position, "embeddings")
    for n in range(config["num_hidden_layers"]):
        layer = f"encoder.layer.{n}"
        parts = [f"{layer}.attention.self.{p}" for p in ("query", "key", "value")]
        matrix, bias = (
            np.concatenate([weights[f"{p}.{what}"] for p in parts]).T
            for what in ("weight", "bias")
        )
        y = node("Attention", x, matrix, bias, num_heads=config["num_attention_heads"])
        y, bias = dense(y, f"{layer}.attention.output")
        x = norm(y, x, f"{layer}.attention.output", bias)
        y = node("BiasGelu", *dense(x, f"{layer}.intermediate"))
        y, bias = dense(y, f"{layer}.output")
        x = norm(y, x, f"{layer}.output", bias)
    graph = helper.make_graph(
        nodes,
        "bert",
        [helper.make_tensor_value_info(i, TensorProto.INT64, [1, "n"]) for i in inputs],
        [helper.make_tensor_value_info(x, TensorProto.FLOAT, [1, "n", "width"])],
        constants,
    )
    sets = [helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)]
    return helper.make_model(graph, opset_imports=sets, ir_version=9)


class Model:
    """A model in fp32 and int8. One text at a time on one thread costs it the least CPU."""

    def __init__(self, folder: Path) -> None:
        config = json.loads((folder / "config.json").read_text())
        self.first = 0 if config["model_type"] == "bert" else config["pad_token_id"] + 1
        pooling = folder / "1_Pooling/config.json"
        self.by_mean = pooling.exists() and not json.loads(pooling.read_text()).get(
            "pooling_mode_cls_token"
        )
        weights = read_weights(folder)
        self.head = {
            k: v for k, v in weights.items() if k.startswith(("pool", "class"))
        }
        self.tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json")).compile()
        onnx.save(build_graph(weights, config), "fp32.onnx")
        quantize_dynamic(
            "fp32.onnx",
            "int8.onnx",
            ["MatMul", "Attention"],
            per_channel=True,
            weight_type=QuantType.QInt8,
            extra_options={"DefaultTensorType": TensorProto.FLOAT},
        )
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self.sessions = {
            name: onnxruntime.InferenceSession(f"{name}.onnx", options)
            for name in ("fp32", "int8")
        }

    def tokens(self, text: str) -> list[int]:
        ids: list[int] = list(self.tokenizer.encode(text).ids)
        return ids[:-1][:511] + ids[-1:]

    def states(self, ids: list[int], second: int = 512, precision: str = "int8") -> Any:
        positions = np.arange(len(ids))[None]
        inputs = {
            "word": np.array([ids]),
            "token_type": (positions >= second).astype("i8"),
            "position": positions + self.first,
        }
        return self.sessions[precision].run(None, inputs)[0][0]

    def embed(self, text: str, precision: str = "int8") -> Any:
        states = self.states(self.tokens(text), precision=precision)
        vector = states.mean(0) if self.by_mean else states[0]
        return vector / np.linalg.norm(vector)

    def score(self, query: str, text: str) -> float:
        first, head = self.tokens(query), self.head
        ids = (first + self.tokens(text)[1:])[:512]
        state = self.states(ids, len(first))[0]
        pooled = np.tanh(
            head["pooler.dense.weight"] @ state + head["pooler.dense.bias"]
        )
        return float(head["classifier.weight"][0] @ pooled)


class Stack:
    """Each method is a request."""

    def __init__(self, encoder: str, reranker: str) -> None:
        self.encoder, self.reranker = Model(Path(encoder)), Model(Path(reranker))

    def time(self, texts: list[str], precision: str) -> dict[str, Any]:
        self.encoder.embed(texts[0], precision)
        start = time.process_time()
        vectors = [self.encoder.embed(text, precision) for text in texts]
        return {"seconds": time.process_time() - start, "vector": vectors[0].tolist()}

    def load(self, passages: list[dict[str, Any]], language: str) -> None:
        vectors = np.stack([self.encoder.embed(p["text"]) for p in passages])
        column = pa.FixedSizeListArray.from_arrays(vectors.ravel(), vectors.shape[1])
        rows = pa.Table.from_pylist(passages).append_column("vector", column)
        self.table = lancedb.connect("data").create_table("t", rows, mode="overwrite")
        words = (
            FTS(language=language)
            if language
            else FTS(
                base_tokenizer="ngram",
                ngram_min_length=2,
                ngram_max_length=2,
                stem=False,
            )
        )
        self.table.create_index("text", config=words)

    def search(self, query: str, rerank: bool) -> list[str]:
        search = self.table.search(query_type="hybrid").vector(
            self.encoder.embed(query)
        )
        search = search.text(query.replace('"', " ")).select(["path", "text"])
        hits = search.limit(DEPTH).to_list()
        if rerank:
            hits.sort(key=lambda hit: -self.reranker.score(query, hit["text"]))
        return list(dict.fromkeys(hit["path"] for hit in hits))[:10]


def main() -> None:
    stack = Stack(*sys.argv[1:])
    print("null", flush=True)
    for line in sys.stdin:
        request = json.loads(line)
        print(json.dumps(getattr(stack, request.pop("do"))(**request)), flush=True)


if __name__ == "__main__":
    main()
