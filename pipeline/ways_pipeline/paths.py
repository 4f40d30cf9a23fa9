"""Where the stages read and write, relative to the repository. dvc.yaml names the same places."""

from pathlib import Path

from ways_runtime import repository
from ways_runtime.embedding.encoder import STOCK_LANE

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
HEADLINE = REPORTS / "headline.json"
VERDICTS = REPORTS / "verdicts.json"
DECISIONS_LISTED = REPORTS / "decisions.tsv"
WAYS_LISTED = REPORTS / "ways.tsv"
DETAILS = REPORTS / "details"
OWN_TUNING = Path("data/encoder")

INTERIM = Path("data/interim")
CODE = INTERIM / "code"
WAYS_TABLE = INTERIM / "ways.parquet"
PROBES_TABLE = INTERIM / "probes.parquet"
TURNS_TABLE = INTERIM / "turns.parquet"
PARSE_NOTES = INTERIM / "parse.json"
ENCODERS = INTERIM / "encoders"
VECTORS = INTERIM / "vectors"
CALIBRATION = INTERIM / "calibration"
CANDIDATE = INTERIM / "candidate"
RULE = INTERIM / "rule"
RULE_SUMMARY = RULE / "summary.json"
SECTIONS = INTERIM / "sections"
SECTIONS_SUMMARY = SECTIONS / "summary.json"
EVALUATION = INTERIM / "evaluation.json"
DECISIONS = INTERIM / "decisions.parquet"
VERDICT = INTERIM / "verdict.json"
# Keyed by content and known to no stage, so DVC neither deletes it nor reruns anything for it.
VECTOR_CACHE = INTERIM / "cache" / "vectors.sqlite"


def tuning_summary(folder: Path) -> Path:
    return folder / "summary.json"


def tuned_on(folder: Path) -> Path:
    """A hash of each turn that the encoder in that folder was tuned on."""
    return folder / "tuned-on.txt"


def encoder(lane: str) -> Path:
    return ENCODERS / (f"tuned-{STOCK_LANE[lane]}" if lane in STOCK_LANE else lane)


def vectors(lane: str) -> Path:
    """A tuned lane's lie with its stock lane's, since one stage makes both."""
    return VECTORS / STOCK_LANE.get(lane, lane) / lane


def fit(lane: str) -> Path:
    return CALIBRATION / lane / "fit.json"


def probe_scores(lane: str) -> Path:
    return CALIBRATION / lane / "scores.parquet"


def lane_model(lane: str) -> Path:
    return encoder(lane) / "model.json"


def starter() -> Path:
    """This project's own pipeline and data: packed into a wheel, or in place in a checkout."""
    package = Path(__file__).parent
    if (package / "starter").is_dir():
        return package / "starter"
    return package.parents[1]
