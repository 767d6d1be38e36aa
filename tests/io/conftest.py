import pytest

from fnnfast.io.reading import Options, read_file


@pytest.fixture
def read(tmp_path):
    def write_and_read(content, *columns, name="data.csv", several=False, **options):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_file(path, Options(columns, **options), several)

    return write_and_read
