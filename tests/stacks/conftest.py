import pytest

from stacks.neighbour import Neighbour
from stacks.stack import Stack


@pytest.fixture
def stack(aws, env, tmp_path, request):
    """Makes a stack that is not applied yet. The test fails if it harms a neighbour."""
    neighbour = Neighbour(aws)

    def make(name, *parts, **options):
        made = Stack(aws, env, tmp_path, name, parts, **options)
        request.addfinalizer(made.close)
        return made

    yield make
    assert neighbour.is_untouched()
