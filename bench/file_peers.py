"""The peers for reading and for the service, for bench/main.go.

python bench/file_peers.py read CSV              prints one JSON object of seconds
python bench/file_peers.py serve ENCODER ADDRESS
"""

import json
import sys
from typing import Any

import pandas
import torch
import transformers
import uvicorn
from fastapi import FastAPI
from harness import timed


def read(path: str) -> None:
    """Times grouping into lists, which a program can then walk, and into row numbers alone."""

    def groups() -> Any:
        return pandas.read_csv(path, keep_default_na=False).groupby("conversation", sort=False)

    ways = {"lists": lambda: groups().agg(list), "indices": lambda: groups().indices}
    print(json.dumps({name: min(timed(way) for _ in range(3)) for name, way in ways.items()}))


def serve(encoder: str, address: str) -> None:
    """Takes one request at a time, so that threads do not compete, as a padded batch with no history module."""
    app, tokenizer = FastAPI(), transformers.AutoTokenizer.from_pretrained(encoder)
    model = transformers.AutoModelForSequenceClassification.from_pretrained(encoder, num_labels=7).eval()

    @app.post("/v1/classify")
    async def classify(conversation: dict[str, Any]) -> dict[str, Any]:
        batch = tokenizer(
            [u["text"] for u in conversation["utterances"]], padding=True, truncation=True, return_tensors="pt"
        )
        with torch.inference_mode():
            return {"predictions": model(**batch).logits.softmax(1).tolist()}

    host, port = address.split(":")
    uvicorn.run(app, host=host, port=int(port), log_level="error", timeout_keep_alive=60)


if __name__ == "__main__":
    if sys.argv[1] == "read":
        read(*sys.argv[2:])
    else:
        serve(*sys.argv[2:])
