"""params.yaml, typed and checked."""

from collections.abc import Callable, Mapping, Sequence
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, PlainValidator, ValidationError, create_model
from pydantic_core import ErrorDetails, PydanticCustomError

from ways_pipeline import paths
from ways_runtime import registry, values
from ways_runtime.bundle.manifest import LateInteraction
from ways_runtime.bundle.numbers import FireThresholds
from ways_runtime.embedding.encoder import ENGLISH, MULTILINGUAL
from ways_runtime.evaluation.figures import FIGURES, SECTION_FIGURES, Bootstrap
from ways_runtime.files import Document, read_yaml
from ways_runtime.problems import InvalidError, Problems, suggest
from ways_runtime.settings import Settings
from ways_runtime.text.excerpt import TextSizes

_UPGRADE = "after an upgrade of ways-runtime run `ways-pipeline upgrade`"


def _read_with(convert: Callable[..., Any], **options: Any) -> PlainValidator:
    """The runtime's converters take the same spellings, and give the same remedies, everywhere."""

    def validate(value: object) -> Any:
        try:
            return convert(value, **options)
        except InvalidError as invalid:
            words = {"cause": invalid.cause, "remedy": invalid.remedy}
            raise PydanticCustomError("invalid", "{cause}", words) from None

    return PlainValidator(validate)


def _revision(value: object) -> str | None:
    if value in ("", "~", "null"):
        return None
    return values.text(value)


def _fractions(value: object) -> tuple[float, ...]:
    return tuple(map(values.fraction, values.texts(value)))


Count = Annotated[int, _read_with(values.count)]
Folds = Annotated[int, _read_with(values.count, low=2)]
Seed = Annotated[int, _read_with(values.count, low=0)]
Fraction = Annotated[float, _read_with(values.fraction)]
Fractions = Annotated[tuple[float, ...], _read_with(_fractions)]
Positive = Annotated[float, _read_with(values.positive)]
Switch = Annotated[bool, _read_with(values.boolean)]
LaneName = Annotated[str, _read_with(values.choice, options=(ENGLISH, MULTILINGUAL))]
RuleName = Annotated[str, _read_with(values.choice, options=registry.RULES)]
FigureName = Annotated[str, _read_with(values.choice, options=FIGURES)]
SectionFigureName = Annotated[str, _read_with(values.choice, options=SECTION_FIGURES)]
_MAY_BE_EMPTY = BeforeValidator(lambda value: value or {})
Floors = Annotated[Mapping[FigureName, Fraction], _MAY_BE_EMPTY]


class Section(BaseModel, extra="forbid"):
    pass


def _section_of(kind: type, **fields: Any) -> PlainValidator:
    """For a class of the runtime, which does without pydantic."""
    required: dict[str, Any] = {name: (annotation, ...) for name, annotation in fields.items()}
    model = create_model(kind.__name__, __base__=Section, **required)
    return PlainValidator(lambda value: kind(**dict(model.model_validate(value))))


class LaneParams(Section):
    model: Annotated[str, _read_with(values.filled)]
    revision: Annotated[str | None, _read_with(_revision)]
    word_table: Annotated[str, _read_with(values.choice, options=("float32", "float16"))]
    required: Switch


class EncoderParams(Section):
    tolerance: Fraction
    batch_tolerance: Fraction


class Training(Section):
    rank: Count
    epochs: Count
    batch: Count
    learning_rate: Positive
    strength: Fraction
    seed: Seed


class TuneParams(Training):
    source: Annotated[str, _read_with(values.choice, options=("borrow", "own", "none"))]
    multilingual_rank: Count
    multilingual_epochs: Count

    def for_lane(self, lane: str) -> Training:
        chosen = self.model_dump(include=set(Training.model_fields))
        if lane == MULTILINGUAL:
            chosen |= {"rank": self.multilingual_rank, "epochs": self.multilingual_epochs}
        return Training(**chosen)


class CalibrateParams(Section):
    borrow: Switch
    folds: Folds
    reliability_bins: Count


class ThresholdParams(Section):
    with_examples: Fraction
    without_examples: Fraction
    skill: Fraction
    mid_conversation_odds: Positive
    second_look: Fraction
    command: Fraction

    @property
    def for_the_rule(self) -> FireThresholds:
        return FireThresholds(**self.model_dump())


class FitRuleParams(Section):
    min_training_turns: Count
    ways_per_turn: Count
    weights_c: Positive
    thresholds: ThresholdParams
    borrow: Switch


class FitSectionsParams(Section):
    borrow: Switch
    sections_per_turn: Count
    allowed_weight: Fraction
    whole_threshold: Fraction
    pointer_threshold: Fraction
    steering_threshold: Fraction


class Sweeps(Section):
    share_gate: Fractions
    peak_gate: Fractions
    confirm_gate: Fractions


class ReportParams(Section):
    rows: Count


class LocaleAuditParams(Section):
    min_fidelity: Fraction
    min_discrimination: Fraction


class GateParams(Section):
    auc_floor: Fraction
    way_floor: Fraction
    floors: Annotated[Mapping[RuleName, Floors], _MAY_BE_EMPTY]
    section_floors: Annotated[Mapping[SectionFigureName, Fraction], _MAY_BE_EMPTY] = {}
    floors_by_kind: Annotated[Mapping[RuleName, Mapping[str, Floors]], _MAY_BE_EMPTY] = {}


_TEXT = _section_of(TextSizes, **dict.fromkeys(TextSizes.__dataclass_fields__, Count))
_LATE_INTERACTION = _section_of(
    LateInteraction,
    top_k_per_chunk=Count,
    softmax_tau=Positive,
    share_gate=Fraction,
    peak_gate=Fraction,
    max_winners_to_confirm=Count,
    confirm_gate=Fraction,
)
_BOOTSTRAP = _section_of(Bootstrap, resamples=Count, confidence=Fraction, seed=Seed)


# Other top-level keys may serve stages that a team has added.
class Params(Section, extra="ignore"):
    lanes: Mapping[LaneName, LaneParams]
    encoder: EncoderParams
    tune_encoder: TuneParams
    text: Annotated[TextSizes, _TEXT]
    late_interaction: Annotated[LateInteraction, _LATE_INTERACTION]
    runtime: Annotated[Settings, PlainValidator(lambda already_read: already_read)]
    calibrate: CalibrateParams
    fit_rule: FitRuleParams
    fit_sections: FitSectionsParams
    evaluate: Sweeps
    bootstrap: Annotated[Bootstrap, _BOOTSTRAP]
    report: ReportParams
    locale_audit: LocaleAuditParams
    gate: GateParams


def read_params() -> Params:
    problems = Problems()
    document = read_yaml(paths.PARAMS, problems)
    problems.raise_errors()
    runtime = _runtime(document, problems)
    try:
        params = Params.model_validate({**document.content, "runtime": runtime})
        if ENGLISH not in params.lanes:
            problems.error(document.at("lanes"), f"the `{ENGLISH}` lane is missing", "add it")
    except ValidationError as error:
        _describe(error.errors(), document, problems)
    problems.raise_errors()
    return params


def _runtime(document: Document, problems: Problems) -> Settings:
    with problems.catching(document.at("runtime"), "`runtime`"):
        content = values.mapping(document.content.get("runtime") or {})
        lines = {key.removeprefix("runtime."): line for key, line in document.lines.items()}
        lines |= {key: document.at(f"runtime.{key}").line for key in content}
        return Settings().strictly_overlaid(Document(document.file, content, lines), problems)
    return Settings()


def _describe(errors: Sequence[ErrorDetails], document: Document, problems: Problems) -> None:
    missing = [str(error["loc"][-1]) for error in errors if error["type"] == "missing"]
    for error in errors:
        path = ".".join(str(part) for part in error["loc"] if part != "[key]")
        section, _, key = path.rpartition(".")
        if error["type"] == "missing":
            problems.error(document.at(section), f"`{path}` is missing", f"add it, or {_UPGRADE}")
        elif error["type"] == "extra_forbidden":
            remedy = suggest(key, missing, f"remove it, or {_UPGRADE}")
            problems.error(document.at(path), f"unknown parameter `{path}`", remedy)
        else:
            remedy = error.get("ctx", {}).get(
                "remedy", "write indented `key: value` lines under it"
            )
            problems.error(document.at(path), f"`{path}`: {error['msg']}", remedy)
