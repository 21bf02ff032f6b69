"""Opening a user's file: gzipped or not, UTF-8, and no larger than the limit."""

import gzip
import io
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from popmc import limits
from popmc.errors import InputError

_GZIP = b"\x1f\x8b"
_CHUNK_SIZE = 1 << 22


@contextmanager
def open_bytes(path: Path) -> Iterator[IO[bytes]]:
    """Yield the decompressed file. Read and decode errors in the block become `InputError`."""
    try:
        if path.exists() and not path.is_file():
            kind = "a directory" if path.is_dir() else "a pipe or a device"
            raise InputError(f"{path}: this is {kind}. Name a saved file.")
        with open(path, "rb") as raw:
            if raw.peek(2)[:2] != _GZIP:
                limits.FILE_BYTES.check_count(path.stat().st_size, str(path))
                yield raw
                return
            with gzip.open(raw) as unzipped:
                while unzipped.read(_CHUNK_SIZE):
                    limits.FILE_BYTES.check_count(unzipped.tell(), str(path))
                unzipped.seek(0)
                yield unzipped  # type: ignore[misc]
    except UnicodeDecodeError:
        raise InputError(
            f"{path}: this is not UTF-8 text. Save it as UTF-8 (in Excel, 'CSV UTF-8' or .xlsx)."
        ) from None
    except (EOFError, zlib.error, gzip.BadGzipFile):
        raise InputError(f"{path}: the gzip file is damaged or truncated. Copy it again.") from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}. Check the path.") from None


@contextmanager
def open_text(path: Path) -> Iterator[IO[str]]:
    """Yield the file as text, without a byte-order mark and with universal newlines."""
    with open_bytes(path) as stream:
        yield io.TextIOWrapper(stream, encoding="utf-8-sig")


def quote_value(text: object, max_length: int = 40) -> str:
    """Return a user's name or value, truncated and escaped for a one-line message."""
    text = str(text)
    return repr(text if len(text) <= max_length else text[: max_length - 1] + "…")


def format_count(counts: int | Sequence[int], noun: str, plural: str = "") -> str:
    """Return a count, or the range of several, with its noun: 1 site, 58 to 60 sites."""
    low, high = (min(counts), max(counts)) if isinstance(counts, Sequence) else (counts, counts)
    number = f"{high:,}" if low == high else f"{low:,} to {high:,}"
    return f"{number} {noun if high == 1 else plural or noun + 's'}"


def format_list(items: Sequence[object], max_items: int = 4) -> str:
    """Join the first `max_items` items, and say how many more there are."""
    text = ", ".join(map(str, items[:max_items]))
    return text if len(items) <= max_items else f"{text} and {len(items) - max_items:,} more"
