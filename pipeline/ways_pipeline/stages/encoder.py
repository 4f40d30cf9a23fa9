"""Export a lane's model to ONNX, and prove that it still scores as the original does.

No other stage imports torch.
"""

import gc
import hashlib
import sys
import warnings
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from sentence_transformers import SentenceTransformer
from tokenizers import Tokenizer
from transformers.utils import logging

from ways_pipeline import paths
from ways_pipeline.json_files import write_json
from ways_pipeline.params import EncoderParams, LaneParams, Params
from ways_pipeline.recipes import NoRecipeError, derive_recipe
from ways_runtime.bundle.manifest import file_hash
from ways_runtime.bundle.recipe import RECIPE
from ways_runtime.embedding.encoder import FILES, GRAPH, TOKENIZER, WEIGHTS, LaneModel, OnnxEncoder
from ways_runtime.problems import WaysError

_INPUTS = ("input_ids", "attention_mask")
# Of many lengths and scripts, and one that is longer than any model reads.
_SAMPLES = (
    "ok",
    "Why is CI red?",
    "rebase my branch onto main and squash the fixups",
    "The nightly import drops rows whose date column is empty; find out why.",
    "kubectl rollout undo deploy/api -n prod && echo $? 🎉",
    "Füge der Tabelle eine Spalte für das Löschdatum hinzu",
    "¿Por qué tarda tanto esta consulta?",
    "ログイン画面のテストを追加してください",
    "帮我把这个函数拆成几个小函数",
    "Retry with backoff, then give up and tell the caller. " * 80,
)


class _UnitVectors(torch.nn.Module):
    def __init__(self, model: SentenceTransformer) -> None:
        super().__init__()
        self.model = model

    def forward(self, input_ids: torch.Tensor, attention_mask: torch.Tensor) -> torch.Tensor:
        pooled = self.model({"input_ids": input_ids, "attention_mask": attention_mask})
        return torch.nn.functional.normalize(pooled["sentence_embedding"], dim=1)


class _HalfTable(torch.nn.Module):
    """Rows are widened after the lookup, so the table stays small in memory too."""

    def __init__(self, table: torch.Tensor) -> None:
        super().__init__()
        self.weight = torch.nn.Parameter(table.detach().half(), requires_grad=False)

    def forward(self, ids: torch.Tensor) -> torch.Tensor:
        return torch.nn.functional.embedding(ids, self.weight).float()


def run(params: Params, lane: str) -> None:
    wanted, folder = params.lanes[lane], paths.encoder(lane)
    expected, revision = _convert(wanted, lane, folder)
    gc.collect()  # The model has cycles, and its gigabyte is better spent on what follows.
    _check(OnnxEncoder(folder), expected, params.encoder, lane)

    hashes = "".join(file_hash(folder / name) for name in FILES)
    fingerprint = hashlib.sha256(hashes.encode()).hexdigest()[:16]
    # A folder's path belongs to this machine, and a bundle holds none.
    if Path(wanted.model).is_dir():
        name = Path(wanted.model).name
    else:
        name = wanted.model
    width = expected.shape[1]
    write_json(paths.lane_model(lane), asdict(LaneModel(name, revision, width, fingerprint)))
    try:
        derive_recipe(wanted.model, revision, folder).write(folder / RECIPE)
    except NoRecipeError as reason:
        print(f"The thin bundle will carry this encoder whole, since {reason}")


def _convert(wanted: LaneParams, lane: str, folder: Path) -> tuple[np.ndarray, str | None]:
    """Write the encoder's files. Returns the model's vectors of the samples, and its revision."""
    print(f"Loading {wanted.model}", flush=True)
    model = _load(wanted, lane)
    expected = model.encode(list(_SAMPLES), normalize_embeddings=True)
    print("Exporting it to ONNX", flush=True)
    if wanted.word_table == "float16":
        transformer: Any = model[0].auto_model
        transformer.set_input_embeddings(_HalfTable(transformer.get_input_embeddings().weight))
    folder.mkdir(parents=True, exist_ok=True)
    _export(model, expected.shape[1], folder)
    _save_tokenizer(model, folder)
    return expected, model.model_card_data.base_model_revision


def _load(wanted: LaneParams, lane: str) -> SentenceTransformer:
    if not sys.stderr.isatty():
        logging.disable_progress_bar()  # type: ignore[no-untyped-call]
    try:
        return SentenceTransformer(
            wanted.model,
            device="cpu",
            revision=wanted.revision,
            model_kwargs={"attn_implementation": "eager"},
        )
    except (OSError, ValueError) as error:
        raise WaysError(
            f"{paths.PARAMS}: cannot load `lanes.{lane}.model`, {wanted.model} "
            f"({str(error).splitlines()[0]}); check the name and the network, or name a folder"
        ) from None


def _save_tokenizer(model: SentenceTransformer, folder: Path) -> None:
    tokenizer = Tokenizer.from_str(model.tokenizer.backend_tokenizer.to_str())
    tokenizer.enable_truncation(model.max_seq_length or model.tokenizer.model_max_length)
    tokenizer.enable_padding(
        pad_id=model.tokenizer.pad_token_id, pad_token=model.tokenizer.pad_token
    )
    tokenizer.save(str(folder / TOKENIZER), pretty=False)


def _export(model: SentenceTransformer, width: int, folder: Path) -> None:
    example = model.tokenizer(list(_SAMPLES[:3]), padding=True, return_tensors="pt")
    # The tracer warns of each Python branch that it bakes in. `_check` tests what that risks.
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            _UnitVectors(model).eval(),
            tuple(example[name] for name in _INPUTS),
            folder / GRAPH,
            input_names=list(_INPUTS),
            output_names=["vectors"],
            dynamic_axes={name: {0: "texts", 1: "tokens"} for name in _INPUTS},
            opset_version=17,
            dynamo=False,
        )
    graph = onnx.load(folder / GRAPH)
    texts, numbers = graph.graph.output[0].type.tensor_type.shape.dim
    texts.dim_param, numbers.dim_value = "texts", width
    # Weights in a file of their own are mapped, not read: most of a word table is never touched.
    (folder / WEIGHTS).unlink(missing_ok=True)
    onnx.save(graph, folder / GRAPH, save_as_external_data=True, location=WEIGHTS)
    (folder / WEIGHTS).chmod((folder / GRAPH).stat().st_mode)


def _check(encoder: OnnxEncoder, expected: np.ndarray, limits: EncoderParams, lane: str) -> None:
    together = encoder.encode(_SAMPLES)
    alone = np.concatenate([encoder.encode([text]) for text in _SAMPLES])
    drift = np.abs(together @ expected.T - expected @ expected.T).max()
    batch_drift = np.abs(together @ alone.T - alone @ alone.T).max()
    print(
        f"Cosines differ from sentence-transformers' by {drift:.1e}, by batch by {batch_drift:.1e}"
    )
    if not (drift <= limits.tolerance and batch_drift <= limits.batch_tolerance):
        raise WaysError(
            f"the exported `{lane}` encoder is outside the tolerances in {paths.PARAMS}; "
            f"set `lanes.{lane}.word_table: float32`, or choose another model"
        )
