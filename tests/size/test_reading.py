"""Users' tables give the right counts, or a reason."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reading_cases import parse_hints

from popmc.errors import InputError
from popmc.size import estimate, read

SPINA = Path(__file__).parents[2] / "examples" / "spina.csv"


@pytest.fixture
def read_text(tmp_path):
    def read_text(text, **options):
        (tmp_path / "t.csv").write_text(text.replace(" / ", "\n"), encoding="utf-8")
        return read(tmp_path / "t.csv", **options)

    return read_text


def build_person_rows(**extra):
    counts = pd.read_csv(SPINA)
    rows = counts.loc[counts.index.repeat(counts.pop("count"))].reset_index(drop=True)
    return rows.assign(**extra)


@pytest.mark.parametrize(
    "text",
    [
        "A,B,count / 1,0,3 / 0,1,2 / 1,1,1",
        "A,B,Freq / 0,0, / 1,1,1 / 0,1,2 / 1,0,3",
        "n;A;B / NA;No;no / 3;YES;no / 2;no;Yes / 1;y;Y",
        "A,B,Number of people / 0,0,0 / 1.0,0.0,3.0 / 0,1,2 / 1,1,1",
        "A,B,count / 1,0,2 / 0,1,2 / 1,1,1 / 1,0,1",
        "A,B,count,percent,notes / 1,0,3,50, / 0,1,2,33.3,late / 1,1,1,16.7,",
        "N,S,count / 1,0,3 / 0,1,2 / 1,1,1",
        "A,B,unused,count / 1,0,0,3 / 0,1,0,2 / 1,1,0,1",
        "cell,A,B,count / a,1,0,3 / b,0,1,2 / ab,1,1,1",
        "ID,A,B / 1,TRUE,FALSE / 2,true,false / 3,True,False / 4,0,1 / 5,0,1 / 6,1,1",
        "who,A,B / p,1,0 / q,1,0 / r,1,0 / s,0,1 / t,0,1 / u,1,1",
        "A,B,count / x,,3 / ,X,2 / ✓,x,1",
        "A,B,count / 1,-,3 / -,yes,2 / 1,Yes,1 / -,-,",
        "Our survey / A,B / x, / x, / x, / ,x / ,x / x,x",
        "id,A,B / 1,1, / 2,1, / 3,1, / 4,,1 / 5,,1 / 6,1,1",
        "A,B,count / ✔\N{VARIATION SELECTOR-16},,3 / ,✅,2 / ✓,x,1",
        "A,B,Count of ID / 1,0,3 / 0,1,2 / 1,1,1 / Grand Total,,6",
        "#,A,B,# of people,% / 3,1,0,3,50% / 1,0,1,2,33% / 2,1,1,1,17% / Total,,,6,100%",
        "#,A,B / 1,1,0 / 2,1,0 / 3,1,0 / 5,0,1 / 6,0,1 / 7,1,1",
        "/* two; / visits */ / 10 3; /* ann */ / 01  2 ; / 11\t1;",
        "10 1 23.5; 10 1 20; / 10 1 7; / 01 1 -1; / 01 1 0; / 11 1 3;",
        "ch,freq / 10,3 / 01,2 / 11,1",
        "history,n / 10,3 / 1,2 / 11,1 / 0,",
        "ch / 10 / 10 / 01 / 10 / 01 / 11",
    ],
)
def test_every_way_of_writing_a_table_gives_the_same_counts(read_text, text):
    assert read_text(text).counts.tolist() == [[0], [3], [2], [1]]


def test_rows_of_people_in_any_order_give_the_table_of_counts():
    table = read(
        build_person_rows(patient_id=lambda rows: rows.index + 1).sample(frac=1, random_state=1)
    )
    assert table.covariates == {"eth": ("afro-american", "caucasian", "other")}
    assert table.counts[0b101].tolist() == [3, 107, 1]
    np.testing.assert_array_equal(table.counts, read(SPINA).counts)


@pytest.mark.parametrize("as_number", [False, True])
def test_capture_histories_and_ticks_give_the_table_of_counts(as_number):
    rows, lists = build_person_rows(), ["S1", "S2", "S3"]
    histories = rows[lists].astype(str).agg("".join, axis=1)
    ticks = rows[lists].map(lambda on: (1 if as_number else "x") if on else None)
    for indicators in (ticks, histories.astype(int if as_number else str).rename("ch")):
        np.testing.assert_array_equal(
            read(rows[["eth"]].join(indicators)).counts, read(SPINA).counts
        )


@pytest.mark.parametrize(("levels", "named"), [(["x", "y"], None), (["no", "yes"], "g")])
def test_a_covariate_beside_ticks_stays_a_covariate(levels, named):
    cells = [("x", "", 3), ("", "x", 2), ("x", "x", 1)]
    rows = pd.DataFrame([(*cell, g) for cell in cells for g in levels], columns=[*"ABng"])
    table = read(rows, covariates=named)
    assert table.covariates == {"g": tuple(levels)}
    assert table.counts.tolist() == [[0, 0], [3, 3], [2, 2], [1, 1]]


@settings(derandomize=True, max_examples=25, deadline=None)
@given(st.lists(st.tuples(st.integers(1, 7), st.sampled_from(["x", "X.", "ｘ", "y"])), max_size=40))
def test_each_person_is_counted_in_their_own_cell(rows):
    rows = [(7, "x"), (7, "y"), *rows]
    frame = pd.DataFrame([(p & 1, p >> 1 & 1, p >> 2, g) for p, g in rows], columns=list("ABCg"))
    expected = np.zeros((8, 2), int)
    for pattern, level in rows:
        expected[pattern, int(level == "y")] += 1
    np.testing.assert_array_equal(read(frame, "A,B,C", "g", "none").counts, expected)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("A,B,count / 1,0,3 / 0,1,-2 / 1,1,1", "row 3, column 'count'.*negative"),
        ("A,B,count / 1,0,3 / 0,1,2.5 / 1,1,1", "row 3, column 'count'.*whole"),
        ("A,B,count / 1,0,3 / 0,1, / 1,1,1", "row 3, column 'count'.*missing"),
        ("A,B,count / 1,0,3 / 0,1,2 / 0,0,7", "row 4.*on no list"),
        ("A,B / 1,1 / 0,0 / 1,1", "row 3.*on no list"),
        ("A,B / 1,0 / 0,1 / 1,1", "no count column"),
        ("A,count / 1,3", "only one list"),
        ("A,B,count / 1,0,0 / 0,1,0", "fewer than two lists hold anyone"),
        ("A,B,count / 1,0,3 / ,1,2 / 1,1,1", "row 3, column 'A'.*blank"),
        ("A,B,C,count / 1,0,x,3 / 0,1,,2 / 1,1,x,1", "row 3, column 'C'.*missing"),
        ("A,B,count / x,,3 / ,x,2 / x,x,1 / ,,4", "row 5.*on no list"),
        ("ch,count / 100,3 / 011,2 / 11,1", "row 4, column 'ch'.*differ in length"),
        ("10 3; / 01 -2;", "line 2.*loss on capture"),
        ("10 3; / 0. 2;", "line 2: cannot read the MARK record '0. 2'"),
        ("A,B,g,count / 1,0,x,3 / 0,1,#REF!,2", "cell C3.*#REF!"),
        ("ch,count / 10000000001,3", "limit of 10 lists"),
        ("A,B,count / yes,0,3 / no,1,2 / yse,1,1", "row 4, column 'A'.*yse"),
        ("A,B,g,count / 1,0,x,3 / 0,1,,2 / 1,1,x,1", "row 3, column 'g'.*missing"),
        ("A,B,y / 1,0,30 / 0,1,20 / 1,1,10", "column 'y'.*could be the count"),
        ("A,B,# / 1,0,3 / 0,1,4 / 1,1,5", "column '#'.*the count or a serial number"),
        ("A,B,C,% / 1,0,0,50 / 0,1,0,30 / 1,1,1,20", "column '%': proportions do not give"),
        ("id,A,B,total / a,1,0,1 / b,1,0,2 / c,1,1,2 / d,0,1,1", "a fact about each person"),
        ("A,B,PCR / 1,1,Pos / 0,0,Pos / 1,0,Neg / 1,1,Pos", "If 'PCR' is a list"),
        ("A,B,n,total / 1,0,30,5 / 0,1,20,5 / 1,1,10,5", "could each be the count"),
        ("id,A,B / 7,1,0 / 8,1,1 / 7,0,1", "row 4.*appears twice"),
        ("A,B,count / 1,0,3000000000 / 0,1,2", "limit of 1,000,000,000 people"),
        (",".join("ABCDEFGHIJK") + " / " + ",".join("1" * 11), "limit of 10 lists"),
    ],
)
def test_a_bad_table_is_refused_with_its_location_and_cause(read_text, text, message):
    with pytest.raises(InputError, match=message):
        read_text(text)


@pytest.mark.parametrize(
    ("column", "values", "options"),
    [
        ("smoker", lambda rows: rows.index % 2, {"covariates": "eth,smoker"}),
        ("age", lambda rows: 20 + rows.index % 3, {"covariates": "eth,age", "count": "none"}),
        ("total", lambda rows: rows.S1 + rows.S2 + rows.S3, {"covariates": "eth", "count": "none"}),
        ("num", lambda rows: rows.index * 7 % 997, {"covariates": "eth", "count": "none"}),
        ("number", lambda rows: rows.index + 1, {"covariates": "eth", "count": "none"}),
    ],
)
def test_a_numeric_column_of_unclear_role_is_refused_until_it_is_named(column, values, options):
    rows = build_person_rows(**{column: values})
    with pytest.raises(InputError, match=f"column '{column}'.*could be"):
        read(rows)
    table = read(rows, **options)
    assert (table.lists, table.observed) == (("S1", "S2", "S3"), 621)
    assert ",".join(table.covariates) == options["covariates"]


def test_naming_the_covariates_does_not_discard_an_unrecognised_count():
    counts = pd.read_csv(SPINA).rename(columns={"count": "y"})
    with pytest.raises(InputError, match="column 'y'"):
        read(counts, covariates="eth")
    assert read(counts, count="y").observed == 621


def test_a_stated_zero_shows_that_a_nested_list_is_a_list(read_text):
    assert len(read_text("A,B,C,n / 1,0,0,9 / 0,1,0,8 / 0,0,1,0 / 1,0,1,20").lists) == 3


def test_too_many_cells_are_refused_before_they_are_allocated():
    rows = build_person_rows(
        **{f"g{i}": lambda rows: [f"x{j % 300}" for j in rows.index] for i in range(6)}
    )
    with pytest.raises(InputError, match="limit of 16,384"):
        read(rows, count="none")


def test_a_date_taken_for_a_covariate_is_named_in_the_refusal():
    rows = build_person_rows().drop(columns="eth")
    rows["seen"] = [f"day {row % 100}" for row in rows.index]
    with pytest.raises(InputError, match=r"'seen' has 100 levels.*`covariates`"):
        estimate(rows)


def test_rows_of_subtotals_are_not_a_level(read_text):
    with pytest.raises(InputError, match=r"row 4, column 'sex'.*count twice"):
        read_text("A,B,sex,n / 1,1,M,9 / 1,1,F,5 / 1,1,Total,14 / 1,0,M,3 / 0,1,F,4")


def test_a_level_that_adds_up_the_others_is_refused_whatever_its_name():
    counts = pd.read_csv(SPINA)
    both = counts.groupby(["S1", "S2", "S3"], as_index=False)["count"].sum().assign(eth="everyone")
    with pytest.raises(InputError, match="'everyone' is the sum of the other levels"):
        read(pd.concat([counts, both], ignore_index=True))


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("10 2 34; / 10 1 25; / 01 1 41; / 11 1 19;", "groups or individual covariates"),
        ("A0B 3; / AB0 2; / 0BB 5;", "cannot read the MARK record 'A0B 3'"),
    ],
)
def test_integer_covariates_and_states_in_a_mark_file_are_refused(read_text, text, reason):
    with pytest.raises(InputError, match=reason):
        read_text(text)


def test_the_frequency_columns_of_a_mark_file_are_groups(read_text):
    table = read_text("10 3 4; / 01 2 0; / 11 1 5;")
    assert table.covariates == {"group": ("group 1", "group 2")}
    assert table.counts.tolist() == [[0, 0], [3, 4], [2, 0], [1, 5]]


@pytest.mark.parametrize(
    "rows",
    [
        pd.read_csv(SPINA).rename(columns={"count": "women_18_30"}),
        pd.read_csv(SPINA).rename(columns={"count": "y"}).assign(id=lambda rows: rows.index + 1),
        build_person_rows(id=lambda rows: rows.index + 1, age=lambda rows: 18 + rows.index % 50),
    ],
)
def test_the_first_hint_for_a_numeric_column_gives_the_table_of_counts(rows):
    with pytest.raises(InputError) as error:
        read(rows)
    table = read(rows, **parse_hints(str(error.value))[0])
    np.testing.assert_array_equal(table.counts, read(SPINA).counts)
