"""Writing the files that users write."""

import json
import os
import shutil
from contextlib import suppress

from ways_runtime.bundle.manifest import MANIFEST
from ways_runtime.embedding.encoder import WEIGHTS

BAKING = """description: baking sourdough bread at home
vocabulary: sourdough bread dough starter flour oven loaf knead proof crust"""
BAKING_BODY = "Feed the sourdough starter the night before. Bake the loaf in a very hot oven."
ABOUT_BAKING = "how long should my sourdough loaf proof before baking"

SAVED_AS = {
    "BOM": lambda text: "\ufeff" + text,
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "BOM and CRLF": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "blank lines above": lambda text: "\n \n" + text,
    "blank lines below": lambda text: text + "\n\n \n",
    "no final line end": str.rstrip,
}


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())
    return path


def write_rows(path, *rows):
    return write(path, "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows))


def read_rows(path):
    lines = path.read_text(encoding="utf-8").splitlines()
    return [json.loads(line) for line in lines if line.startswith("{")]


def write_way(root, way, frontmatter, body=None, file=None):
    """The default body names the way, so that a test can see what was injected."""
    name = file or f"{way.rpartition('/')[2]}.md"
    text = f"[[{way}]]" if body is None and way else body or ""
    return write(root / way / name, f"---\n{frontmatter}\n---\n{text}\n")


def edit_manifest(bundle, change):
    manifest = json.loads((bundle / MANIFEST).read_text())
    change(manifest)
    (bundle / MANIFEST).write_text(json.dumps(manifest))


def write_skill(folder, frontmatter, body="Do it step by step."):
    return write(folder / "SKILL.md", f"---\n{frontmatter}\n---\n{body}\n")


def copy_bundle(source, target):
    """The encoders' weights are hard links, so a test must not write to those."""

    def link_or_copy(one, other):
        with suppress(OSError):
            if str(one).endswith(WEIGHTS):
                return os.link(one, other)
        return shutil.copy(one, other)

    return shutil.copytree(source, target, copy_function=link_or_copy)
