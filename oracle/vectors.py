"""Writes what tokenizers, scikit-learn, bm25s and transformers answer, for the Go tests.

python oracle/vectors.py                  the small files in testdata
python oracle/vectors.py DATA BASE OUT    the large ones, from real corpora and a real BART
"""

import csv
import json
import random
import sys
from pathlib import Path
from typing import Any

import torch
from huggingface_hub import hf_hub_download
from reference import MPLP, Text, Turn, bm25_scores, read_turns, retrieve
from safetensors.torch import load_file
from sklearn import metrics
from transformers import BartModel

TESTDATA = Path(__file__).parent.parent / "testdata"
PIECES = [
    *["a", "the", "Awwwww", "Shhhh", "nooooooo", "LOL", "I", "don", "café", "cafe\u0301", "ß", "İ", "ǅ", "plates"],
    *["'s", "'t", "'re", "'ve", "'m", "'ll", "'d", "'S", "'", "’", "''", '"', "!", "!!!!!", "?!", "...", "…", "*", "_"],
    *[" ", " ", " ", "  ", "\t", "\n", "\n\n", "\r\n", "\x0b", "\x1c", "\x85", "\xa0", "\u2028", "\u3000", "\u180e"],
    *["\x00", "\x7f", "\xad", "\u200b", "\u200d", "\ufeff", "\ufffd", "1", "2026", "3.14", "½", "Ⅷ", "٣", "²"],
    *["😀", "👍🏽", "👩‍👩‍👧", "❤️", "🇯🇵", "你好", "こんにちは", "안녕", "สวัสดี", "नमस्ते", "مرحبا", "привет"],
    *["<s>", "</s>", "<mask>", "<pad>", "<unk>", "https://example.com/a?b=c", "@ana", "#tag", ":-)", "\\"],
]


def awkward(count: int) -> list[str]:
    """Pieces that trip tokenizers, mixed with characters from the first scripts of Unicode."""
    r = random.Random(1)

    def piece() -> str:
        return r.choice(PIECES) * r.choice([1, 1, 1, 2, 7]) if r.random() < 0.9 else chr(r.randrange(0x860))

    return ["".join(piece() for _ in range(r.randrange(9))) for _ in range(count)]


def write(path: Path, rows: list[Any]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("[\n" + ",\n".join(json.dumps(row, separators=(",", ":")) for row in rows) + "\n]\n")


def tokens(base: Path, texts: list[str]) -> list[Any]:
    tokenizer = Text(base, 0)
    return [{"text": text, "ids": tokenizer.exact(text)} for text in texts]


def searches(corpus: list[str], queries: list[str]) -> list[Any]:
    """The best scores for each query, by index."""
    rows = []
    for query, scores in zip(queries, bm25_scores(corpus, queries), strict=True):
        rows.append({"query": query, "scores": {int(i): float(scores[i]) for i in (-scores).argsort()[:10] if scores[i]}})
    return [{"corpus": corpus, "searches": rows}]


def scored(r: random.Random) -> dict[str, Any]:
    gold = r.choices("abcde", [8, 4, 2, 1, 0.2], k=r.randrange(1, 60))
    predicted = [g if r.random() < 0.5 else r.choice("abcf") for g in gold]
    labels = sorted({*gold, *predicted})
    exclude = r.sample(labels, min(r.randrange(3), len(labels) - 1))
    kept = [label for label in labels if label not in exclude]
    figures = {"accuracy": metrics.accuracy_score(gold, predicted)}
    for average in ("weighted", "micro", "macro"):
        figures[average + "_f1"] = metrics.f1_score(gold, predicted, labels=kept, average=average, zero_division=0)
    columns = [c.tolist() for c in metrics.precision_recall_fscore_support(gold, predicted, average=None, zero_division=0)]
    names = ("precision", "recall", "f1", "support")
    per_label = {label: {n: c[i] for n, c in zip(names, columns, strict=True)} for i, label in enumerate(labels)}
    for row in per_label.values():
        row["support"] = int(row["support"])
    matrix = metrics.confusion_matrix(gold, predicted, labels=labels).tolist()
    confusion = {g: {p: n for p, n in zip(labels, row, strict=True) if n} for g, row in zip(labels, matrix, strict=True)}
    report = figures | {"per_label": per_label, "confusion": confusion}
    return {"gold": "".join(gold), "predicted": "".join(predicted), "exclude": exclude, "report": report}


def retrieve_by_feature(turns: list[Turn], k: int) -> None:
    features = torch.nn.functional.normalize(torch.stack([t.feature for t in turns]).double())
    for turn, nearest in zip(turns, (features @ features.T).topk(k).indices.tolist(), strict=True):
        turn.hits = [turns[i] for i in nearest]


@torch.no_grad()
def sample_model(folder: Path, turns: list[Turn]) -> list[Any]:
    """The probabilities of a folder that erc trained, for its own training utterances read as new ones."""
    info, record = (json.loads((folder / name).read_text()) for name in ("erc.json", "training.json"))
    model = MPLP(TESTDATA / "tiny-bart", info["model"]["settings"]["glosses"]).eval()
    model.load_state_dict(load_file(folder / "stage1.safetensors"), strict=False)
    model.set_features(turns)
    if info["model"].get("computation", {}).get("details", {}).get("search_features"):
        retrieve_by_feature(turns, 3)
    else:
        retrieve(turns, 3, anywhere=True)
    weights = load_file(folder / "stage2.safetensors")
    weights["history.score.weight"] = weights["history.score.weight"].repeat(1, 2)
    model.load_state_dict(weights, strict=False)
    stage = record["stages"][1]
    logits = model.stage2(turns, None)["logits"] / stage["epochs"][stage["best"]]["temperature"]
    return [dict(zip(model.labels, row, strict=True)) for row in logits.softmax(1).tolist()]


def small() -> None:
    turns = read_turns(TESTDATA / "parity" / "conversations.jsonl")
    texts, r = [t.text for t in turns], random.Random(1)
    write(TESTDATA / "vectors" / "tokens.json", tokens(TESTDATA / "tiny-bart", awkward(200) + texts))
    write(TESTDATA / "vectors" / "bm25.json", searches(texts, [*texts, "the the THE keys", "unheard of"]))
    write(TESTDATA / "vectors" / "metrics.json", [scored(r) for _ in range(30)])
    for name in ("mplp-format1", "mplp-features-format2"):
        write(TESTDATA / "vectors" / f"{name}.json", sample_model(TESTDATA / "models" / name, turns))


def large(data: Path, name: str, out: Path) -> None:
    BartModel.from_pretrained(name)  # downloads the weights, in whichever format they have
    base = Path(hf_hub_download(name, "tokenizer.json")).parent
    meld = {p.stem: list(csv.DictReader(p.read_text().splitlines())) for p in sorted(data.glob("meld/*.csv"))}
    texts = [row["Utterance"] for rows in meld.values() for row in rows]
    for split in ("train", "validation", "test"):
        lines = (data / "dailydialog" / split / f"dialogues_{split}.txt").read_text().split("\n")
        texts += [text for line in lines for text in line.split("__eou__")[:-1]]
    write(out / "tokens.json", tokens(base, texts + awkward(20_000)))

    train, dev = ([row["Utterance"] for row in meld[f"{split}_sent_emo"]] for split in ("train", "dev"))
    write(out / "bm25.json", searches(train, dev))

    turns: list[Turn] = []
    for row in meld["dev_sent_emo"][:24]:
        earlier = [t for t in turns if t.conversation == row["Dialogue_ID"]]
        turns.append(Turn(row["Dialogue_ID"], row["Speaker"], row["Utterance"].strip(), None, earlier))
    (out / "base").unlink(missing_ok=True)
    (out / "base").symlink_to(base)
    MPLP(base, {"any": ""}).eval().set_features(turns)
    write(out / "features.json", [t.feature.tolist() for t in turns])


if __name__ == "__main__":
    if len(sys.argv) == 1:
        small()
    else:
        large(Path(sys.argv[1]), sys.argv[2], Path(sys.argv[3]))
