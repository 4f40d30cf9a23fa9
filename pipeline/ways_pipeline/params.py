"""params.yaml, typed and checked."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, is_dataclass
from functools import partial
from typing import Annotated, Any, get_args, get_origin, get_type_hints

from ways_pipeline import paths
from ways_runtime import values
from ways_runtime.bundle.manifest import ENGLISH, MULTILINGUAL, LateInteraction
from ways_runtime.files import Document, read_yaml
from ways_runtime.problems import Problems, suggest
from ways_runtime.review.figures import FIGURES, Bootstrap
from ways_runtime.review.locales import LocaleFloors
from ways_runtime.settings import FIRE_RULES, Settings
from ways_runtime.text.surface import TextSizes

_NULLS = ("", "~", "null")


def _floors(value: object) -> dict[str, dict[str, float]]:
    return {
        values.choice(rule, FIRE_RULES): {
            values.choice(figure, FIGURES): values.fraction(floor)
            for figure, floor in values.mapping(floors or {}).items()
        }
        for rule, floors in values.mapping(value or {}).items()
    }


Fraction = Annotated[float, values.fraction]
Positive = Annotated[float, values.positive]
Folds = Annotated[int, partial(values.count, low=2)]
Fractions = Annotated[tuple[float, ...], lambda v: tuple(map(values.fraction, values.texts(v)))]


@dataclass(frozen=True)
class LaneParams:
    model: str
    revision: Annotated[str | None, lambda v: None if v in _NULLS else values.text(v)]
    word_table: Annotated[str, partial(values.choice, options=("float32", "float16"))]
    required: bool


@dataclass(frozen=True)
class EncoderParams:
    tolerance: Fraction
    batch_tolerance: Fraction


@dataclass(frozen=True)
class CalibrateParams:
    borrow: bool
    folds: Folds
    reliability_bins: int


@dataclass(frozen=True)
class FitRuleParams:
    min_training_turns: int
    folds: Folds
    ways_per_turn: int
    weights_c: Positive
    classifiers_c: Positive
    min_quiet: Fraction
    f1_slack: Fraction


@dataclass(frozen=True)
class Sweeps:
    share_gate: Fractions
    peak_gate: Fractions
    confirm_gate: Fractions


@dataclass(frozen=True)
class ReportParams:
    rows: int


@dataclass(frozen=True)
class GateParams:
    auc_floor: Fraction
    floors: Annotated[Mapping[str, Mapping[str, float]], _floors]


@dataclass(frozen=True)
class Params:
    lanes: Mapping[str, LaneParams]
    encoder: EncoderParams
    text: TextSizes
    late_interaction: LateInteraction
    runtime: Settings
    calibrate: CalibrateParams
    fit_rule: FitRuleParams
    evaluate: Sweeps
    bootstrap: Bootstrap
    report: ReportParams
    locale_audit: LocaleFloors
    gate: GateParams


_BY_TYPE: dict[Any, values.Converter] = {
    str: values.filled,
    bool: values.boolean,
    int: values.count,
    float: values.fraction,
}
# Fields of the runtime's own classes whose range is not the usual one for their type.
_BY_KEY: dict[str, values.Converter] = {
    "bootstrap.seed": partial(values.count, low=0),
    "late_interaction.softmax_tau": values.positive,
}


def read_params() -> Params:
    problems = Problems()
    document = read_yaml(paths.PARAMS, problems)
    problems.raise_errors()
    params: Params = _Reader(document, problems).read(Params, document.content, "")
    problems.raise_errors()
    return params


@dataclass(frozen=True)
class _Reader:
    document: Document
    problems: Problems

    def read(self, kind: Any, value: Any, path: str) -> Any:
        with self.problems.catching(self.document.at(path), f"`{path}`"):
            if kind is Settings:
                return self._settings(values.mapping(value or {}), path)
            if is_dataclass(kind):
                return self._section(kind, values.mapping(value), path)
            if get_origin(kind) is Mapping:
                return self._lanes(values.mapping(value), path)
            convert = get_args(kind)[1] if get_origin(kind) is Annotated else _BY_TYPE[kind]
            return _BY_KEY.get(path, convert)(value)
        return None

    def _section(self, kind: Any, content: Mapping[str, Any], path: str) -> Any:
        hints = get_type_hints(kind, include_extras=True)
        prefix = f"{path}." if path else ""
        # Other top-level keys may serve stages that a team has added.
        for key in sorted(content.keys() - hints.keys()) if path else ():
            at, remedy = self.document.at(prefix + key), suggest(key, hints, "remove it")
            self.problems.error(at, f"unknown parameter `{prefix}{key}`", remedy)
        read = {}
        for key in (field.name for field in fields(kind)):
            if key not in content:
                self.problems.error(self.document.at(path), f"`{prefix}{key}` is missing", "add it")
            read[key] = (
                self.read(hints[key], content[key], prefix + key) if key in content else None
            )
        return kind(**read)

    def _lanes(self, content: Mapping[str, Any], path: str) -> dict[str, LaneParams]:
        if ENGLISH not in content or content.keys() - {ENGLISH, MULTILINGUAL}:
            remedy = f"keep `{ENGLISH}`, and at most `{MULTILINGUAL}` beside it"
            self.problems.error(self.document.at(path), "the runtime knows two lanes", remedy)
        return {
            name: self.read(LaneParams, lane, f"{path}.{name}") for name, lane in content.items()
        }

    def _settings(self, content: Mapping[str, Any], path: str) -> Settings:
        lines = {key.removeprefix(f"{path}."): line for key, line in self.document.lines.items()}
        lines |= {key: self.document.at(f"{path}.{key}").line for key in content}
        layer = Document(self.document.file, content, lines)
        return Settings().strictly_overlaid(layer, self.problems)
