"""Changing a file that belongs to another program, and putting it back as it was."""

import hashlib
import json
import os
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

from ways_runtime.files import is_inside
from ways_runtime.hosts.host import Site
from ways_runtime.problems import WaysError


def in_project(project: Path, name: str) -> Path:
    path = project / name
    if not is_inside(path, project):
        raise WaysError(f"{path} links outside the project; replace the link with a file")
    return path


def read_exactly(path: Path) -> str | None:
    """With its BOM and line ends. None if there is no such file."""
    try:
        return path.read_bytes().decode()
    except FileNotFoundError:
        return None
    except UnicodeDecodeError:
        raise WaysError(f"{path} is not UTF-8; save it as UTF-8 and try again") from None
    except OSError as error:
        raise WaysError(f"{path} cannot be read ({error.strerror}); check it") from None


def write_exactly(path: Path, text: str) -> None:
    """Through any link, since people keep these files among their dotfiles."""
    if text == read_exactly(path):
        return
    target = Path(os.path.realpath(path))
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.parent) as aside:
        fresh = Path(aside, target.name)
        fresh.write_bytes(text.encode(errors="backslashreplace"))
        if target.exists():
            shutil.copymode(target, fresh)
        fresh.replace(target)


def delete(path: Path) -> None:
    """With the folder, if that leaves it empty."""
    Path(os.path.realpath(path)).unlink(missing_ok=True)
    with suppress(OSError):
        path.parent.rmdir()


def note_original(site: Site, path: Path, left: str) -> None:
    """`left` is what removing our hooks will leave.

    That differs from the original only if the file was missing, or had an empty place for hooks.
    """
    original, note = read_exactly(path), _note(site, path)
    note.unlink(missing_ok=True)
    if original != left:
        note.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        note.write_text(json.dumps({"left": left, "original": original}))


def restore(site: Site, path: Path, left: str) -> None:
    """To the original, unless someone has changed the file since."""
    note = _note(site, path)
    noted = {}
    with suppress(OSError, ValueError):
        noted = json.loads(note.read_text())
    text = noted["original"] if noted.get("left") == left else left
    if text is None:
        delete(path)
    else:
        write_exactly(path, text)
    note.unlink(missing_ok=True)


def _note(site: Site, path: Path) -> Path:
    return site.places.data / "originals" / hashlib.sha256(os.fsencode(path)).hexdigest()[:16]
