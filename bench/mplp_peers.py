"""Times the peers for bench/main.go, and prints one JSON object of seconds.

python bench/mplp_peers.py train BASE CORPUS GLOSSES authors|tuned
python bench/mplp_peers.py classify BASE CORPUS GLOSSES
python bench/mplp_peers.py bm25 CORPUS
"""

import json
import random
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent / "oracle"))

import bm25s
import torch
from reference import MPLP, Optimiser, Turn, read_turns, retrieve, words

BATCH = 8


def timed(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def load(base: str, corpus: str, glosses: str) -> tuple[MPLP, list[Turn]]:
    model, turns = MPLP(Path(base), json.loads(Path(glosses).read_text())), read_turns(Path(corpus))
    retrieve(turns, 3)
    for turn in turns:
        turn.feature = torch.randn(model.model.config.d_model)
    return model, turns


def train(base: str, corpus: str, glosses: str, way: str) -> dict[str, float]:
    """Times one epoch of each stage, after a step that is not counted."""
    model, turns = load(base, corpus, glosses)
    model.pad, model.one_pass = way == "authors", way == "tuned"
    labelled = [t for t in turns if t.label]
    random.Random(1).shuffle(labelled)
    optimiser = Optimiser(model.train(), (2e-5, 2e-3), 1, 100, fused=way == "tuned")

    def epoch(stage: str, examples: list[Turn]) -> None:
        for start in range(0, len(examples), BATCH):
            optimiser.step(getattr(model, stage)(examples[start : start + BATCH])["loss"])

    seconds = {"tokens": sum(len(model.text.context(t)) for t in labelled) / len(labelled)}
    for stage in ("stage1", "stage2"):
        epoch(stage, labelled[:BATCH])
        seconds[stage] = timed(partial(epoch, stage, labelled))
    return seconds


@torch.inference_mode()
def classify(base: str, corpus: str, glosses: str) -> dict[str, float]:
    """Times both stages on batches sorted by length, with retrieval for free, and keeps the better batch size."""
    model, turns = load(base, corpus, glosses)
    model.eval()
    ordered = sorted(turns, key=lambda t: len(model.text.context(t)))

    def both(examples: list[Turn], size: int) -> None:
        model.set_features(examples, size)
        for start in range(0, len(examples), size):
            model.stage2(examples[start : start + size], None)

    both(ordered[:BATCH], BATCH)
    return {"classify": min(timed(partial(both, ordered, size)) for size in (BATCH, 2 * BATCH))}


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
    jobs: dict[str, Callable[..., dict[str, float]]] = {"train": train, "classify": classify, "bm25": bm25}
    print(json.dumps(jobs[sys.argv[1]](*sys.argv[2:])))
