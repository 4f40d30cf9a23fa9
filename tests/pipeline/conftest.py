import pytest

from support.repository import Repository


@pytest.fixture
def repository(built_bundle, tmp_path):
    return Repository.copy(tmp_path / "repository", ["en", "multi"])


@pytest.fixture
def small(built_bundle, tmp_path):
    """Two ways, on the English lane alone."""
    repository = Repository.copy(tmp_path / "repository", ["en"])
    repository.write_small_library()
    return repository
