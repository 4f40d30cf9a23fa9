"""A library's own repository, as `ways-pipeline init` lays it out, seen from its top folder."""

from pathlib import Path

from ways_runtime.files import Document, read_yaml
from ways_runtime.problems import Problems

WAYS = Path("data/ways")
TURNS = Path("data/probes")
BUNDLE = Path("data/bundle")
PARAMS = Path("params.yaml")
PROBES_NAME = "calibration_probes.jsonl"


def is_here() -> bool:
    return WAYS.is_dir() and PARAMS.is_file()


def section(name: str) -> Document:
    """One section of params.yaml. What is wrong with that file is for the pipeline to say."""
    content = read_yaml(PARAMS, Problems()).content.get(name)
    if not isinstance(content, dict):
        return Document(PARAMS)
    return Document(PARAMS, content)


def turn_files(top: Path = Path()) -> list[Path]:
    files = (top / TURNS).glob("[!.]*.[jJ][sS][oO][nN][lL]")
    return sorted(path for path in files if path.name.lower() != PROBES_NAME)
