"""Checks an MPLP folder from `erc export --onnx --keep-text` with onnx.checker, and runs it as its page says.

python oracle/exported.py FOLDER ANSWERS TOLERANCE

ANSWERS is what `erc classify --output jsonl` gave for that folder, which must retrieve with BM25.
"""

import json
import os
import sys
from itertools import accumulate
from pathlib import Path
from typing import Any

os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import numpy as np
import onnx
import onnxruntime
from reference import BOS, EOS, Text, Turn, bm25_scores, read_turns
from safetensors.numpy import load_file


def ints(values: Any) -> Any:
    return np.array(list(values), np.int32)


def segments(groups: list[Any]) -> Any:
    return ints(accumulate(map(len, groups), initial=0))


def packed(name: str, rows: list[list[int]]) -> dict[str, Any]:
    positions = ints(2 + i for row in rows for i in range(len(row)))
    return {f"{name}.ids": ints(sum(rows, [])), f"{name}.positions": positions, f"{name}.segments": segments(rows)}


def stage2_inputs(text: Text, turns: list[Turn], features: Any, hits: list[Any]) -> dict[str, Any]:
    rows, blanks = [], []
    for t in turns:
        first = [BOS, *text.ids(t.speaker, "may feel")]
        second = [*first, BOS, *text.ids(",", t.speaker, "may feel")]
        rows.append([*second, BOS, EOS, *text.context(t)[1:]])
        blanks.append((len(first), len(second)))
    inputs = packed("encoder", rows)
    count, starts = len(inputs["encoder.ids"]), inputs["encoder.segments"]
    inputs["encoder.rows"] = ints(range(count))
    for i, places in enumerate(blanks):
        for vector, place in enumerate(places):
            inputs["encoder.rows"][starts[i] + place] = count + vector * len(turns) + i
    index = {id(t): i for i, t in enumerate(turns)}
    same = np.array([[e.speaker == t.speaker] for t in turns for e in t.earlier], np.float32).reshape(-1, 1)
    inputs |= {"target": features, "history": features[ints(index[id(e)] for t in turns for e in t.earlier)]}
    inputs |= {"history.segments": segments([t.earlier for t in turns]), "history.same": same, "history.other": 1 - same}
    owners = ints(i for i, found in enumerate(hits) for _ in found)
    return inputs | {"experience": np.concatenate(hits), "experience.segments": segments(hits), "experience.targets": owners}


def main(folder: Path, answers: Path, tolerance: float) -> None:
    for path in folder.glob("*.onnx"):
        onnx.checker.check_model(path, full_check=True)
    model, record = (
        json.loads((folder / "erc.json").read_text())["model"],
        json.loads((folder / "training.json").read_text()),
    )
    turns, text = read_turns(answers), Text(folder, model["settings"]["max_tokens"])
    decoder = packed("decoder", [text.feels(t) for t in turns])
    decoder["feels"] = decoder["decoder.segments"][1:] - 1

    def run(stage: str, output: str, inputs: dict[str, Any]) -> Any:
        return onnxruntime.InferenceSession(folder / f"{stage}.onnx").run([output], inputs | decoder)[0]

    features = run("stage1", "features", packed("encoder", [text.context(t) for t in turns]))
    corpus = [u["text"] for u in json.loads((folder / "experience.json").read_text())]
    stored, hits = load_file(folder / "experience.safetensors")["features"], []
    for scores in bm25_scores(corpus, [t.text for t in turns]):
        hits.append(stored[ints(i for i in np.argsort(-scores, kind="stable")[: model["settings"]["k"]] if scores[i] > 0)])
    stage = record["stages"][-1]
    powers = np.exp(
        run("stage2", "logits", stage2_inputs(text, turns, features, hits)) / stage["epochs"][stage["best"]]["temperature"]
    )
    want = [[json.loads(line)["scores"][label] for label in model["labels"]] for line in answers.read_text().splitlines()]
    worst = np.abs(powers / powers.sum(1, keepdims=True) - want).max()
    print(f"{folder}: {len(turns)} utterances differ from erc's answers by at most {worst:.1e}")
    sys.exit(int(not worst <= tolerance))


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), float(sys.argv[3]))
