"""Times a DistilBERT classifier for bench/classifier.go, and prints one JSON object of figures.

python bench/classifier_peers.py CORPUS MODEL

The corpus holds erc's labels. Each peer is timed from texts to labels, without its loading.
"""

import json
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
import transformers
from harness import session, timed
from onnxruntime.quantization import quantize_dynamic
from onnxruntime.transformers.optimizer import optimize_model
from reference import read_turns

# A peer takes texts and a batch size, and returns the texts' labels.
Peer = Callable[[list[str], int], list[str]]

BATCH_SIZES = (1, 4, 8, 16, 32, 64)
SAMPLE_BLOCKS = 3


class FusedAttention(torch.autograd.Function):
    """Exports as ONNX Runtime's Attention, which its optimiser does not find in transformers' own graph."""

    @staticmethod
    def forward(_: Any, states: torch.Tensor, *unused: Any) -> torch.Tensor:
        return states.clone()  # tracing needs only the shape

    @staticmethod
    def symbolic(graph: Any, states: Any, weight: Any, bias: Any, mask: Any, heads: int) -> Any:
        return graph.op("com.microsoft::Attention", states, weight, bias, mask, num_heads_i=heads).setType(states.type())


class Exportable(torch.nn.Module):
    """DistilBertForSequenceClassification with fused attention."""

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model
        self.qkv = []
        for layer in model.distilbert.transformer.layer:
            linears = (layer.attention.q_lin, layer.attention.k_lin, layer.attention.v_lin)
            weight = torch.cat([linear.weight for linear in linears]).detach().T.contiguous()
            bias = torch.cat([linear.bias for linear in linears]).detach()
            self.qkv.append((weight, bias))

    def forward(self, ids: torch.Tensor, mask: torch.Tensor) -> Any:
        states = self.model.distilbert.embeddings(ids)
        for layer, (weight, bias) in zip(self.model.distilbert.transformer.layer, self.qkv, strict=True):
            attended = FusedAttention.apply(states, weight, bias, mask, self.model.config.n_heads)
            states = layer.sa_layer_norm(layer.attention.out_lin(attended) + states)
            states = layer.output_layer_norm(layer.ffn(states) + states)
        return self.model.classifier(self.model.pre_classifier(states[:, 0]).relu())


def export_int8(model: Any, folder: str) -> str:
    """Exports the model, fuses its graph and quantises it. Returns the file's path."""
    plain, fused, int8 = (f"{folder}/{name}.onnx" for name in ("plain", "fused", "int8"))
    example = (torch.full((2, 9), 5), torch.ones((2, 9), dtype=torch.int32))
    axes = {name: {0: "batch", 1: "tokens"} for name in ("ids", "mask")}
    torch.onnx.export(
        Exportable(model).eval(), example, plain, input_names=list(axes), dynamic_axes=axes, opset_version=17, dynamo=False
    )
    optimize_model(plain, "bert", model.config.n_heads, model.config.dim, opt_level=0).save_model_to_file(fused)
    quantize_dynamic(fused, int8, extra_options={"DefaultTensorType": onnx.TensorProto.FLOAT})
    missing = {"QAttention", "SkipLayerNormalization", "BiasGelu"} - {node.op_type for node in onnx.load(int8).graph.node}
    if missing:
        raise RuntimeError(f"the graph is not fused: it has no {sorted(missing)}")
    return int8


def pipeline_labels(pipeline: Any, texts: list[str], batch_size: int) -> list[str]:
    return [answer["label"] for answer in pipeline(texts, batch_size=batch_size)]


def onnx_labels(runner: Any, pipeline: Any, texts: list[str], batch_size: int) -> list[str]:
    """Runs batches that are sorted by their number of tokens."""
    tokenizer = pipeline.tokenizer.backend_tokenizer
    tokenizer.no_padding()  # the pipeline leaves it on
    rows = [encoding.ids for encoding in tokenizer.encode_batch_fast(texts)]
    order = sorted(range(len(rows)), key=lambda i: len(rows[i]))
    labels = [""] * len(rows)
    for start in range(0, len(order), batch_size):
        batch = order[start : start + batch_size]
        shape = (len(batch), len(rows[batch[-1]]))
        ids = np.zeros(shape, dtype=np.int64)
        mask = np.zeros(shape, dtype=np.int32)
        for row, i in enumerate(batch):
            ids[row, : len(rows[i])] = rows[i]
            mask[row, : len(rows[i])] = 1
        logits = runner.run(None, {"ids": ids, "mask": mask})[0]
        for i, best in zip(batch, logits.argmax(axis=1).tolist(), strict=True):
            labels[i] = pipeline.model.config.id2label[best]
    return labels


def best_batch_size(peer: Peer, texts: list[str]) -> int:
    """Tries each size on a few blocks of consecutive texts, which need as much padding as they do in the whole run."""
    size = max(BATCH_SIZES)
    blocks = [texts[start : start + size] for start in range(0, len(texts), size)]
    spacing = max(1, len(blocks) // SAMPLE_BLOCKS)
    sample = [text for block in blocks[spacing // 2 :: spacing][:SAMPLE_BLOCKS] for text in block]
    peer(sample[:8], 8)  # warms up
    return min(BATCH_SIZES, key=lambda batch_size: timed(partial(peer, sample, batch_size)))


def measure(name: str, peer: Peer, texts: list[str], erc_labels: dict[str, str | None], rounds: int) -> dict[str, float]:
    """Returns the median time at the best batch size, that size, and the fraction of labels that equal erc's."""
    batch_size = best_batch_size(peer, texts)
    labels: list[str] = []

    def work() -> None:
        labels[:] = peer(texts, batch_size)

    seconds = sorted(timed(work) for _ in range(rounds))[rounds // 2]
    same = sum(label == erc_labels[text] for text, label in zip(texts, labels, strict=True))
    return {name: seconds, f"{name} batch": batch_size, f"{name} agreement": same / len(texts)}


def main(corpus: str, model: str) -> dict[str, float]:
    turns = read_turns(Path(corpus))
    texts = [turn.text for turn in turns]
    erc_labels = {turn.text: turn.label for turn in turns}
    pipeline = transformers.pipeline("text-classification", model=model, device="cpu")
    by_length = sorted(texts, key=lambda text: len(pipeline.tokenizer.tokenize(text)))

    in_pytorch = partial(pipeline_labels, pipeline)
    figures = measure("pipeline", in_pytorch, texts, erc_labels, rounds=1)
    figures |= measure("sorted pipeline", in_pytorch, by_length, erc_labels, rounds=1)
    with tempfile.TemporaryDirectory() as folder:
        in_onnx = partial(onnx_labels, session(export_int8(pipeline.model, folder)), pipeline)
        figures |= measure("ONNX Runtime int8", in_onnx, by_length, erc_labels, rounds=3)
    return figures


if __name__ == "__main__":
    print(json.dumps(main(*sys.argv[1:])))
