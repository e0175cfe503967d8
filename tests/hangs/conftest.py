import pytest

from tests.hangs.ranks import Ranks


@pytest.fixture
def ranks(tmp_path):
    made = []
    yield lambda *arguments: (made.append(Ranks(tmp_path, *arguments)), made[-1])[1]
    for job in made:
        job.end()
