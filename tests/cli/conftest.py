import pytest

from fnnfast.cli.columns import read_recording


@pytest.fixture
def read(tmp_path):
    def write_and_read(content, *columns, name="data.csv", **options):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_recording(path, columns, **options)

    return write_and_read
