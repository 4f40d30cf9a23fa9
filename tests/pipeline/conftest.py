import shutil

import pytest

from support.repository import Repository


@pytest.fixture
def repository(built_bundle, tmp_path):
    yield Repository.copy(tmp_path / "repository")
    shutil.rmtree(tmp_path / "repository")  # Over a gigabyte, which pytest would keep.


@pytest.fixture
def small(repository):
    """Two ways, on the English lane alone."""
    repository.write_small_library()
    with repository.params() as params:
        del params["lanes"]["multi"]
    return repository
