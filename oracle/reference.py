"""MPLP in PyTorch and transformers, written from the paper and not from the Go code.

It pads its batches and runs stage 2 twice, as the authors do. The tests take their
expected values from it, and the benchmark runs it as the peer.
"""

import json
import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import bm25s
import numpy as np
import torch
from tokenizers import Tokenizer
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence, pad_sequence
from transformers import BartModel, get_linear_schedule_with_warmup

BOS, PAD, EOS = 0, 1, 2
CONTEXT, HISTORY = 5, 20
DEVICE = torch.device(os.environ.get("ERC_DEVICE") or "cpu")


@dataclass
class Turn:
    conversation: str
    speaker: str
    text: str
    label: str | None
    earlier: list["Turn"] = field(default_factory=list)
    hits: list["Turn"] = field(default_factory=list)
    feature: Tensor = field(default_factory=Tensor)


def read_turns(path: Path) -> list[Turn]:
    """Reads erc's JSON Lines, with one utterance on a line."""
    turns: list[Turn] = []
    so_far: dict[str, list[Turn]] = {}
    for line in path.read_text().splitlines():
        row = json.loads(line)
        earlier = so_far.setdefault(row["conversation"], [])
        turns.append(Turn(row["conversation"], row["speaker"], row["text"], row.get("label"), earlier[-HISTORY:]))
        earlier.append(turns[-1])
    return turns


def words(text: str) -> list[str]:
    """Splits plain English as erc's BM25 does."""
    return re.findall(r"[^\W_]+(?:'[^\W_]+)*|[$+<=>^|~]", text.lower().replace("’", "'"))


def bm25_scores(corpus: list[str], queries: list[str]) -> list[Any]:
    index = bm25s.BM25(k1=1.5, b=0.75, method="lucene")
    index.index([words(text) for text in corpus], show_progress=False)
    return [index.get_scores(words(q)) if words(q) else np.zeros(len(corpus)) for q in queries]


def retrieve(turns: list[Turn], k: int, anywhere: bool = False) -> None:
    texts = [t.text for t in turns]
    for turn, scores in zip(turns, bm25_scores(texts, texts), strict=True):
        ranked = [turns[i] for i in np.argsort(-scores, kind="stable") if scores[i] > 0]
        turn.hits = [t for t in ranked if anywhere or t.conversation != turn.conversation][:k]


class Text:
    """Makes the token sequences."""

    def __init__(self, base: Path, limit: int) -> None:
        self.tokenizer = Tokenizer.from_file(str(base / "tokenizer.json"))
        self.tokenizer.encode_special_tokens = True
        self.tokenizer.no_padding()
        self.tokenizer.no_truncation()
        self.limit = limit
        self.known: dict[str, list[int]] = {}

    def exact(self, text: str) -> list[int]:
        if text not in self.known:
            self.known[text] = self.tokenizer.encode(text, add_special_tokens=False).ids
        return list(self.known[text])

    def ids(self, *parts: str) -> list[int]:
        return self.exact("".join(" " + part for part in parts if part))

    def context(self, turn: Turn) -> list[int]:
        opening, text, closing = self.ids("*", turn.speaker, ":"), self.ids(turn.text), self.ids("*")
        room = self.limit - 2 - len(opening) - len(closing)
        if len(text) > room:
            text = text[: (room + 1) // 2] + text[-(room // 2) :]
        before = self.ids(*(part for t in turn.earlier[-CONTEXT:] for part in (t.speaker, ":", t.text)))
        return [BOS, *(before + opening + text + closing)[2 - self.limit :], EOS]

    def feels(self, turn: Turn) -> list[int]:
        return [EOS, BOS, *self.ids(turn.speaker, "feels")]


def moved(t: Tensor) -> Tensor:
    return t.to(DEVICE, non_blocking=True)


def padded(rows: list[list[int]], length: int = 0, value: int = PAD) -> tuple[Tensor, Tensor]:
    length = max(length, *map(len, rows))
    ids = torch.tensor([row + [value] * (length - len(row)) for row in rows])
    return moved(ids), moved(torch.arange(length) < torch.tensor([len(row) for row in rows])[:, None])


class Head(nn.Module):
    def __init__(self, inputs: int, width: int, labels: int, dropout: float) -> None:
        super().__init__()
        self.dense, self.dropout, self.out = nn.Linear(inputs, width), nn.Dropout(dropout), nn.Linear(width, labels)

    def forward(self, h: Tensor) -> Any:
        return self.out(functional.gelu(self.dropout(self.dense(h))))


def attend(scores: Tensor, values: Tensor, counts: list[int]) -> Tensor:
    """Sums the first counts[i] values of each row by the softmax of their scores."""
    real = moved(torch.arange(values.size(1)) < torch.tensor(counts)[:, None])
    weights = scores.squeeze(-1).masked_fill(~real, -1e30).softmax(1) * real
    return (weights[..., None] * values).sum(1)


def stacked(groups: list[list[Turn]], width: int) -> Tensor:
    rows = [torch.stack([t.feature for t in group]) if group else torch.zeros(1, width, device=DEVICE) for group in groups]
    return pad_sequence(rows, batch_first=True)


class History(nn.Module):
    def __init__(self, d: int, dropout: float) -> None:
        super().__init__()
        self.score = nn.Linear(2 * d, 1, bias=False)
        self.same, self.other = nn.Linear(d, d, bias=False), nn.Linear(d, d, bias=False)
        self.lstm = nn.LSTM(d, d // 2, 2, batch_first=True, bidirectional=True, dropout=dropout)

    def forward(self, batch: list[Turn], target: Tensor) -> Tensor:
        counts = [len(t.earlier) for t in batch]
        h = stacked([t.earlier for t in batch], target.size(1))
        same, _ = padded([[int(e.speaker == t.speaker) for e in t.earlier] for t in batch], 1, 0)
        related = torch.where(same.bool()[..., None], self.same(h), self.other(h))
        packed = pack_padded_sequence(related, torch.tensor(counts).clamp(min=1), True, False)
        states, _ = pad_packed_sequence(self.lstm(packed)[0], True)
        return attend(self.score(torch.cat([h, target[:, None].expand_as(h)], -1)), states, counts) + target


class Experience(nn.Module):
    def __init__(self, d: int) -> None:
        super().__init__()
        self.score = nn.Linear(d, 1, bias=False)

    def forward(self, batch: list[Turn], target: Tensor) -> Tensor:
        hits = stacked([t.hits for t in batch], target.size(1))
        return attend(self.score(hits * target[:, None]), hits, [len(t.hits) for t in batch]) + target


class MPLP(nn.Module):
    """Both stages. Set pad to fill every context to the limit, and one_pass to share stage 2's passes."""

    def __init__(self, base: Path, glosses: dict[str, str], limit: int = 128, dropout: bool = True) -> None:
        super().__init__()
        off = {} if dropout else {"dropout": 0.0, "attention_dropout": 0.0, "activation_dropout": 0.0}
        self.model: Any = BartModel.from_pretrained(base, dtype=torch.float32, use_cache=False, **off)
        self.text, self.glosses, self.labels = Text(base, limit), glosses, sorted(glosses)
        d = self.model.config.d_model
        self.head = Head(d, d, len(glosses), 0.3 * dropout)
        self.concat = Head(3 * d, d, len(glosses), 0.3 * dropout)
        self.history, self.experience = History(d, 0.2 * dropout), Experience(d)
        self.label_tokens = nn.Embedding(len(glosses), d)
        self.ablation, self.pad, self.one_pass = "", False, False

    def decode(self, decoder: list[list[int]], mask: Tensor, **encoder: Tensor) -> Any:
        ids, _ = padded(decoder)
        return self.model(**encoder, attention_mask=mask, decoder_input_ids=ids).last_hidden_state

    def at_feels(self, states: Tensor, batch: list[Turn]) -> Tensor:
        return states[torch.arange(len(batch)), [len(self.text.feels(t)) - 1 for t in batch]]

    def features(self, batch: list[Turn]) -> Tensor:
        ids, mask = padded([self.text.context(t) for t in batch], self.text.limit * self.pad)
        return self.at_feels(self.decode([self.text.feels(t) for t in batch], mask, input_ids=ids), batch)

    def class_loss(self, logits: Tensor, batch: list[Turn]) -> Tensor:
        return functional.cross_entropy(logits, moved(torch.tensor([self.labels.index(t.label or "") for t in batch])))

    def stage1(self, batch: list[Turn]) -> dict[str, Tensor]:
        logits = self.head(self.features(batch))
        return {"logits": logits, "loss": self.class_loss(logits, batch)}

    def prompted(self, batch: list[Turn], vectors: list[Tensor]) -> tuple[Tensor, Tensor]:
        rows, blanks = [], []
        for i, turn in enumerate(batch):
            row = [BOS]
            for n, vector in enumerate(vectors):
                row += self.text.ids("," * n, turn.speaker, "may feel")
                blanks.append((i, len(row), vector[i]))
                row.append(PAD)
            rows.append(row + [EOS] * bool(vectors) + self.text.context(turn)[1:])
        ids, mask = padded(rows, (self.text.limit + 10) * self.pad)
        embeddings = self.model.encoder.embed_tokens(ids).clone()
        for i, place, vector in blanks:
            embeddings[i, place] = vector
        return embeddings, mask

    def stage2(self, batch: list[Turn], alpha: float | None = 0.3) -> dict[str, Tensor]:
        """With alpha None it only classifies."""
        target = torch.stack([t.feature for t in batch])
        vectors = [self.history(batch, target)] if self.ablation != "no-history" else []
        vectors += [self.experience(batch, target)] if self.ablation != "no-experience" else []
        embeddings, mask = self.prompted(batch, [] if self.ablation in ("add", "concat") else vectors)
        feels = [self.text.feels(t) for t in batch]
        paraphrasing = alpha is not None and self.ablation != "no-paraphrase"
        if paraphrasing:
            glosses = [self.gloss(t.label or "") for t in batch]
            inputs = [f + g[:-1] for f, g in zip(feels, glosses, strict=True)]
            states = self.decode(inputs, mask, inputs_embeds=embeddings)
        shared = paraphrasing and self.one_pass
        h = self.at_feels(states if shared else self.decode(feels, mask, inputs_embeds=embeddings), batch)
        if self.ablation == "concat":
            logits = self.concat(torch.cat([h, *vectors], 1))
        else:
            logits = self.head(h + sum(vectors) if self.ablation == "add" else h)
        if alpha is None:
            return {"logits": logits}
        loss = self.class_loss(logits, batch)
        if not paraphrasing:
            return {"logits": logits, "loss": loss}
        targets, _ = padded([[-100] * (len(f) - 1) + g for f, g in zip(feels, glosses, strict=True)], value=-100)
        table = self.model.shared.weight
        if self.ablation == "special-token":
            table = torch.cat([table, self.label_tokens.weight])
        gloss = functional.cross_entropy(states[targets >= 0] @ table.T, targets[targets >= 0])
        return {"logits": logits, "class": loss, "gloss": gloss, "loss": loss + alpha * gloss}

    def gloss(self, label: str) -> list[int]:
        if self.ablation == "special-token":
            return [self.model.config.vocab_size + self.labels.index(label)]
        return self.text.ids(self.glosses[label])

    @torch.no_grad()
    def set_features(self, turns: list[Turn], size: int = 8) -> None:
        ordered = sorted(turns, key=lambda t: len(self.text.context(t)))
        for start in range(0, len(ordered), size):
            batch = ordered[start : start + size]
            for turn, feature in zip(batch, self.features(batch), strict=True):
                turn.feature = feature


class Optimiser:
    def __init__(self, model: MPLP, rates: tuple[float, float], warmup: int, steps: int, fused: bool = False) -> None:
        groups: dict[tuple[float, float], list[Tensor]] = {}
        for name, p in model.named_parameters():
            decay = 0.0 if "bias" in name or "norm" in name else 0.01
            groups.setdefault((rates[name.startswith(("history.", "experience."))], decay), []).append(p)
        self.model, self.clip = model, 1.0
        listed = [{"params": params, "lr": rate, "weight_decay": decay} for (rate, decay), params in groups.items()]
        self.adamw = torch.optim.AdamW(listed, eps=1e-6, fused=fused or None)
        self.schedule = get_linear_schedule_with_warmup(self.adamw, warmup, steps)

    def step(self, loss: Any) -> None:
        loss.backward()
        nn.utils.clip_grad_norm_(self.model.parameters(), self.clip)
        self.adamw.step()
        self.schedule.step()
        self.adamw.zero_grad()
