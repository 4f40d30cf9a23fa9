import pytest

from support.repository import Repository


@pytest.fixture
def repository(built_bundle, tmp_path):
    return Repository.copy(tmp_path / "repository", ["en", "multi"])


@pytest.fixture
def english(built_bundle, tmp_path):
    return Repository.copy(tmp_path / "repository", ["en"])


@pytest.fixture
def small(english):
    """Two ways, on the English lane alone."""
    english.write_small_library()
    return english
