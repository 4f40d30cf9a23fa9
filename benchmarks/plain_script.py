"""The single-vector match as one would write it with sentence-transformers: the cold baseline."""

import json
import sys
from pathlib import Path

import numpy as np
from sentence_transformers import SentenceTransformer

bundle, prompt = Path(sys.argv[1]), sys.argv[2]
manifest = json.loads((bundle / "embed-manifest.json").read_text())
corpus = [json.loads(line) for line in (bundle / "ways-corpus-en.jsonl").read_text().splitlines()]
# Without the flag it would ask the hub for updates, and the network would be timed too.
model = SentenceTransformer(manifest["lanes"]["en"]["model"], device="cpu", local_files_only=True)
cosines = np.array([row["embedding"] for row in corpus]) @ model.encode(prompt)
curve = manifest["calibration"]["en"]
print([row["id"] for row, s in zip(corpus, cosines, strict=True) if curve["a"] * s >= -curve["b"]])
