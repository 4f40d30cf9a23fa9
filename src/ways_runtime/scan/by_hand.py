"""Opening a workspace for a person or a script, who unlike a hook want to be stopped by faults."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ways_runtime.bundle.manifest import MANIFEST, MULTILINGUAL
from ways_runtime.places import Places
from ways_runtime.problems import WaysError
from ways_runtime.project import current_project, project_at
from ways_runtime.scan import repository
from ways_runtime.scan.workspace import Workspace, open_workspace


def open_by_hand(
    bundle: Path | None = None,
    ways: Path | None = None,
    project: Path | None = None,
    overrides: Mapping[str, Any] | None = None,
    *,
    as_on_disk: bool = False,
) -> Workspace:
    """Only when no bundle was named or found does the result have a `bundle_error`.

    With `as_on_disk`, in a library's repository its ways stand in for those of the bundle.
    """
    for folder, content in ((ways, "ways"), (project, "project")):
        if folder and not folder.is_dir():
            raise WaysError(f"{folder} is not a folder; name the folder that holds the {content}")
    named = os.environ.get("WAYS_BUNDLE")
    if bundle is None and named:
        bundle = Path(named).expanduser()
    library = None
    if as_on_disk and bundle is None and repository.is_here():
        library = repository.WAYS
    if bundle is None and (repository.BUNDLE / MANIFEST).exists():
        bundle = repository.BUNDLE
    places = Places.of(os.environ)
    found = project_at(project, places) if project else current_project(os.environ)
    workspace = open_workspace(places, found, bundle, ways, overrides, library)
    workspace.setting_problems.raise_errors()
    if workspace.bundle_error and (bundle or workspace.bundle):
        raise WaysError(workspace.bundle_error)
    if workspace.bundle:
        workspace.bundle.verify(skip_folders=() if workspace.settings.localized else [MULTILINGUAL])
    return workspace
