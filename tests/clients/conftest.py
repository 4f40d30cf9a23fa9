import pytest

from support.clients.model import scripted_model
from support.clients.programs import CLIENTS, INSTALLED
from support.files import BAKING
from support.programs import ways


@pytest.fixture
def real_clients():
    if not INSTALLED.is_dir():
        pytest.skip("the real clients are not installed; `make clients` does that, with Node 20+")


@pytest.fixture
def model():
    with scripted_model() as model:
        yield model


@pytest.fixture
def library(user):
    user.configure()
    user.write_way("", "", "[[core]]", file="core.md")
    user.write_way("t/bread", BAKING, "[[bread]] Feed the sourdough starter, then bake the loaf.")
    user.write_way("t/touch", "commands: ^touch", "[[touch]]")
    user.write_way("t/touch", "commands: ^touch", "## check\n[[check]]", file="touch.check.md")
    user.write_way("t/notes", r"files: notes\.txt$", "[[notes]]")
    for word in ("alpha", "beta"):
        user.write_way(f"t/{word}", f"pattern: {word}\nscope: subagent", f"[[{word}]]")


@pytest.fixture
def start(real_clients, carried_bundle, library, user, model):
    """A client whose hooks `ways install` has just written."""

    def start(name, *options):
        client = CLIENTS[name](user, model)
        ways("install", carried_bundle, "--host", client.name, *options)
        return client

    return start


@pytest.fixture(params=CLIENTS)
def client(request, start):
    return start(request.param)
