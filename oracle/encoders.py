"""Writes what transformers, tokenizers and bert-score answer for the encoders, for the Go tests.

python oracle/encoders.py             the tiny encoders and their files in testdata
python oracle/encoders.py DATA OUT    the large files, from MELD and real encoders
"""

import csv
import json
import random
import sys
from pathlib import Path
from typing import Any

import torch
import transformers
from bert_score import BERTScorer
from huggingface_hub import hf_hub_download
from reference import read_turns
from safetensors.torch import save_file
from tokenizers import BertWordPieceTokenizer, Tokenizer, models, normalizers, pre_tokenizers, processors, trainers
from vectors import TESTDATA, awkward, tokens, write

REAL = {"bert": ("sentence-transformers/all-MiniLM-L6-v2", 6), "roberta": ("FacebookAI/roberta-base", 10)}
REAL_ENCODERS = {
    "xlm-roberta": "FacebookAI/xlm-roberta-base",
    "multilingual-minilm": "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    "mpnet": "sentence-transformers/all-mpnet-base-v2",
    "modernbert": "answerdotai/ModernBERT-base",
}
REAL_CLASSIFIER = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
ARCHITECTURES = ["bert", "roberta", "distilbert", "xlm-roberta", "mpnet", "modernbert"]
MESSAGES = ["I can't believe the van is late AGAIN!!!", "", "ok", "Qué alegría, café 你好 😀"]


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


def disturb(model: Any) -> None:
    """Biases start at 0 and norms at 1, which would hide a mix-up."""
    for p in model.parameters():
        if p.dim() == 1:
            p.data += 0.1 * torch.randn_like(p)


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
    disturb(model)
    model.save_pretrained(base)
    (base / "tokenizer_config.json").write_text(f'{{"do_lower_case": {str(kind == "bert").lower()}}}\n')
    return base


def train_tokenizer(kind: str, texts: list[str]) -> Any:
    """Has the parts that the architecture's published tokenizer has, but for a character map."""
    special = ["<s>", "<pad>", "</s>", "<unk>", "<mask>"]
    if kind in ("bert", "distilbert", "modernbert"):
        special = ["[CLS]", "[PAD]", "[SEP]", "[UNK]", "[MASK]"]
    start, _, end, unknown, _ = special
    options: dict[str, Any] = {"special_tokens": special, "show_progress": False}
    trainer: Any
    if kind == "xlm-roberta":
        tokenizer = Tokenizer(models.Unigram())
        tokenizer.pre_tokenizer = pre_tokenizers.Sequence([pre_tokenizers.WhitespaceSplit(), pre_tokenizers.Metaspace()])
        trainer = trainers.UnigramTrainer(vocab_size=150, unk_token=unknown, **options)
    elif kind in ("roberta", "modernbert"):
        tokenizer = Tokenizer(models.BPE())
        tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
        trainer = trainers.BpeTrainer(vocab_size=300, initial_alphabet=pre_tokenizers.ByteLevel.alphabet(), **options)
    else:
        tokenizer = Tokenizer(models.WordPiece(unk_token=unknown))
        tokenizer.normalizer = normalizers.BertNormalizer()
        tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
        trainer = trainers.WordPieceTrainer(vocab_size=150, **options)
    if kind == "modernbert":
        tokenizer.normalizer = normalizers.NFC()
    tokenizer.train_from_iterator(texts, trainer)
    if kind in ("roberta", "mpnet"):
        tokenizer.post_processor = processors.RobertaProcessing((end, 2), (start, 0), add_prefix_space=False)
    else:
        tokenizer.post_processor = processors.TemplateProcessing(f"{start} $A {end}", special_tokens=[(start, 0), (end, 2)])
    return tokenizer


def make_random(kind: str, task: Any, tokenizer: Any, base: Path, **settings: Any) -> None:
    """Saves a tiny model that reads past MPNet's furthest bucket and far past ModernBERT's window."""
    settings |= {"vocab_size": tokenizer.get_vocab_size(), "max_position_embeddings": 162, "pad_token_id": 1}
    settings |= {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2}
    settings |= {"hidden_dim" if kind == "distilbert" else "intermediate_size": 24}
    if kind == "modernbert":
        settings |= {"num_hidden_layers": 4, "local_attention": 10}
        settings |= {"bos_token_id": 0, "cls_token_id": 0, "eos_token_id": 2, "sep_token_id": 2}
    model = task.from_config(transformers.AutoConfig.for_model(kind, **settings))
    for p in model.parameters():
        if p.dim() == 2:
            p.data.normal_(std=0.25)
    disturb(model)
    model.save_pretrained(base)
    tokenizer.save(str(base / "tokenizer.json"), pretty=False)


def examples(base: Path, texts: list[str], longest: int) -> list[dict[str, Any]]:
    """Each message with its ids, the two special ones included. The last has nearly `longest` ids."""
    tokenizer = Tokenizer.from_file(str(base / "tokenizer.json"))
    tokenizer.no_padding()
    tokenizer.no_truncation()
    if tokenizer.encode("").ids == []:  # the oldest tiny tokenizers have no template
        start, end = ("<s>", "</s>") if tokenizer.token_to_id("<s>") is not None else ("[CLS]", "[SEP]")
        tokenizer.post_processor = processors.BertProcessing(
            (end, tokenizer.token_to_id(end)), (start, tokenizer.token_to_id(start))
        )
    words = (" ".join(texts * 10)).split()[:longest]
    while len(tokenizer.encode(" ".join(words)).ids) > longest:
        words.pop()
    return [{"text": text, "ids": tokenizer.encode(text).ids} for text in [*MESSAGES, " ".join(words)]]


@torch.no_grad()
def write_states(base: Path, rows: list[dict[str, Any]], out: Path) -> None:
    """Writes the examples to out.json, and their last hidden states, packed, to out.safetensors."""
    model = transformers.AutoModel.from_pretrained(base, dtype=torch.float32).eval()
    states = [model(torch.tensor([row["ids"]])).last_hidden_state[0] for row in rows]
    write(out.with_suffix(".json"), rows)
    save_file({"states": torch.cat(states)}, out.with_suffix(".safetensors"))


@torch.no_grad()
def write_logits(base: Path, rows: list[dict[str, Any]], out: Path) -> None:
    model = transformers.AutoModelForSequenceClassification.from_pretrained(base, dtype=torch.float32).eval()
    for row in rows:
        row["logits"] = [round(v, 6) for v in model(torch.tensor([row["ids"]])).logits[0].tolist()]
    write(out, rows)


def small_architectures(texts: list[str]) -> None:
    """Writes a base of each newer architecture, and two classifiers and hidden states of every one."""
    torch.manual_seed(2)
    for kind in ARCHITECTURES:
        base, tokenizer = TESTDATA / f"tiny-{kind}", train_tokenizer(kind, texts)
        longest = 128
        if kind in ("xlm-roberta", "mpnet", "modernbert"):
            make_random(kind, transformers.AutoModel, tokenizer, base)
            longest = 160
        write_states(base, examples(base, texts, longest), TESTDATA / "vectors" / f"states-{kind}")

        single: dict[str, Any] = {"id2label": dict(enumerate(["anger", "joy", "neutral"]))}
        multi: dict[str, Any] = {"id2label": dict(enumerate(["neutral", "love", "joy", "fear", "anger"]))}
        multi["problem_type"] = "multi_label_classification"
        if kind == "modernbert":  # between them, the two take each side of every setting
            single["classifier_pooling"] = "mean"
            multi |= {"norm_bias": True, "attention_bias": True, "mlp_bias": True, "classifier_bias": True}
            multi |= {"global_attn_every_n_layers": 2, "global_rope_theta": 500.0, "local_rope_theta": 20.0}
        for head, settings in {"single": single, "multi": multi}.items():
            base = TESTDATA / "classifiers" / f"{kind}-{head}"
            make_random(kind, transformers.AutoModelForSequenceClassification, tokenizer, base, **settings)
            if kind == "modernbert" and head == "multi":
                as_transformers_4_wrote_it(base / "config.json", settings)
            write_logits(base, examples(base, texts, 160), TESTDATA / "vectors" / f"logits-{kind}-{head}.json")


def as_transformers_4_wrote_it(path: Path, settings: dict[str, Any]) -> None:
    """Most published ModernBERTs have the older keys for the kinds of layer and their rotary bases."""
    config = json.loads(path.read_text())
    del config["layer_types"], config["rope_parameters"]
    config |= {key: settings[key] for key in ("global_attn_every_n_layers", "global_rope_theta", "local_rope_theta")}
    path.write_text(json.dumps(config, indent=2) + "\n")


def tiny_texts() -> list[str]:
    return [t.text for t in read_turns(TESTDATA / "parity" / "conversations.jsonl") if t.text]


def small() -> None:
    torch.manual_seed(1)
    texts = tiny_texts()
    for kind, layer in {"bert": 2, "roberta": 1, "distilbert": 2}.items():
        base = make_tiny(kind, texts)
        write(TESTDATA / "vectors" / f"bertscore-{kind}.json", f1(base, layer, texts[:12], texts[5:17]))
        if kind != "roberta":
            write(TESTDATA / "vectors" / f"tokens-{kind}.json", tokens(base, awkward(100) + texts[:8]))
    small_architectures(texts)


def link(name: str, path: Path) -> Path:
    transformers.AutoModel.from_pretrained(name)  # downloads the weights
    transformers.AutoTokenizer.from_pretrained(name)
    path.unlink(missing_ok=True)
    path.symlink_to(Path(hf_hub_download(name, "config.json")).parent)
    return path


def large_architectures(out: Path) -> None:
    """Reads the models that are linked in out. 400 ids reach well past ModernBERT's window of 64 each way."""
    for kind in REAL_ENCODERS:
        write_states(out / kind, examples(out / kind, tiny_texts(), 400), out / f"states-{kind}")
    tokenizer = transformers.AutoTokenizer.from_pretrained(out / "sst-2")
    rows = [{"text": text, "ids": tokenizer(text).input_ids} for text in MESSAGES + tiny_texts()]
    write_logits(out / "sst-2", rows, out / "logits-sst-2.json")


def large(data: Path, out: Path) -> None:
    texts = [row["Utterance"] for p in sorted(data.glob("meld/*.csv")) for row in csv.DictReader(p.read_text().splitlines())]
    pairs = random.Random(1).sample(texts, 2000)
    for kind, (name, layer) in REAL.items():
        write(out / f"bertscore-{kind}.json", f1(link(name, out / kind), layer, pairs[:1000], pairs[1000:]))
    points = [f"a{chr(c)}B" for c in [*range(0xD800), *range(0xE000, 0x30000), *range(0xE0000, 0xE0200), 0xF0000]]
    link("google-bert/bert-base-cased", out / "cased")
    for kind in ("bert", "cased"):
        write(out / f"tokens-{kind}.json", tokens(out / kind, texts + awkward(20_000) + points))
    for kind, name in (REAL_ENCODERS | {"sst-2": REAL_CLASSIFIER}).items():
        link(name, out / kind)
    large_architectures(out)


if __name__ == "__main__":
    if len(sys.argv) == 1:
        small()
    else:
        large(Path(sys.argv[1]), Path(sys.argv[2]))
