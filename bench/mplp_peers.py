"""Times the peers for bench/main.go, and prints one JSON object of seconds.

python bench/mplp_peers.py train CORPUS BASE GLOSSES authors|tuned
python bench/mplp_peers.py classify|batches CORPUS BASE
python bench/mplp_peers.py bm25 CORPUS
"""

import json
import random
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import bm25s
import torch
from harness import GPU, session, timed
from reference import DEVICE, MPLP, Optimiser, Turn, padded, read_turns, retrieve, words

BATCH = 8


def load(base: str, corpus: str, glosses: dict[str, str]) -> tuple[MPLP, list[Turn]]:
    model, turns = MPLP(Path(base), glosses).to(DEVICE), read_turns(Path(corpus))
    retrieve(turns, 3)
    for turn in turns:
        turn.feature = torch.randn(model.model.config.d_model, device=DEVICE)
    return model, turns


def train(corpus: str, base: str, glosses: str, recipe: str) -> dict[str, float]:
    """Times one epoch of each stage, after a step that is not counted, or on a GPU an epoch."""
    model, turns = load(base, corpus, json.loads(Path(glosses).read_text()))
    model.pad = recipe == "authors"
    model.one_pass = recipe == "tuned"
    labelled = [t for t in turns if t.label]
    random.Random(1).shuffle(labelled)
    optimiser = Optimiser(model.train(), (2e-5, 2e-3), 1, 100, fused=recipe == "tuned")

    def epoch(stage: str, examples: list[Turn]) -> None:
        for start in range(0, len(examples), BATCH):
            with torch.autocast(DEVICE.type, torch.bfloat16, enabled=GPU and recipe == "tuned"):
                loss = getattr(model, stage)(examples[start : start + BATCH])["loss"]
            optimiser.step(loss)

    seconds = {"tokens": sum(len(model.text.context(t)) for t in labelled) / len(labelled)}
    for stage in ("stage1", "stage2"):
        epoch(stage, labelled if GPU else labelled[:BATCH])
        seconds[stage] = timed(partial(epoch, stage, labelled))
    return seconds


class Pass(torch.nn.Module):
    """BART from token embeddings, which both stages can use."""

    def __init__(self, bart: Any) -> None:
        super().__init__()
        self.bart = bart

    def forward(self, embeddings: torch.Tensor, mask: torch.Tensor, decoder: torch.Tensor) -> Any:
        return self.bart(inputs_embeds=embeddings, attention_mask=mask, decoder_input_ids=decoder).last_hidden_state


def use_onnx(model: Any, folder: str) -> None:
    """Replaces the model's passes with torch.onnx.export's, in float32."""
    ids, mask = padded([[5] * 9, [5] * 4])
    example, names = (model.model.encoder.embed_tokens(ids), mask, ids[:, :3]), ["embeddings", "mask", "decoder"]
    axes = {name: {0: "batch", 1: "steps" if name == "decoder" else "tokens"} for name in names}
    torch.onnx.export(
        Pass(model.model).eval(), example, f"{folder}/bart.onnx", input_names=names, dynamic_axes=axes, dynamo=False
    )
    bart = session(f"{folder}/bart.onnx")

    def decode(decoder: list[list[int]], mask: torch.Tensor, **encoder: torch.Tensor) -> Any:
        embeddings = (
            encoder["inputs_embeds"]
            if "inputs_embeds" in encoder
            else model.model.encoder.embed_tokens(encoder["input_ids"])
        )
        return torch.from_numpy(
            bart.run(None, {n: t.numpy() for n, t in zip(names, (embeddings, mask, padded(decoder)[0]), strict=True)})[0]
        )

    model.decode = decode


def both(model: MPLP, examples: list[Turn], size: int) -> None:
    model.set_features(examples, size)
    for start in range(0, len(examples), size):
        model.stage2(examples[start : start + size], None)["logits"].cpu()


@torch.no_grad()
def batches(corpus: str, base: str) -> dict[str, float]:
    """Times both stages at several sizes of batch, sorted by length, with retrieval for free."""
    model, turns = load(base, corpus, dict.fromkeys("abcdefg", ""))
    turns.sort(key=lambda t: len(model.text.context(t)))
    with torch.autocast(DEVICE.type, torch.bfloat16, enabled=GPU):
        both(model.eval(), turns, BATCH)
        seconds = {str(size): timed(partial(both, model, turns, size)) for size in (1, 8, 64, 128, 256)}
    return seconds | {"best": min(seconds.values())}


@torch.no_grad()
def classify(corpus: str, base: str) -> dict[str, float]:
    """Times both stages on batches sorted by length, with retrieval for free, and one message at a time."""
    model, turns = load(base, corpus, dict.fromkeys("abcdefg", ""))
    ordered = sorted(turns, key=lambda t: len(model.text.context(t)))
    live = [t for t in turns if t.conversation in list(dict.fromkeys(t.conversation for t in turns))[:2]]

    def bulk(model: MPLP, *sizes: int) -> float:
        both(model, ordered[:BATCH], BATCH)
        return min(timed(partial(both, model, ordered, size)) for size in (BATCH, *sizes))

    seconds = {"tuned PyTorch": bulk(model.eval(), 2 * BATCH)}
    seconds["message"] = timed(partial(both, model, live, 1)) / len(live)
    seconds["PyTorch int8"] = bulk(torch.ao.quantization.quantize_dynamic(model, {torch.nn.Linear}))
    with tempfile.TemporaryDirectory() as folder:
        use_onnx(model, folder)
        return seconds | {"plain ONNX": bulk(model)}


def bm25(corpus: str) -> dict[str, float]:
    """Times the top 5 for every utterance, on bm25s's fastest backend, with tokenising and compiling for free."""
    tokens = [words(t.text) for t in read_turns(Path(corpus))]
    index = bm25s.BM25(k1=1.5, b=0.75, method="lucene", backend="numba")
    index.index(tokens, show_progress=False)
    search = partial(index.retrieve, k=5, show_progress=False, n_threads=torch.get_num_threads())
    queries = [q for q in tokens if q]
    search(queries[:100])
    return {"bm25": timed(partial(search, queries))}


if __name__ == "__main__":
    jobs: dict[str, Callable[..., dict[str, float]]] = {job.__name__: job for job in (train, classify, batches, bm25)}
    print(json.dumps(jobs[sys.argv[1]](*sys.argv[2:])))
