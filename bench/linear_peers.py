"""Times linear classifiers for bench/ngram.go: python bench/linear_peers.py TRAIN TEST

Each peer gets an utterance's tokens, and as further tokens its length, the change of
speaker, and the first, last and repeated words of the turn before. Making those is not timed.
"""

import json
import os
import re
import sys
import time
from pathlib import Path

import fasttext
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC


def read(path: str) -> tuple[list[str], list[str]]:
    rows = [json.loads(line) for line in Path(path).read_text().splitlines()]
    tokens = [re.findall(r"\w+(?:'\w+)*|\S", row["text"].lower()) for row in rows]
    texts = []
    for i, (row, words) in enumerate(zip(rows, tokens, strict=True)):
        facts = [f"length={len(words).bit_length()}"]
        if i and rows[i - 1]["conversation"] == row["conversation"] and tokens[i - 1]:
            same, before = rows[i - 1]["speaker"] == row["speaker"], tokens[i - 1]
            facts += [f"same={same}", f"first={before[0]}", f"last={before[-1]}"]
            facts += [f"repeated={w}" for w in before if w in words]
        texts.append(" ".join([*facts, "<s>", *words, "<e>"]))
    return texts, [row["label"] for row in rows]


def with_scikit_learn(texts: list[str], labels: list[str], queries: list[str]) -> list[str]:
    vectorizer = TfidfVectorizer(tokenizer=str.split, token_pattern=None, ngram_range=(1, 3), min_df=2, sublinear_tf=True)
    return list(make_pipeline(vectorizer, LinearSVC(C=0.3)).fit(texts, labels).predict(queries))


def with_fasttext(path: Path, queries: list[str], **settings: int) -> list[str]:
    cores = len(os.sched_getaffinity(0))
    model = fasttext.train_supervised(str(path), wordNgrams=2, thread=cores, verbose=0, **settings)
    return [best[0].removeprefix("__label__") for best in model.predict(queries)[0]]


def main(train: str, test: str) -> None:
    (texts, labels), (queries, gold) = read(train), read(test)
    lines = Path(train).with_suffix(".txt")
    lines.write_text("".join(f"__label__{label} {text}\n" for text, label in zip(texts, labels, strict=True)))
    figures = {}
    for name, run in {
        "scikit-learn": lambda: with_scikit_learn(texts, labels, queries),
        "fastText": lambda: with_fasttext(lines, queries),
        "small fastText": lambda: with_fasttext(lines, queries, dim=32, bucket=500_000, minCount=2),
    }.items():
        start = time.perf_counter()
        predicted = run()
        figures[name] = time.perf_counter() - start
        figures[name + " accuracy"] = sum(p == g for p, g in zip(predicted, gold, strict=True)) / len(gold)
    print(json.dumps(figures))


if __name__ == "__main__":
    main(*sys.argv[1:])
