"""What loads without error, yet makes a way useless or a nuisance."""

import json
import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from ways_runtime.files import is_inside, read_text
from ways_runtime.library.examples import same_words
from ways_runtime.library.globs import matches_every_file
from ways_runtime.library.labels import Turn, read_golden
from ways_runtime.library.library import Library
from ways_runtime.library.pattern import GLOB_REMEDY, Pattern
from ways_runtime.library.tree import Tree, read_tree
from ways_runtime.library.way import CHECK, MACRO, POSTCHECK, Root, Way
from ways_runtime.limits import CONTEXT_UTF16_UNITS, FILE_BYTES, REGEX_SECONDS
from ways_runtime.problems import Location, Problems, suggest
from ways_runtime.registry import OWN_FORMAT
from ways_runtime.settings import CORE_ID
from ways_runtime.text.chunk import body_chunks
from ways_runtime.text.excerpt import TextSizes
from ways_runtime.text.safe import utf16_units
from ways_runtime.text.secrets import mask_secrets

_WORDS_NAMED = 5


class _Slip(NamedTuple):
    """Valid as a regex, but surely not what its author meant."""

    sign: str
    cause: str
    remedy: str


_SLIPS = (
    _Slip(
        r"^\[.+, .+\]$|^\[\".+\"\]$", "this list is read as one character class", "join it with `|`"
    ),
    _Slip(r"^[“‘].*[”’]$", "the curly quotes are part of the regex", "remove them"),
    _Slip(r"^`.*`$", "the backticks are part of the regex", "remove them"),
    _Slip(r"^/.+/[gimsux]+$", "the slashes and flags are part of the regex", "remove them"),
    _Slip("[\u00a0\u202f]", "this holds a no-break space, which no prompt has", "type a plain one"),
    _Slip(
        r"/\*+\.[\w{]|\*\*/|/\*\*",
        "this looks like a glob, but is read as a regex",
        GLOB_REMEDY,
    ),
    _Slip(r" # \w", "the comment is part of the regex", "put it on a line of its own"),
    _Slip(r"^(?!\(\?x).*\n", "the line break is part of the regex", "join the lines with `|`"),
)


def lint_root(
    root: Root, presets: Collection[str], sizes: TextSizes, elsewhere: Collection[str] = ()
) -> tuple[Library, list[Turn], Problems]:
    """A root's ways, its golden turns, and every problem with either.

    `elsewhere` are the ids of other roots' ways, which this one may hold examples for.
    """
    tree = read_tree(root)
    library = Library.of([tree], presets)
    problems = Problems(library.problems)
    for way in tree.ways:
        if way.format != OWN_FORMAT:
            _check_length(way, problems)
            continue
        _check_triggers(way, problems)
        _check_pauses(way, problems)
        _check_units(way, problems)
        _check_regexes(way, problems)
        _check_body(way, sizes, problems)
        _check_scripts(way, problems)
    golden = read_golden(tree, problems)
    _check_examples(tree, golden, elsewhere, problems)
    _check_for_secrets(tree, problems)
    problems.sort(key=lambda problem: problem.at)
    return library, golden, problems


def _check_examples(
    tree: Tree, golden: Sequence[Turn], elsewhere: Collection[str], problems: Problems
) -> None:
    for way, examples in tree.lessons.items():
        if examples and way not in elsewhere:
            remedy = suggest(way, elsewhere, "put the file beside its way")
            problems.warn("orphan sidecar", examples[0].at, f"no way has the id `{way}`", remedy)
    for taught in tree.ways:
        if taught.examples and not taught.embeddable:
            cause = "a way that is not matched by meaning learns nothing from examples"
            remedy = "give it a `description` and a `vocabulary`"
            problems.warn("unused examples", taught.examples[0].at, cause, remedy)
    tests = {same_words(turn.prompt): turn.at for turn in golden}
    for example in chain(*(way.examples for way in tree.ways), *tree.lessons.values()):
        if same_words(example.prompt) in tests:
            cause = f"this is also the golden prompt at {tests[same_words(example.prompt)]}"
            problems.error(example.at, cause, "reword or remove one of the two")


def _check_for_secrets(tree: Tree, problems: Problems) -> None:
    sidecars = [Path(path) for path in tree.stamps if path.lower().endswith((".jsonl", CHECK))]
    scripts = [way.source.parent / name for way in tree.ways for name in way.scripts]
    for path in dict.fromkeys([*sidecars, *tree.golden_files, *scripts]):
        if tree.root.confined_to and not is_inside(path, tree.root.confined_to):
            continue
        for number, line in enumerate(
            (read_text(path, Problems(), FILE_BYTES) or "").split("\n"), 1
        ):
            if any(mask_secrets(text) != text for text in _texts_in(line)):
                cause, remedy = "this line seems to hold a secret", "revoke it, and take it out"
                problems.warn("secret", Location(path, number), cause, remedy)


def _texts_in(line: str) -> list[str]:
    """A JSON row's values, without their escapes, or else the line itself."""
    with suppress(ValueError, AttributeError, RecursionError):
        return [str(value) for value in json.loads(line).values()]
    return [line]


def _check_triggers(way: Way, problems: Problems) -> None:
    if way.id == CORE_ID:
        return
    if bool(way.description) != bool(way.vocabulary):
        has, lacks = ("description", "vocabulary")[:: 1 if way.description else -1]
        cause = f"a `{has}` with no `{lacks}` is never embedded"
        problems.warn("half an alias", way.at(has), cause, f"add a `{lacks}`")
    has_postcheck = way.script(POSTCHECK) is not None
    if not (way.embeddable or way.triggers.regexes or way.state or way.check or has_postcheck):
        remedy = "add `description` and `vocabulary`, a `pattern`, `commands`, `files` or `trigger`"
        problems.warn("no trigger", way.at(), "nothing can fire this way", remedy)


def _check_pauses(way: Way, problems: Problems) -> None:
    for key, triggers in (
        ("action", way.triggers),
        ("check.action", way.check and way.check.triggers),
    ):
        if triggers and triggers.pauses and not triggers.regexes.keys() - {"pattern"}:
            remedy = "add `commands`, `files`, `globs`, `content` or `tools`"
            problems.warn("bad value", way.at(key), "nothing can pause a call here", remedy)


def _check_units(way: Way, problems: Problems) -> None:
    if isinstance(way.refire, float) and way.refire > 1:
        cause = f"this is {way.refire:g} whole context windows"
        problems.warn("bad value", way.at("refire"), cause, "write a fraction, such as 0.15")
    if way.state and 0 < (way.state.percent or 0) < 1:
        cause = f"this is {way.state.percent}% of the context"
        problems.warn("bad value", way.at("threshold"), cause, "write a percentage, such as 75")


def _check_regexes(way: Way, problems: Problems) -> None:
    of_check = way.check.triggers.regexes if way.check else {}
    regexes = way.triggers.regexes | {f"check.{key}": pattern for key, pattern in of_check.items()}
    for key, pattern in regexes.items():
        if key.endswith("globs"):
            if matches_every_file(pattern):
                cause, remedy = "this matches every file", "narrow it, or use a `description`"
                problems.warn("broad pattern", way.at(key), cause, remedy)
            continue
        slip = next((slip for slip in _SLIPS if re.search(slip.sign, pattern.source)), None)
        if slip:
            problems.warn("doubtful regex", way.at(key), slip.cause, slip.remedy)
        elif _is_slow(pattern):
            cause = f"`{pattern.source}` can take over {REGEX_SECONDS * 1000:g} ms, and then misses"
            remedy = "remove nested repeats such as `(a+)+`"
            problems.warn("slow regex", way.at(key), cause, remedy)
        elif pattern.search("") is not None:
            cause, remedy = "it matches even an empty text", "remove any stray `|`, `?` or `*`"
            problems.warn("broad pattern", way.at(key), cause, remedy)
        elif pattern is way.triggers.pattern and (words := _ordinary_hits(way, pattern)):
            cause = f"the pattern hits ordinary words: {', '.join(words[:_WORDS_NAMED])}"
            remedy = r"narrow it with `\b` or a second word, or list them in `pattern_keep`"
            problems.warn("broad pattern", way.at(key), cause, remedy)


def _is_slow(pattern: Pattern) -> bool:
    """Backtracking shows on a long run of what the pattern wants, spoiled at the very end."""
    runs = dict.fromkeys(["a", "0", " ", "a ", "a/", *pattern.needles[:3]])
    try:
        for run in runs:
            pattern.search(f"{' '.join(pattern.needles[:3])} {run * (400 // len(run))}\0!")
            pattern.search(f"{run * (400 // len(run))}\0!")
    except TimeoutError:
        return True
    return False


def _ordinary_hits(way: Way, pattern: Pattern) -> list[str]:
    if pattern.needles and not any(needle in _ORDINARY_TEXT for needle in pattern.needles):
        return []
    return [
        word
        for word in ORDINARY_WORDS
        if (match := pattern.compiled.search(f" {word} "))
        and not {word, match[0].strip().lower()} & set(way.pattern_keep)
    ]


def _check_length(way: Way, problems: Problems) -> None:
    units = utf16_units(way.shown_text)
    if units > CONTEXT_UTF16_UNITS:
        cause = f"the body's {units:,} characters will be cut to {CONTEXT_UTF16_UNITS:,}"
        problems.warn("long body", way.at(), cause, "split it into several")
    if not (way.body or way.macro or way.skill):
        problems.warn("empty body", way.at(), "there is nothing to show", "write the guidance")


def _check_body(way: Way, sizes: TextSizes, problems: Problems) -> None:
    _check_length(way, problems)
    if way.body and way.embeddable and not body_chunks(way.body, sizes.min_chunk_chars, 1):
        cause = "the body has no sentence outside code, so late interaction cannot confirm it"
        problems.warn("empty body", way.at(), cause, "open with a sentence on when it applies")


def _check_scripts(way: Way, problems: Problems) -> None:
    macro = way.script(MACRO)
    if way.macro and not macro:
        remedy = "add it, or remove `macro`"
        problems.warn("missing macro", way.at("macro"), f"no {MACRO} beside the way", remedy)
    if macro and not way.macro and way.id != CORE_ID:
        remedy = "add `macro: prepend` or `macro: append` to the way"
        problems.warn("unused macro", Location(macro), "this script never runs", remedy)
    for script in (macro, way.script(POSTCHECK)):
        if script and _has_carriage_returns(script):
            cause = "bash cannot run a script with Windows line ends"
            problems.warn("script line ends", Location(script), cause, "save it with LF")


def _has_carriage_returns(script: Path) -> bool:
    with script.open("rb") as file:
        return file.readline().endswith(b"\r\n")


# Words that turn up in prompts on any subject. A pattern that hits one alone fires far too often.
# Some are here because they hide a technical word: `stage` holds `tag`, and `latest` holds `test`.
_WORDS = """
    about access account action add address again always answer anyway app apply approach area ask
    author back bad base begin better big block book branch break bring build button call capital
    care case catch change chart check choose class clean clear close code come commit committee
    company compare contest context copy cost create current data date day decide decision default
    design detail different digit do docs document done down draft drop early easy edit end error
    event example explain fail fast feature field file find first fix flag flow folder form format
    free function get give go good graph great group happen head help history hour idea image
    import important improve index information input instead issue item job keep key kind know
    knowledge language large last latest layer learn leave let level library like line link list
    load local lock log logic long look main make manage mean meet memory merge message method
    mind minute model module move name need new next note number object open option order output
    package page paragraph part pass patch path people picture place plan please point port
    possible practice prefer print problem process product profile program project provide pull
    push put question quick rapid read ready reason record release remember remove report request
    result return review right role rule run save say search second secret section see send
    service session set setting share ship short show side simple size skill slow small sort space
    stage stand start state step still stop store story string style support sure system table tag
    take talk task team tell test text thanks thing think throw time today token tool track trend
    trust try turn type understand update use user value version view want way week window word
    work write wrong year yes
"""


ORDINARY_WORDS = tuple(_WORDS.split())


_ORDINARY_TEXT = "\n".join(f" {word} " for word in ORDINARY_WORDS)
