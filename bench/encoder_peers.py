"""Times the peers that use a small encoder for bench/main.go, and prints one JSON object of seconds.

python bench/encoder_peers.py bertscore CORPUS ENCODER QUERIES
python bench/encoder_peers.py live CORPUS OUT
python bench/encoder_peers.py bulk CORPUS
"""

import json
import shutil
import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np
import transformers
from bert_score import BERTScorer
from harness import session, timed
from huggingface_hub import hf_hub_download
from reference import padded, read_turns
from tokenizers import Tokenizer

MINILM = "Xenova/all-MiniLM-L6-v2"


def bertscore(corpus: str, encoder: str, queries: str) -> dict[str, float]:
    """Times all the pairs in one call, which encodes each text once, and that encoding alone."""
    texts = [t.text for t in read_turns(Path(corpus))]
    scorer = BERTScorer(model_type=encoder, num_layers=transformers.AutoConfig.from_pretrained(encoder).num_hidden_layers)
    asked = [query for query in texts[: int(queries)] for _ in texts]
    return {
        "score": timed(lambda: scorer.score(asked, texts * int(queries))),
        "encode": timed(lambda: scorer.score(texts, texts, batch_size=64)),
    }


def live(corpus: str, out: str) -> dict[str, float]:
    """Times MiniLM in int8 on each turn with the five before it, and leaves its float32 files in out."""
    Path(out).mkdir()
    for name in ("config.json", "tokenizer.json", "onnx/model.onnx"):
        shutil.copyfile(hf_hub_download(MINILM, name), Path(out) / Path(name).name)
    model, tokenizer = (
        session(hf_hub_download(MINILM, "onnx/model_quantized.onnx")),
        Tokenizer.from_file(f"{out}/tokenizer.json"),
    )
    tokenizer.no_padding()
    tokenizer.enable_truncation(128, direction="left")
    texts = [" ".join(f"{t.speaker}: {t.text}" for t in [*turn.earlier[-5:], turn]) for turn in read_turns(Path(corpus))]

    def each() -> None:
        for text in texts:
            ids = np.array([tokenizer.encode(text).ids])
            model.run(None, {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)})

    return {"rereading": sorted(timed(each) for _ in range(3))[1]}


def bulk(corpus: str) -> dict[str, float]:
    """Times MiniLM in int8 on each turn alone, in sorted batches of windows, with its loading but not Python's."""
    files = [hf_hub_download(MINILM, name) for name in ("onnx/model_quantized.onnx", "tokenizer.json")]
    texts = [json.loads(line)["text"] for line in Path(corpus).read_text().splitlines()]

    def work() -> None:
        model, tokenizer = session(files[0]), Tokenizer.from_file(files[1])
        tokenizer.no_padding()
        tokenizer.enable_truncation(128)
        windows = sorted((w.ids for whole in tokenizer.encode_batch(texts) for w in [whole, *whole.overflowing]), key=len)
        for start in range(0, len(windows), 16):
            ids, mask = (t.long().numpy() for t in padded(windows[start : start + 16]))
            model.run(None, {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)})

    return {"bulk": timed(work)}


if __name__ == "__main__":
    jobs: dict[str, Callable[..., dict[str, float]]] = {"bertscore": bertscore, "live": live, "bulk": bulk}
    print(json.dumps(jobs[sys.argv[1]](*sys.argv[2:])))
