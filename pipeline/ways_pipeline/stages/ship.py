"""Publish the candidate, with the numbers that were fitted. The last bundle stands until then."""

import shutil
from pathlib import Path

from ways_pipeline import paths
from ways_pipeline.encoders import link_or_copy
from ways_pipeline.params import Params
from ways_pipeline.thin import pack_thin
from ways_runtime.bundle.manifest import Manifest
from ways_runtime.bundle.numbers import RULE, SECTION_RULE


def run(_params: Params) -> None:
    fresh, previous = paths.INTERIM / "shipping", paths.INTERIM / "previous"
    for leftover in (fresh, previous):
        shutil.rmtree(leftover, ignore_errors=True)
    shutil.copytree(paths.CANDIDATE, fresh, copy_function=link_or_copy)
    for numbers in filter(Path.exists, (paths.RULE / RULE, paths.SECTIONS / SECTION_RULE)):
        shutil.copyfile(numbers, fresh / numbers.name)
    Manifest.read(fresh).write(fresh)

    if paths.BUNDLE.exists():
        paths.BUNDLE.rename(previous)
    fresh.rename(paths.BUNDLE)
    shutil.rmtree(previous, ignore_errors=True)
    packing = paths.INTERIM / paths.THIN_BUNDLE.name
    pack_thin(paths.BUNDLE, packing)
    packing.replace(paths.THIN_BUNDLE)
    shipped = f"{paths.BUNDLE}, and thin to {paths.THIN_BUNDLE}"
    print(f"Shipped bundle {Manifest.read(paths.BUNDLE).id} to {shipped}")
