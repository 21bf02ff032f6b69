"""Tables give the same cells however a spreadsheet saved them."""

import gzip

import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from popmc import limits
from popmc.errors import InputError
from popmc.io.tables import read_table

PLAIN = "haplotype,count\n001,3\n010,12\n100,1\n"
CELLS = [["001", "3"], ["010", "12"], ["100", "1"]]


@pytest.fixture
def write_file(tmp_path):
    def write_content(content):
        path = tmp_path / "table.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write_content


@pytest.mark.parametrize(
    "content",
    [
        PLAIN,
        "\ufeff" + PLAIN.replace("\n", "\r\n"),
        PLAIN.replace("\n", "\r"),
        PLAIN.replace(",", "\t"),
        PLAIN.replace(",", "   "),
        PLAIN.replace(",", " , "),
        "sep=;\n" + PLAIN.replace(",", ";"),
        "Mice, by haplotype\n\n" + PLAIN,
        "Exported,2024\nRows,3\n\n" + PLAIN,
        "Details,Values\n" + PLAIN,
        "# a remark, with, commas\n" + PLAIN,
        PLAIN.replace("\n", ",,\n") + ",,,\n",
        ",,\n," + PLAIN.replace("\n", "\n,"),
        PLAIN.replace("010", "\nhaplotype,count\n010"),
        PLAIN + "Total,16\n\nCounted in May\n",
        gzip.compress(PLAIN.encode(), mtime=0),
    ],
)
def test_the_way_a_table_was_saved_changes_no_cell(write_file, content):
    table = read_table(write_file(content))
    assert table.columns == ["haplotype", "count"]
    assert table.cells.to_numpy().tolist() == CELLS


def test_a_repeated_header_is_reported(write_file):
    table = read_table(write_file(PLAIN * 2))
    assert table.repeated_header_row == 5
    assert "Row 5 repeats the header" in table.notes[0]


def test_a_left_out_total_is_reported(write_file):
    assert "Row 5 ('Total')" in read_table(write_file(PLAIN + "Total,16\n")).notes[0]


@pytest.mark.parametrize("content", ["11\n12\n11\n", "A\nA\nB\n", "A,7\nB,3\nC,1\n"])
def test_a_first_row_of_data_is_not_taken_for_a_header(write_file, content):
    table = read_table(write_file(content))
    assert not table.has_header
    assert len(table.cells) == 3


def test_row_names_from_r_get_a_column_with_no_name(write_file):
    assert read_table(write_file('"a" "b"\n"1" 5 6\n"2" 7 8\n')).columns == ["", "a", "b"]


def test_a_workbook_gives_the_cells_that_its_user_sees(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["These mice were trapped in May."])
    sheet = book.create_sheet("data")
    for row in [["Mice"], [], ["haplotype", "count"], ["001", 3.0], [10, "12"], ["100", 1]]:
        sheet.append(row)
    sheet["A5"].number_format = "000"
    book.save(tmp_path / "mice.xlsx")
    table = read_table(tmp_path / "mice.xlsx")
    assert table.cells.to_numpy().tolist() == CELLS
    assert list(table.cells.index) == [4, 5, 6]

    book.copy_worksheet(sheet)
    book.save(tmp_path / "mice.xlsx")
    with pytest.raises(InputError, match="both hold data"):
        read_table(tmp_path / "mice.xlsx")


def test_a_dataframe_with_missing_values_keeps_whole_numbers():
    table = read_table(pd.DataFrame({"a": [11, None], "b": [True, False]}))
    assert table.cells.to_numpy().tolist() == [["11", "True"], ["", "False"]]


def test_counts_take_the_spellings_of_spreadsheets(write_file):
    table = read_table(write_file("id;n\na;7\nb;12,0\nc;1\xa0131\nd;1,131\ne;1.2E+01\nf;\n"))
    assert table.parse_counts("n", blank=-1).tolist() == [7, 12, 1131, 1131, 12, -1]


@pytest.mark.parametrize(
    ("cell", "reason"),
    [("-1", "negative"), ("2.5", "fractional"), ("1.200", "thousands"), ("x", "not a number")],
)
def test_a_bad_count_is_refused_with_its_row_in_the_file(write_file, cell, reason):
    with pytest.raises(InputError, match=f"row 5, column 'count': .*{reason}"):
        read_table(write_file(f"Title\n\nallele,count\n1,2\n2,{cell}\n")).parse_counts("count")


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        ("", "empty"),
        ("allele,count\n", "no rows"),
        ("a,a\n1,2\n", "2 columns are named 'a'"),
        ("a,b\n1,2\n1,2,3\n1,1\n", "row 3"),
        (PLAIN.encode("utf-16"), "UTF-8"),
        (gzip.compress(PLAIN.encode(), mtime=0)[:-9], "truncated"),
        (b"PK\x03\x04 and no more", "workbook"),
    ],
)
def test_an_unreadable_table_is_refused_with_the_cause(write_file, content, reason):
    with pytest.raises(InputError, match=reason):
        read_table(write_file(content))


def test_the_limit_on_a_file_counts_its_unzipped_bytes(write_file, monkeypatch):
    monkeypatch.setattr(limits, "FILE_BYTES", limits.Limit(1000, "bytes", ""))
    with pytest.raises(InputError, match="limit of 1,000 bytes"):
        read_table(write_file(gzip.compress(b"1,2\n" * 1000)))


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.text('01a ,;\t"\n#.-', max_size=40))
def test_any_text_gives_a_table_or_a_one_line_refusal(tmp_path_factory, text):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    path.write_text(text)
    try:
        assert read_table(path).cells.size > 0
    except InputError as error:
        assert "\n" not in str(error)


@pytest.mark.parametrize(
    ("value", "reason"),
    [("#REF!", "error #REF!"), ("#DIV/0!", "error"), ("#NAME?", "error"), ("=B2+2", "formula")],
)
def test_a_spreadsheet_error_or_uncomputed_formula_is_refused_with_its_cell(
    tmp_path, value, reason
):
    book = openpyxl.Workbook()
    for row in [["id", "allele", "notes"], ["a", 14, "#REF!"], ["b", "#N/A"], ["c", value]]:
        book.active.append(row)
    book.save(tmp_path / "mice.xlsx")
    with pytest.raises(InputError, match=f"cell B4 .*{reason}"):
        read_table(tmp_path / "mice.xlsx")
