import pytest

from gugo_engine.corpus import read_corpus


@pytest.fixture
def read(tmp_path):
    """Read a file of this name and content."""

    def run(name, content, **options):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_corpus(path, **options)

    return run
