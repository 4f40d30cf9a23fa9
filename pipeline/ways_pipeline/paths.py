"""Where the stages read and write, relative to the repository. dvc.yaml names the same places."""

from pathlib import Path

from ways_runtime import repository

PARAMS = repository.PARAMS
WAYS = repository.WAYS
PROBES = repository.TURNS
CALIBRATION_PROBES = PROBES / repository.PROBES_NAME
BUNDLE = repository.BUNDLE
THIN_BUNDLE = Path("data/ways-bundle.tar.gz")
REPORTS = Path("reports")
REPORT = REPORTS / "README.md"
SHIPPED_RULE = REPORTS / "fire-rule.json"
METRICS = REPORTS / "metrics.json"
OWN_TUNING = Path("data/encoder")

INTERIM = Path("data/interim")
CODE = INTERIM / "code"
WAYS_TABLE = INTERIM / "ways.parquet"
PROBES_TABLE = INTERIM / "probes.parquet"
TURNS_TABLE = INTERIM / "turns.parquet"
PARSE_NOTES = INTERIM / "parse.json"
ENCODERS = INTERIM / "encoders"
TUNING_SUMMARY = ENCODERS / "tuned" / "summary.json"
VECTORS = INTERIM / "vectors"
CALIBRATION = INTERIM / "calibration"
CANDIDATE = INTERIM / "candidate"
RULE = INTERIM / "rule"
RULE_SUMMARY = RULE / "summary.json"
EVALUATION = INTERIM / "evaluation.json"
DECISIONS = INTERIM / "decisions.parquet"
VERDICT = INTERIM / "verdict.json"
# Keyed by content and known to no stage, so DVC neither deletes it nor reruns anything for it.
VECTOR_CACHE = INTERIM / "cache" / "vectors.sqlite"


def fit(lane: str) -> Path:
    return CALIBRATION / lane / "fit.json"


def probe_scores(lane: str) -> Path:
    return CALIBRATION / lane / "scores.parquet"


def lane_model(lane: str) -> Path:
    return ENCODERS / lane / "model.json"


def starter() -> Path:
    """This project's own pipeline and data: packed into a wheel, or in place in a checkout."""
    package = Path(__file__).parent
    if (package / "starter").is_dir():
        return package / "starter"
    return package.parents[1]
