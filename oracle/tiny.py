"""Writes the tiny BART and the values that the Go tests expect of it: python oracle/tiny.py"""

import json
from pathlib import Path
from typing import Any

import torch
from reference import MPLP, Optimiser, Turn, read_turns, retrieve
from safetensors.torch import save_file
from tokenizers import ByteLevelBPETokenizer
from torch import Tensor
from transformers import BartConfig, BartModel, BertModel

TESTDATA = Path(__file__).parent.parent / "testdata"
BASE, PARITY = TESTDATA / "tiny-bart", TESTDATA / "parity"
GLOSSES = {"anger": "cross about the plates", "joy": "glad", "neutral": "calm, and that is all"}
ADJECTIVES = {"anger": "angry", "joy": "joyful", "neutral": "neutral"}
ABLATIONS = ["no-history", "no-experience", "no-paraphrase", "add", "concat", "adjective", "special-token"]


def make_base(turns: list[Turn]) -> None:
    BASE.mkdir(exist_ok=True)
    tokenizer = ByteLevelBPETokenizer()
    texts = [f" {t.speaker} : {t.text} * , {t.speaker} may feel feels" for t in turns]
    tokenizer.train_from_iterator(texts, 400, 1, False, ["<s>", "<pad>", "</s>", "<unk>", "<mask>"])
    tokenizer.save(str(BASE / "tokenizer.json"), pretty=False)
    sizes: dict[str, Any] = {"vocab_size": 400, "d_model": 16, "max_position_embeddings": 256, "init_std": 0.25}
    sizes |= {"encoder_layers": 2, "encoder_attention_heads": 4, "encoder_ffn_dim": 32}
    sizes |= {"decoder_layers": 2, "decoder_attention_heads": 2, "decoder_ffn_dim": 24}
    model: Any = BartModel(BartConfig(**sizes, attention_dropout=0.1, activation_dropout=0.1, scale_embedding=True))
    for p in model.parameters():
        if p.dim() == 1:  # biases start at 0 and norms at 1, which would hide a mix-up
            p.data += 0.1 * torch.randn_like(p)
    model.save_pretrained(BASE)


def as_in_go(tensors: dict[str, Tensor], prefix: str = "") -> dict[str, Tensor]:
    """erc drops the half of eq. 4 that cancels, and splits the joined head's input by vector."""
    out = dict(tensors)
    if "history.score.weight" in out:
        out["history.score.weight"] = out["history.score.weight"].chunk(2, 1)[0]
    if "concat.dense.weight" in out:
        for suffix, part in zip(("", "1", "2"), tensors["concat.dense.weight"].chunk(3, 1), strict=True):
            out[f"concat.dense{suffix}.weight"] = part
    return {prefix + name: t.detach().clone().contiguous() for name, t in out.items()}


def fresh(ablation: str = "") -> MPLP:
    torch.manual_seed(2)
    model = MPLP(BASE, ADJECTIVES if ablation == "adjective" else GLOSSES, limit=64, dropout=False)
    model.ablation = ablation
    model.train()
    return model


def five_steps(stage: str, labelled: list[Turn]) -> dict[str, Tensor]:
    model = fresh()
    run = getattr(model, stage)
    out = run(labelled)
    out["loss"].backward()
    trained = {name: p for name, p in model.named_parameters() if p.grad is not None}
    expected = as_in_go(out, f"{stage}/")
    expected |= as_in_go({name: p.grad for name, p in trained.items() if p.grad is not None}, f"{stage}/gradient/")
    model.zero_grad()
    before = {name: p.detach().clone() for name, p in trained.items()}
    optimiser = Optimiser(model, (1e-2, 2e-2), warmup=1, steps=5)
    optimiser.clip = 0.5  # stage 1's gradients stay under the usual 1
    for step in range(5):
        optimiser.step(run(labelled[step::3])["loss"])
    return expected | as_in_go({name: p - before[name] for name, p in trained.items()}, f"{stage}/change/")


def make_pickles() -> None:
    """Writes small files in PyTorch's two formats, with views and narrow types."""
    whole = torch.arange(12.0).reshape(3, 4) / 4
    tensors = {"whole": whole, "transposed": whole.T, "rows": whole[1:], "half": whole.half()}
    tensors |= {"brain": whole.bfloat16(), "double": whole.double(), "ids": torch.arange(3)}
    folder = TESTDATA / "weights"
    folder.mkdir(exist_ok=True)
    torch.save(tensors, folder / "zip.bin")
    torch.save(torch.nn.ParameterDict({"whole": whole}).state_dict(keep_vars=True), folder / "parameters.bin")
    torch.save(tensors, folder / "legacy.bin", _use_new_zipfile_serialization=False)
    save_file({name: t.clone().contiguous() for name, t in tensors.items()}, folder / "same.safetensors")


def make_checkpoints() -> None:
    """Saves whole models as facebook/bart-large is saved: in float16, with tied storages and no prefix."""
    bart: Any = BartModel.from_pretrained(BASE)
    bert: Any = BertModel.from_pretrained(TESTDATA / "tiny-bert", add_pooling_layer=False)
    for name, model in {"bart": bart, "bert": bert}.items():
        state = model.half().state_dict()
        state["encoder.version"] = torch.tensor([2.0])  # as fairseq's models have
        torch.save(state, TESTDATA / "weights" / f"{name}-zip.bin")
        torch.save(state, TESTDATA / "weights" / f"{name}-legacy.bin", _use_new_zipfile_serialization=False)


def main() -> None:
    torch.manual_seed(1)
    turns = read_turns(PARITY / "conversations.jsonl")
    make_base(turns)
    make_pickles()
    model = fresh()
    model.set_features(turns)
    retrieve(turns, 3)
    labelled = [t for t in turns if t.label]
    expected = as_in_go({name: p for name, p in model.named_parameters() if not name.startswith("model.")}, "new/")
    expected["features"] = torch.stack([t.feature for t in turns])
    expected |= five_steps("stage1", labelled) | five_steps("stage2", labelled)
    for ablation in ABLATIONS:
        expected |= as_in_go(fresh(ablation).stage2(labelled), f"{ablation}/")
    save_file(expected, PARITY / "expected.safetensors")
    (PARITY / "glosses.json").write_text(json.dumps(GLOSSES) + "\n")
    make_checkpoints()


if __name__ == "__main__":
    main()
