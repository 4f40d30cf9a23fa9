"""The bundle against the models that it was exported from."""

import json

import numpy as np
import pytest
from tokenizers import Tokenizer

from support.files import read_rows
from support.programs import REPOSITORY
from ways_runtime.bundle.bundle import Bundle
from ways_runtime.embedding.tokens import load_tokenizer

TEXTS = ["ok", "Why does the nightly build hang?", "ログを確認して 🎉", "word " * 600]


@pytest.mark.parametrize(("lane", "tolerance"), [("en", 1e-5), ("multi", 1e-3)])
def test_vectors_equal_sentence_transformers_own(built_bundle, lane, tolerance):
    from sentence_transformers import SentenceTransformer

    exported = Bundle(built_bundle).lanes[lane]
    model = SentenceTransformer(exported.model.model, device="cpu")
    corpus = read_rows(built_bundle / f"ways-corpus-{lane}.jsonl")
    aliases = [f"{row['description']} {row['vocabulary']}" for row in corpus]
    expected = model.encode([*aliases, *TEXTS], normalize_embeddings=True)
    ours = [*(row["embedding"] for row in corpus), *exported.encode(TEXTS)]
    np.testing.assert_allclose(ours, expected, atol=tolerance)


@pytest.mark.parametrize("lane", ["en", "multi"])
def test_a_vector_does_not_depend_on_its_batch(built_bundle, lane):
    encoder = Bundle(built_bundle).lanes[lane]
    alone = np.concatenate([encoder.encode([text]) for text in TEXTS])
    np.testing.assert_allclose(encoder.encode(TEXTS), alone, atol=1e-5)


def test_the_slim_tokenizer_gives_the_librarys_ids(built_bundle):
    path = built_bundle / "multi/tokenizer.json"
    turns = [
        row for file in (REPOSITORY / "data/probes").glob("*.jsonl") for row in read_rows(file)
    ]
    odd = ["", " ", "a<mask> b </s>c", "\U000e0041\U000e0042x▁y", "ﬁ ½ ＡＢ\u200b\0", "語" * 3000]
    texts = [*TEXTS, *odd, *(turn.get("prompt", "") for turn in turns)]
    theirs, ours = Tokenizer.from_file(str(path)), load_tokenizer(path)
    assert [text for text in texts if ours(text) != theirs.encode(text).ids] == []


def test_the_bundle_has_the_documented_form(built_bundle):
    manifest = json.loads((built_bundle / "embed-manifest.json").read_text())
    english, multi = (read_rows(built_bundle / f"ways-corpus-{n}.jsonl") for n in ("en", "multi"))
    assert manifest["format_version"] == 3
    assert manifest["calibration"]["multi"].keys() >= {"a", "b", "auc", "n"}
    assert list(english[0]) == ["id", "description", "vocabulary", "embedding"]
    assert len(english) == manifest["counts"]["embeddable"]
    assert len(english[0]["embedding"]) == manifest["lanes"]["en"]["width"]
    assert {row["lang"] for row in multi} == {"en", "de", "es", "fr", "ja", "zh"}

    Bundle(built_bundle).verify()
    here = bytes(built_bundle.parents[1])
    assert not any(here in (built_bundle / name).read_bytes() for name in manifest["files"])
