"""Changing a file that belongs to another program, and putting it back as it was."""

import hashlib
import json
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from ways_runtime.files import is_inside
from ways_runtime.hosts.host import Site
from ways_runtime.problems import WaysError

_INSIDE_A_TOOLS_FOLDER = ("hooks", "commands", "skills", "ways")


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
    """In place, so that the file keeps its owner, its mode, and any link or mount that shows it."""
    if text == read_exactly(path):
        return
    content, target = text.encode(errors="backslashreplace"), Path(os.path.realpath(path))
    if not target.exists():
        _create(target, Path.touch)
    with target.open("r+b", buffering=0) as file:
        # Spaces make the room first, so that a full disk leaves the old text whole and valid.
        size = file.seek(0, os.SEEK_END)
        while size < len(content):
            size += file.write(b" " * (len(content) - size))
        os.pwrite(file.fileno(), content.ljust(size), 0)
        file.truncate(len(content))


def _create(path: Path, make: Callable[[Path], None]) -> None:
    """What root makes in another user's folder is that user's."""
    if not path.parent.exists():
        _create(path.parent, Path.mkdir)
    make(path)
    if os.geteuid() == 0:
        parent = path.parent.stat()
        os.chown(path, parent.st_uid, parent.st_gid)


def delete(path: Path) -> None:
    """With its folder, if that leaves it empty. A tool's own folder may then go too."""
    Path(os.path.realpath(path)).unlink(missing_ok=True)
    with suppress(OSError):
        for folder in path.parents[:3]:
            folder.rmdir()
            if folder.name not in _INSIDE_A_TOOLS_FOLDER:
                break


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
