"""Writes what tokenizers and bert-score answer for BERT and its kin, for the Go tests.

python oracle/encoders.py             the tiny encoders and their files in testdata
python oracle/encoders.py DATA OUT    the large files, from MELD and real encoders
"""

import csv
import random
import sys
from pathlib import Path
from typing import Any

import torch
import transformers
from bert_score import BERTScorer
from huggingface_hub import hf_hub_download
from reference import read_turns
from tokenizers import BertWordPieceTokenizer, Tokenizer
from vectors import TESTDATA, awkward, tokens, write

REAL = {"bert": ("sentence-transformers/all-MiniLM-L6-v2", 6), "roberta": ("FacebookAI/roberta-base", 10)}


def scorer(base: Path, layer: int) -> Any:
    scorer = BERTScorer(model_type=str(base), num_layers=layer)
    if scorer._model.config.model_type == "roberta":
        # bert-score asks for this space in a way that transformers 5 ignores.
        scorer._tokenizer = transformers.AutoTokenizer.from_pretrained(base, add_prefix_space=True)
    scorer._tokenizer.model_max_length = scorer._model.config.max_position_embeddings - 2
    return scorer


def f1(base: Path, layer: int, queries: list[str], texts: list[str]) -> list[Any]:
    """Scores pairs one at a time, since the package's padding turns a negative best match into 0."""
    scores = scorer(base, layer).score(queries, texts, batch_size=1)[2].tolist()
    return [{"query": q, "text": t, "f1": round(s, 7)} for q, t, s in zip(queries, texts, scores, strict=True)]


def make_tiny(kind: str, texts: list[str]) -> Path:
    """Saves an encoder under its task model's prefix, as most checkpoints have it."""
    base = TESTDATA / f"tiny-{kind}"
    base.mkdir(exist_ok=True)
    tokenizer: Any = Tokenizer.from_file(str(TESTDATA / "tiny-bart" / "tokenizer.json"))
    if kind != "roberta":
        tokenizer = BertWordPieceTokenizer(lowercase=kind == "bert")
        tokenizer.train_from_iterator([*texts, "café ß ! ? ' [ ] ^ 你 ι i̇"], 300, 1, show_progress=False)
    tokenizer.save(str(base / "tokenizer.json"), pretty=False)
    sizes: dict[str, Any] = {
        "vocab_size": tokenizer.get_vocab_size(),
        "max_position_embeddings": 130,
        "initializer_range": 0.25,
    }
    sizes |= {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2}
    sizes |= {"hidden_dim" if kind == "distilbert" else "intermediate_size": 24}
    model = transformers.AutoModelForTokenClassification.from_config(transformers.AutoConfig.for_model(kind, **sizes))
    for p in model.parameters():
        if p.dim() == 1:  # biases start at 0 and norms at 1, which would hide a mix-up
            p.data += 0.1 * torch.randn_like(p)
    model.save_pretrained(base)
    (base / "tokenizer_config.json").write_text(f'{{"do_lower_case": {str(kind == "bert").lower()}}}\n')
    return base


def small() -> None:
    torch.manual_seed(1)
    texts = [t.text for t in read_turns(TESTDATA / "parity" / "conversations.jsonl") if t.text]
    for kind, layer in {"bert": 2, "roberta": 1, "distilbert": 2}.items():
        base = make_tiny(kind, texts)
        write(TESTDATA / "vectors" / f"bertscore-{kind}.json", f1(base, layer, texts[:12], texts[5:17]))
        if kind != "roberta":
            write(TESTDATA / "vectors" / f"tokens-{kind}.json", tokens(base, awkward(100) + texts[:8]))


def link(name: str, path: Path) -> Path:
    transformers.AutoModel.from_pretrained(name)  # downloads the weights
    transformers.AutoTokenizer.from_pretrained(name)
    path.unlink(missing_ok=True)
    path.symlink_to(Path(hf_hub_download(name, "tokenizer.json")).parent)
    return path


def large(data: Path, out: Path) -> None:
    texts = [row["Utterance"] for p in sorted(data.glob("meld/*.csv")) for row in csv.DictReader(p.read_text().splitlines())]
    pairs = random.Random(1).sample(texts, 2000)
    for kind, (name, layer) in REAL.items():
        write(out / f"bertscore-{kind}.json", f1(link(name, out / kind), layer, pairs[:1000], pairs[1000:]))
    points = [f"a{chr(c)}B" for c in [*range(0xD800), *range(0xE000, 0x30000), *range(0xE0000, 0xE0200), 0xF0000]]
    link("google-bert/bert-base-cased", out / "cased")
    for kind in ("bert", "cased"):
        write(out / f"tokens-{kind}.json", tokens(out / kind, texts + awkward(20_000) + points))


if __name__ == "__main__":
    if len(sys.argv) == 1:
        small()
    else:
        large(Path(sys.argv[1]), Path(sys.argv[2]))
