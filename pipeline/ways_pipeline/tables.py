"""The files that stages pass to each other."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import msgspec
import pyarrow as pa
import pyarrow.parquet as pq

from ways_pipeline import paths
from ways_runtime.bundle.bundle import way_from, way_record
from ways_runtime.library.labels import Probe, Turn
from ways_runtime.library.way import Root, Way

CORE_ROOT = Root("core", paths.WAYS)


def write_table(path: Path, rows: Iterable[Mapping[str, Any]]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(pa.Table.from_pylist(list(rows)), path)


def read_table(path: Path) -> list[dict[str, Any]]:
    rows: list[dict[str, Any]] = pq.ParquetFile(path).read().to_pylist()
    return rows


def write_ways(ways: Sequence[Way]) -> None:
    """As JSON, since a column has one type and a record's values have several."""
    write_table(paths.WAYS_TABLE, ({"id": w.id, "way": json.dumps(way_record(w))} for w in ways))


def read_ways() -> list[Way]:
    return [way_from(json.loads(row["way"]), CORE_ROOT) for row in read_table(paths.WAYS_TABLE)]


def write_probes(probes: Sequence[Probe]) -> None:
    write_table(paths.PROBES_TABLE, map(asdict, probes))


def read_probes() -> list[Probe]:
    return [Probe(**row) for row in read_table(paths.PROBES_TABLE)]


def write_turns(turns: Sequence[Turn]) -> None:
    rows = ({"turn": msgspec.json.encode(turn, enc_hook=str)} for turn in turns)
    write_table(paths.TURNS_TABLE, rows)


def read_turns() -> list[Turn]:
    decoder = msgspec.json.Decoder(Turn, dec_hook=lambda kind, text: kind(text))
    return [decoder.decode(row["turn"]) for row in read_table(paths.TURNS_TABLE)]
