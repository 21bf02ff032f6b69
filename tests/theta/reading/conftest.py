import pytest


@pytest.fixture
def write_file(tmp_path):
    """Return a function that saves text or bytes. In text, " / " stands for a line break."""

    def write_content(content, name="data"):
        if isinstance(content, str):
            content = content.replace(" / ", "\n").encode()
        (tmp_path / name).write_bytes(content)
        return tmp_path / name

    return write_content
