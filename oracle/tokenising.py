"""Writes the ids that Hugging Face's tokenizers gives, for the Go tests, and times it.

python oracle/tokenising.py                   the small files in testdata/tokenizers
python oracle/tokenising.py DATA OUT          the large ones, from BRIGHTER and four real tokenizers
python oracle/tokenising.py DATA OUT --time   the peer of BenchmarkReal in internal/tokenizer
"""

import base64
import csv
import io
import json
import os
import random
import shutil
import sys
import tempfile
import time
import unicodedata
from pathlib import Path
from typing import Any

import sentencepiece
from huggingface_hub import hf_hub_download
from sentencepiece import sentencepiece_model_pb2
from tokenizers import Tokenizer
from vectors import PIECES, TESTDATA, awkward, write

SMALL = TESTDATA / "tokenizers"
REAL = {
    "xlm-roberta": "FacebookAI/xlm-roberta-base",
    "multilingual-minilm": "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    "mpnet": "sentence-transformers/all-mpnet-base-v2",
    "modernbert": "answerdotai/ModernBERT-base",
}
TRICKY = [
    *["a  b   c" + " " * 30 + "d ", "▁a▁▁b ▁", "ｆｕｌｌ ﬁ ﬁ\u0301 ½\u0301 e\u0301\u0301", "a\r\nb\r", "ooo oooo !!! ..."],
    *["[unused0]x [CLS] [MASK]", "a<url>b <url>  c <URL> <u", "lol LOL lolol  :-)  x :-):-) ", "the plates The  Plates"],
    *["|||IP_ADDRESS||| <|endoftext|>", "\u1112\u1161\u11ab \u212b \u0958 \u0b47\u0b3e", "\U00010041\u0301 a\U00010301"],
    *["a" + "\u0315" * 40 + "\u0323\u0301", "e\u0315\u1df9\u0301 \U00011935\U00011930"],
]


def load(description: dict[str, Any]) -> Tokenizer:
    """Text stays text, as in erc. Unigram would spell "<mask>" as a piece, so such pieces are renamed."""
    model = description["model"]
    if isinstance(model["vocab"], list):
        special = {t["content"] for t in description["added_tokens"] if t["special"]}
        pieces = [[" " + text if text in special else text, score] for text, score in model["vocab"]]
        added = [t for t in description["added_tokens"] if not t["special"]]
        description = description | {"model": model | {"vocab": pieces}, "added_tokens": added}
    tokenizer = Tokenizer.from_str(json.dumps(description))
    tokenizer.encode_special_tokens = True
    tokenizer.no_padding()
    tokenizer.no_truncation()
    return tokenizer


def expected(description: dict[str, Any], texts: list[str]) -> dict[str, Any]:
    tokenizer = load(description)
    ids = [tokenizer.encode(text, add_special_tokens=False).ids for text in texts]
    return {"frame": tokenizer.encode("").ids, "ids": ids}


def added(id: int, content: str, *flags: str) -> dict[str, Any]:
    names = ("single_word", "lstrip", "rstrip", "normalized", "special")
    return {"id": id, "content": content} | {name: name in flags for name in names}


def template(start: int, end: int) -> dict[str, Any]:
    kinds = (("SpecialToken", "start"), ("Sequence", "A"), ("SpecialToken", "end"))
    items = [{kind: {"id": name, "type_id": 0}} for kind, name in kinds]
    tokens = {name: {"id": name, "ids": [id], "tokens": [name]} for name, id in (("start", start), ("end", end))}
    return {"type": "TemplateProcessing", "single": items, "pair": items, "special_tokens": tokens}


def metaspace(**settings: Any) -> dict[str, Any]:
    return {"type": "Metaspace", "replacement": "▁", **settings}


def train_unigram(texts: list[str]) -> dict[str, Any]:
    """A tokenizer laid out as XLM-RoBERTa's is, with a small character map that SentencePiece compiled."""
    rules = {c: unicodedata.normalize("NFKC", c) for c in "".join(PIECES + TRICKY)}
    rules |= {"e\u0301": "é", "\u1112\u1161": "하", "\x7f": "", "\x1c": ""} | dict.fromkeys("\t\n\r\u200b\ufeff\ufffd", " ")

    def points(text: str) -> str:
        return " ".join(f"{ord(c):X}" for c in text)

    written = io.BytesIO()
    with tempfile.NamedTemporaryFile("w") as table:
        table.writelines(f"{points(old)}\t{points(new)}\n" for old, new in sorted(rules.items()) if old != new)
        table.flush()
        settings = {"vocab_size": 200, "hard_vocab_limit": False, "minloglevel": 2, "num_threads": 1}
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter(texts), model_writer=written, normalization_rule_tsv=table.name, **settings
        )
    trained = sentencepiece_model_pb2.ModelProto.FromString(written.getvalue())
    special = ["<s>", "<pad>", "</s>", "<unk>"]
    pieces = [[text, 0.0] for text in special] + [[p.piece, p.score] for p in trained.pieces[3:]]
    pieces += [["zq", -1e-05], ["<mask>", 0.0]]
    character_map = base64.b64encode(trained.normalizer_spec.precompiled_charsmap).decode()
    return {
        "added_tokens": [added(id, text, "special") for id, text in [*enumerate(special), (len(pieces) - 1, "<mask>")]],
        "normalizer": {"type": "Precompiled", "precompiled_charsmap": character_map},
        "pre_tokenizer": {
            "type": "Sequence",
            "pretokenizers": [{"type": "WhitespaceSplit"}, metaspace(add_prefix_space=True)],
        },
        "post_processor": template(0, 2),
        "model": {"unk_id": 3, "vocab": pieces},
    }


def with_added(description: dict[str, Any], first: int) -> list[Any]:
    flags = {"  ": ["normalized"], "    ": ["normalized"], "<url>": ["lstrip"], "LOL": ["normalized"], ":-)": ["rstrip"]}
    return [*description["added_tokens"], *(added(first + i, text, *flags[text]) for i, text in enumerate(flags))]


def small() -> None:
    turns = (TESTDATA / "parity" / "conversations.jsonl").read_text().splitlines()
    spoken = [json.loads(line)["text"] for line in turns]
    texts = TRICKY + awkward(40) + spoken[:4]
    SMALL.mkdir(exist_ok=True)
    unigram = train_unigram(spoken + awkward(20) + ["oo ooo !! .. é <mask>"] * 3)
    (SMALL / "unigram.json").write_text(json.dumps(unigram, ensure_ascii=False) + "\n")
    files = {
        "unigram": "tokenizers/unigram.json",
        "bpe": "tiny-bart/tokenizer.json",
        "wordpiece": "tiny-bert/tokenizer.json",
    }
    bases = {kind: json.loads((TESTDATA / file).read_text()) for kind, file in files.items()}
    cleaning = [
        {"type": "Lowercase"},
        {"type": "Replace", "pattern": {"String": "''"}, "content": '"'},
        {"type": "Strip", "strip_left": False, "strip_right": True},
        {"type": "Replace", "pattern": {"Regex": " {2,}"}, "content": "▁"},
    ]
    byte_level = bases["bpe"]["pre_tokenizer"]
    roberta = {
        "type": "RobertaProcessing",
        "cls": ["a", 7],
        "sep": ["b", 9],
        "trim_offsets": True,
        "add_prefix_space": False,
    }
    variants: dict[str, tuple[str, dict[str, Any]]] = {
        "as XLM-RoBERTa": ("unigram", {}),
        "Metaspace alone": ("unigram", {"pre_tokenizer": metaspace(prepend_scheme="always", split=True)}),
        "Metaspace unsplit": ("unigram", {"pre_tokenizer": metaspace(prepend_scheme="never", split=False)}),
        "several normalisers": (
            "unigram",
            {"normalizer": {"type": "Sequence", "normalizers": cleaning}, "pre_tokenizer": metaspace()},
        ),
        "Unigram with added tokens": ("unigram", {"added_tokens": with_added(unigram, len(unigram["model"]["vocab"]))}),
        "as ModernBERT": (
            "bpe",
            {"normalizer": {"type": "NFC"}, "added_tokens": with_added(bases["bpe"], 400), "post_processor": template(4, 3)},
        ),
        "a prefix space": (
            "bpe",
            {
                "pre_tokenizer": byte_level | {"add_prefix_space": True},
                "added_tokens": with_added(bases["bpe"], 400),
                "post_processor": {"type": "Sequence", "processors": [byte_level, template(1, 2)]},
            },
        ),
        "as MPNet, with added tokens": (
            "wordpiece",
            {
                "added_tokens": with_added(bases["wordpiece"], len(bases["wordpiece"]["model"]["vocab"])),
                "post_processor": roberta,
            },
        ),
    }
    rows = [
        {"name": name, "file": files[kind], "changes": changes} | expected(bases[kind] | changes, texts)
        for name, (kind, changes) in variants.items()
    ]
    write(SMALL / "texts.json", texts)
    write(SMALL / "variants.json", rows)


def brighter(data: Path) -> list[str]:
    texts: list[str] = []
    for path in sorted(data.glob("brighter/*/*/*.csv")):
        with path.open(newline="") as file:
            texts += [row["text"] for row in csv.DictReader(file)]
    return texts


def marks(count: int) -> list[str]:
    """Letters under piles of combining marks, which test composition and grapheme clusters."""
    r = random.Random(1)
    every = [chr(c) for c in range(0x20000) if unicodedata.category(chr(c)).startswith("M")]
    pools = [every, every[:112]]
    return [
        r.choice("aeoAE½ｱکकᄒ ") + "".join(r.choices(r.choice(pools), k=r.choice([1, 1, 2, 3, 40]))) for _ in range(count)
    ]


def large(data: Path, out: Path) -> None:
    points = [f"a{chr(c)}B" for c in [*range(0xD800), *range(0xE000, 0x20000), *range(0xE0000, 0xE0200)]]
    corpus = brighter(data)
    texts = corpus + awkward(20_000) + TRICKY + points + marks(5000)
    write(out / "brighter.json", corpus)
    write(out / "texts.json", texts)
    for kind, name in REAL.items():
        (out / kind).mkdir(exist_ok=True)
        for file in ("tokenizer.json", "tokenizer_config.json"):
            shutil.copyfile(hf_hub_download(name, file), out / kind / file)
        description = json.loads((out / kind / "tokenizer.json").read_text())
        (out / kind / "expected.json").write_text(json.dumps(expected(description, texts), separators=(",", ":")))


def benchmark(data: Path, out: Path) -> None:
    """Times the fastest call that tokenizers has, on one thread."""
    os.environ["TOKENIZERS_PARALLELISM"] = "false"
    texts = brighter(data)
    megabytes = sum(len(text.encode()) for text in texts) / 1e6
    for kind in REAL:
        tokenizer = load(json.loads((out / kind / "tokenizer.json").read_text()))
        seconds = []
        for _ in range(3):
            start = time.process_time()
            for first in range(0, len(texts), 1000):
                tokenizer.encode_batch_fast(texts[first : first + 1000], add_special_tokens=False)
            seconds.append(time.process_time() - start)
        print(f"{kind}\t{megabytes / min(seconds):.2f} MB/s")


if __name__ == "__main__":
    if len(sys.argv) == 1:
        small()
    else:
        run = benchmark if sys.argv[3:] == ["--time"] else large
        run(Path(sys.argv[1]), Path(sys.argv[2]) / "tokenizers")
