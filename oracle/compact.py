"""Writes PyTorch's probabilities for the sample compact folder: python oracle/compact.py

It takes one turn at a time, and encodes that turn's history afresh.
"""

import json
import re
from typing import Any

import torch
from reference import Text, Turn, read_turns
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional
from transformers import BertModel
from vectors import TESTDATA, write

FOLDER = TESTDATA / "models" / "compact-format1"


class Compact:
    def __init__(self) -> None:
        self.encoder: Any = BertModel.from_pretrained(FOLDER, add_pooling_layer=False).eval()
        self.text, self.weights = Text(FOLDER, 0), load_file(FOLDER / "model.safetensors")
        self.lstm = nn.LSTM(16, 8, 2, bidirectional=True)
        self.lstm.load_state_dict({name: self.weights[f"compact.history.lstm.{name}"] for name in self.lstm.state_dict()})

    def linear(self, name: str, x: Tensor) -> Tensor:
        return functional.linear(x, self.weights[f"compact.{name}.weight"], self.weights.get(f"compact.{name}.bias"))

    def feature(self, turn: Turn) -> Tensor:
        words = [f"^ {w}" if w.isupper() and len(re.findall("[A-Z]", w)) > 1 else w for w in turn.text.split()]
        ids, token = self.text.ids(*words), self.text.tokenizer.token_to_id
        n = max(1, -(-len(ids) // 126))
        windows = [[token("[CLS]"), *ids[i * len(ids) // n : (i + 1) * len(ids) // n], token("[SEP]")] for i in range(n)]
        states = torch.cat([self.encoder(torch.tensor([w])).last_hidden_state[0] for w in windows])
        return (self.linear("pool", states).softmax(0) * states).sum(0)

    def logits(self, turn: Turn, history: int) -> Tensor:
        h = self.feature(turn)
        if earlier := turn.earlier[-history:]:
            memories = self.linear("memory", torch.stack([self.feature(t) for t in earlier]))
            same = torch.tensor([t.speaker == turn.speaker for t in earlier])
            places = torch.arange(len(earlier)).flip(0).clamp(max=7) + 8 * same
            scores = self.linear("history.score", memories) + 10 * self.weights["compact.history.place.weight"][places]
            scores += self.linear("history.likeness", memories * self.linear("memory", h))
            related = torch.where(
                same[:, None], self.linear("history.same", memories), self.linear("history.other", memories)
            )
            h = h + self.linear("recall", (scores.softmax(0) * self.lstm(related)[0]).sum(0))
        return self.linear("head.out", functional.gelu(self.linear("head.dense", h)))


@torch.no_grad()
def main() -> None:
    info, stage = (
        json.loads((FOLDER / "erc.json").read_text())["model"],
        json.loads((FOLDER / "training.json").read_text())["stages"][0],
    )
    model, rows = Compact(), []
    for turn in read_turns(TESTDATA / "parity" / "conversations.jsonl"):
        logits = model.logits(turn, info["settings"]["history"]) / stage["epochs"][stage["best"]]["temperature"]
        rows.append(dict(zip(info["labels"], logits.softmax(0).tolist(), strict=True)))
    write(TESTDATA / "vectors" / "compact-format1.json", rows)


if __name__ == "__main__":
    main()
