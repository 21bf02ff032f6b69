"""Finding a table's header among its title rows, and telling it from a first row of data."""

from collections import Counter

from popmc.io.cells import COUNT_NAMES, MISSING, is_id_name, is_number, normalise_column_name
from popmc.io.spreadsheets import Row

_KNOWN_COLUMN_NAMES = COUNT_NAMES | {"allele", "alleles", "haplotype", "haplotypes", "locus", "id"}
_BOOLEAN_WORDS = frozenset({"yes", "no", "true", "false"})
MAX_TITLE_ROWS = 30


def find_header_row(rows: list[Row]) -> int:
    """Return the index of the fullest row above the first numbers. Known names break ties."""
    top = [cells for _, cells in rows[: MAX_TITLE_ROWS + 1]]
    filled = Counter(_count_filled(cells) for _, cells in rows[:1000])
    modal_width = max(filled, key=lambda width: (filled[width], width))
    wide = [i for i, cells in enumerate(top) if _count_filled(cells) > modal_width / 2] or [0]

    def is_data(i: int) -> bool:
        return any(map(is_number, top[i])) and not _has_known_name(top[i])

    def score_header_row(i: int) -> tuple[int, bool, bool, int]:
        is_phrase = modal_width == 1 and " " in "".join(top[i])
        return min(_count_filled(top[i]), modal_width), _has_known_name(top[i]), not is_phrase, -i

    numbers = next(filter(is_data, wide), len(top))
    named = [
        i for i in wide if _has_known_name(top[i]) and _count_filled(top[i]) >= modal_width - 1
    ]
    return max(named or [i for i in wide if i < numbers], key=score_header_row, default=wide[0])


def is_header(first: list[str], below: list[list[str]]) -> bool:
    """Return whether the first row differs in type from those below it."""
    if _has_known_name(first) or first[0] == "#" or (first[0] and is_id_name(first[0])):
        return True
    is_binary = all(set(cells[1:]) <= {"0", "1"} for cells in below)
    if is_binary and below and len({*first[1:]} - {"0", "1", ""}) == len(first) - 1 > 1:
        return True  # Positions or years, above columns of 0 and 1.
    if all(is_number(cell) or cell.lower() in MISSING for cell in first):
        return False
    others = [cells for cells in below if cells != first]
    words = [j for j, cell in enumerate(first) if cell and not _is_value(cell)]
    if any(_is_value(cells[j]) for cells in others for j in words if j < len(cells)):
        return True
    recurs = any(cells[j] == first[j] for cells in below for j in words if j < len(cells))
    return not (recurs or any(map(_is_value, first)))


def _count_filled(cells: list[str]) -> int:
    return len(cells) - cells.count("")


def _is_value(cell: str) -> bool:
    return is_number(cell) or cell.lower() in _BOOLEAN_WORDS


def _has_known_name(cells: list[str]) -> bool:
    """Return whether a cell is a known column name. A lone N is more often a base or a no."""
    names = {normalise_column_name(cell) for cell in cells[:100] + cells[-1:]} - {"n", "total"}
    return bool(names & _KNOWN_COLUMN_NAMES)
