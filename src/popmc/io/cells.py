"""Parsing one cell's text: a missing value, a number, a count, or a known column name."""

import re
import unicodedata

from popmc.io.text import quote_value

MISSING = frozenset(
    {"", "na", "n/a", "nan", "null", "none", "?", "-", "--", "–", "—", "."}
    | {"#n/a", "#nv", "#n/d", "#n/b", "#i/t", "#н/д"}  # as spreadsheets translate #N/A
)
"""Cells that stand for no value, in lower case."""

COUNT_NAMES = frozenset(
    {"count", "counts", "n", "freq", "frequency", "frequencies", "number", "num", "total"}
    | {"multiplicity", "copies", "cases", "observed"}
)
"""The usual names of a count column, after `normalise_column_name`."""

UNCOMPUTED_FORMULA = "#UNCOMPUTED!"
"""The text given to a workbook's formula that has no stored result."""

_ERROR_VALUE = re.compile(r"#[^\W\d_][\w/]*[!?]|#[¡¿].*|#{3,}|Err:\d{3}|#GETTING_DATA")
_COUNT_PHRASE = re.compile(
    r"((n|no|num|number)( of)? )?(people|persons|individuals|chromosomes|samples|copies)"
    r"|(n|no|num|number)( of)? (cases|obs|ids)"
    r"|(cell|observed|total|allele|haplotype) (counts?|freq|frequency)"
    r"|count of .*|sum of (count|n|freq|frequency)"  # as pivot tables name them
)
_ID_NAME = re.compile(
    r"(.* )?(id|ids|identifier)|(row|record|case|person|patient|subject|sample|individual|ind)"
    r"(id| no| number| name)?|name|index|chromosome|isolate|strain|unnamed \d+|"
)
_COMMENT_NAME = re.compile(r"notes?|comments?|remarks?")
_PROPORTION_NAME = re.compile(
    r"(allele |haplotype )?((n|count|freq|frequency) )?(percent(age)?s?|pct|proportions?)"
    r"( of .*| freq(uency)?)?|rel(ative)? freq(uency)?"
)
_TOTAL = re.compile(r"(grand |sub ?)?totals?|sum|overall|all")
_NUMBER = re.compile(r"[-+−]?(?!\.\.)[\d.,]*\d([eE][-+]?\d+)?")
_GROUPED = re.compile(r"[1-9]\d{0,2}([ '’]\d{3})+|[1-9]\d{0,2}(,\d{3}){2,}")
_AMBIGUOUS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_MAX_COUNT = 10**15


def normalise_column_name(name: str) -> str:
    """Return `name` for comparison: lower case, with single spaces for punctuation."""
    name = unicodedata.normalize("NFKC", name).casefold().replace("%", " percent ")
    return re.sub(r"[\W_]+", " ", re.sub(r"^#(?=$| of )", "no", name)).strip()


def is_count_name(name: str) -> bool:
    """Return whether a column's name says that it counts the individuals of each row."""
    return (
        normalise_column_name(name) in COUNT_NAMES
        or _COUNT_PHRASE.fullmatch(normalise_column_name(name)) is not None
    )


def is_number_sign(name: str) -> bool:
    """Return whether a column is headed `#`, `No.` or `Nr`."""
    return normalise_column_name(name) in ("no", "nr")


def is_id_name(name: str) -> bool:
    """Return whether a column's name, or its lack of one, says that it labels the rows."""
    return _ID_NAME.fullmatch(normalise_column_name(name)) is not None and not is_count_name(name)


def is_proportion_name(name: str) -> bool:
    """Return whether a column's name says that it holds percentages or proportions."""
    return _PROPORTION_NAME.fullmatch(normalise_column_name(name)) is not None


def is_comment_name(name: str) -> bool:
    """Return whether a column's name marks an annotation: notes, or proportions of the count."""
    return _COMMENT_NAME.fullmatch(normalise_column_name(name)) is not None or is_proportion_name(
        name
    )


def is_total(label: str) -> bool:
    """Return whether a row's label says that it is the sum of other rows."""
    return _TOTAL.fullmatch(normalise_column_name(label)) is not None


def is_error_value(text: str) -> bool:
    """Return whether a cell is a spreadsheet's error, such as #REF!. #N/A is a missing value."""
    return _ERROR_VALUE.fullmatch(text) is not None


def is_number(text: str) -> bool:
    """Return whether a cell is written as a number, with a decimal point or comma."""
    return _NUMBER.fullmatch(text) is not None


def parse_integer(text: str) -> int | None:
    """Return the integer in a cell, also if written 12.0, 12,0 or 1.2E+01, or else None."""
    number = None if _AMBIGUOUS.fullmatch(text) else _parse_number(text)
    return (
        int(number) if number is not None and abs(number) < _MAX_COUNT and number % 1 == 0 else None
    )


def normalise_label(label: str) -> str:
    """Return one spelling for each whole number, so that 12 and 12.0 are the same label."""
    number = parse_integer(label)
    return label if number is None else str(number)


def parse_count(text: str, comma_is_thousands: bool) -> int:
    """Return a non-negative integer, or raise `ValueError` with the reason and a hint."""
    digits = unicodedata.normalize("NFKC", text)
    if _GROUPED.fullmatch(digits):
        digits = re.sub(r"\D", "", digits)
    elif _AMBIGUOUS.fullmatch(digits):
        if "." in digits or not comma_is_thousands:
            raise ValueError(
                f"{quote_value(text)} could be fractional or in thousands. "
                "Write counts as whole numbers without separators."
            )
        digits = digits.replace(",", "")
    number = _parse_number(digits)
    if number is None:
        reason = f"{quote_value(text)} is not a number" if text else "is blank"
    elif number < 0:
        reason = f"{text} is negative"
    elif number > _MAX_COUNT:
        reason = f"{quote_value(text)} is too large"
    elif not number.is_integer():
        reason = f"{text} is fractional"
    else:
        return int(number)
    raise ValueError(f"the count {reason}. Give a whole number, 0 or more.")


def _parse_number(text: str) -> float | None:
    try:
        return float(text.replace(",", ".").replace("−", "-")) if is_number(text) else None
    except ValueError:
        return None
