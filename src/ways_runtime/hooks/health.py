"""Why the hook is doing less than it could."""

from collections.abc import Iterator
from importlib.util import find_spec

from ways_runtime.bundle.manifest import TUNED
from ways_runtime.delivery.relevance import configured_judge
from ways_runtime.scan.vectors import NO_LANE_FOR_LANGUAGE
from ways_runtime.scan.workspace import Workspace


def degradations(workspace: Workspace) -> Iterator[str]:
    """Each as its cause, a semicolon, and its remedy."""
    if workspace.bundle_error:
        yield workspace.bundle_error
    vectors = workspace.scanner.vectors
    if vectors:
        manifest = vectors.bundle.manifest
        if vectors.lacks_language:
            yield NO_LANE_FOR_LANGUAGE
        for lane in vectors.lanes:
            if lane != TUNED and lane not in manifest.calibration:
                reason = manifest.uncalibrated.get(lane, "no reason is given").partition("; ")[0]
                yield f"lane {lane} is uncalibrated ({reason}); mend its probes and rebuild"
    for key, doubt in workspace.settings.doubts.items():
        if key != "gate.mode" or any(workspace.places.keys.glob("*")):
            yield doubt
    yield from map(str, workspace.errors)
    judge = configured_judge(workspace)
    if judge and not find_spec(judge.package):
        yield (
            f"the judge has a key file, but `{judge.package}` is not installed; "
            "install ways-runtime with `[judge]`"
        )
