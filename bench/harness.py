"""What the peers' scripts share. Importing it also lets them import oracle/reference.py."""

import os
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

sys.path.insert(0, str(Path(__file__).parent.parent / "oracle"))
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import torch
from reference import DEVICE

GPU = DEVICE.type == "cuda"


def wait_for_gpu() -> None:
    if GPU:
        torch.cuda.synchronize(DEVICE)


def timed(work: Callable[[], object]) -> float:
    wait_for_gpu()
    start = time.perf_counter()
    work()
    wait_for_gpu()
    return time.perf_counter() - start


def session(path: str) -> Any:
    import onnxruntime  # here, because the GPU's comparison runs without it

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = torch.get_num_threads()
    return onnxruntime.InferenceSession(path, options)
