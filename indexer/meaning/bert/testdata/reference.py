"""Answers a JSON request on standard input with what sentence-transformers computes."""

import json
import sys

import torch
from sentence_transformers import CrossEncoder, SentenceTransformer

torch.set_num_threads(1)
request = json.load(sys.stdin)
answers = []
for folder in request["folders"]:
    texts, short = request["texts"], request["texts"][: request["run"]]
    options = {"device": "cpu", "model_kwargs": {"dtype": torch.float32}}
    with open(folder + "/config.json") as config:
        reranks = "ForSequenceClassification" in config.read()
    if reranks:
        model = CrossEncoder(folder, activation_fn=torch.nn.Identity(), **options)
        pairs = [(request["query"], text) for text in short]
        answer = {"scores": model.predict(pairs, batch_size=1).tolist()}
    else:
        model = SentenceTransformer(folder, **options)
        vectors = model.encode(short, batch_size=1, normalize_embeddings=True)
        answer = {"vectors": vectors.tolist()}
    answers.append(answer | {"tokens": model.tokenizer(texts)["input_ids"]})
json.dump(answers, sys.stdout)
