"""Score each probe as the runtime would, and fit g(s). Bad numbers are for the gate to judge."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from ways_pipeline import paths, tables
from ways_pipeline.encoders import cached_encoder, embed_ahead, lane_model
from ways_pipeline.fitting import curve as fitting
from ways_pipeline.json_files import read_json, write_json
from ways_pipeline.params import Params
from ways_runtime.bundle.manifest import Curve
from ways_runtime.embedding.encoder import ENGLISH, Floats
from ways_runtime.embedding.stacks import Stack
from ways_runtime.embedding.vectors import load_vectors
from ways_runtime.library.labels import Probe
from ways_runtime.matching.query import Query


def run(params: Params, lane: str) -> None:
    probes = [p for p in tables.read_probes() if lane != ENGLISH or p.lang == "en"]
    if params.calibrate.borrow:
        fit, scores = _borrowed(lane), list[dict[str, Any]]()
    else:
        fit, scores = _fitted(probes, _cosines(probes, lane, params), params)
    write_json(paths.fit(lane), {"model": lane_model(lane).model, **fit})
    tables.write_table(paths.probe_scores(lane), scores)
    print(f"{lane}: {fit['rejected'] or fit['curve']}")


def _cosines(probes: Sequence[Probe], lane: str, params: Params) -> Floats:
    digests = {way.id: way.digest for way in tables.read_ways()}
    vectors = load_vectors(paths.vectors(lane))
    excerpts = [Query("prompt", probe.prompt).excerpt(params.text).text for probe in probes]
    encoder = cached_encoder(lane)
    embed_ahead(encoder, excerpts, "Embedding probes")
    return np.array(
        [
            Stack([vectors[digests[probe.way]].aliases]).cosines(encoder.encode([excerpt])).item()
            for probe, excerpt in zip(probes, excerpts, strict=True)
        ]
    )


def _fitted(
    probes: Sequence[Probe], cosines: Floats, params: Params
) -> tuple[dict[str, Any], list[dict[str, Any]]]:
    labels = np.array([probe.label for probe in probes], bool)
    try:
        curve = fitting.fit_curve(cosines, labels)
    except fitting.UnfittableError as error:
        return {"curve": None, "rejected": str(error)}, []

    ways = [probe.way for probe in probes]
    unseen = fitting.cross_validated(cosines, labels, ways, params.calibrate.folds)
    weights = params.bootstrap.weights(len(probes))
    aucs = fitting.resampled_aucs(curve.a * cosines, labels, weights)
    fit = {
        "curve": asdict(curve),
        "rejected": None if curve.a > 0 else f"its slope, {curve.a:.2f}, is not positive",
        "separable": fitting.is_separable(cosines, labels),
        "auc_interval": params.bootstrap.interval(aucs),
        "cross_validated": _held_out_figures(unseen, labels, weights, params),
    }
    scores = [
        {**asdict(probe), "cosine": float(cosine), "probability": float(probability)}
        for probe, cosine, probability in zip(
            probes, cosines, curve.probability(cosines), strict=True
        )
    ]
    return fit, scores


def _held_out_figures(
    probabilities: Floats, labels: fitting.Labels, weights: Floats, params: Params
) -> dict[str, Any] | None:
    if np.isnan(probabilities).any():
        return None
    bins = fitting.reliability(probabilities, labels, params.calibrate.reliability_bins)
    squared_errors = (probabilities - labels) ** 2
    interval = params.bootstrap.interval
    return {
        "auc": fitting.auc(probabilities, labels),
        "auc_interval": interval(fitting.resampled_aucs(probabilities, labels, weights)),
        "brier": round(float(squared_errors.mean()), 4),
        "brier_interval": interval(weights @ squared_errors / len(labels)),
        "calibration_error": fitting.calibration_error(bins),
        "reliability": bins,
    }


def _borrowed(lane: str) -> dict[str, Any]:
    model = lane_model(lane).model
    starter = read_json(paths.starter() / paths.METRICS)["calibration"].get(lane, {})
    if starter.get("model") != model or "a" not in starter:
        return {"curve": None, "rejected": f"the starter has no `{lane}` fit for {model} to borrow"}
    return {"curve": asdict(Curve(starter["a"], starter["b"], borrowed=True)), "rejected": None}
