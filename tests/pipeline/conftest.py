import pytest

from support.repository import Repository


@pytest.fixture
def repository(built_bundle, tmp_path):
    return Repository.copy(tmp_path / "repository")


@pytest.fixture
def small(repository):
    """Two ways, on the English lane alone."""
    repository.write_small_library()
    with repository.params() as params:
        del params["lanes"]["multi"]
    return repository
