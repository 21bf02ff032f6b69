"""Tables of alleles get the right states and model, or a reason."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from popmc.errors import InputError
from popmc.theta import exact
from popmc.theta.reading import read

DATA = Path(__file__).parents[2] / "data"
CYCLE = [[0, 0.9, 0.1], [0.2, 0, 0.8], [0.7, 0.3, 0]]


def list_states(locus):
    return sorted(np.repeat(locus.patterns, locus.repeats, axis=1).T.tolist())


@pytest.mark.parametrize(
    ("case", "rows"), list(pd.read_csv(DATA / "likelihoods.csv").groupby(["file", "options"]))
)
def test_files_read_with_their_options_have_the_reference_likelihoods(case, rows):
    name, words = case[0], case[1].split()
    options = {flag[2:]: value for flag, value in zip(words[::2], words[1::2], strict=True)}
    (locus,) = read(DATA / name, **options).loci
    if exact.refusal(locus):
        assert (name, locus.n, locus.sites) == ("triple.fasta", 3, 300)
    else:
        loglik = exact.log_likelihood(locus, rows.theta.to_numpy())
        assert loglik == pytest.approx(rows.loglik.to_numpy(), abs=1e-5)


@pytest.mark.parametrize(
    "text",
    [
        "allele,count / 11,1 / 12,0 / 13,2",
        "Frequency;Repeats / 1;11,0 / 2;13,0",
        "allele,count,percent / 11,1,33.3 / 13,2,66.7",
        "11 / 13 / NA / 13",
        "Sample ID,DYS19,pop,notes / 1,11,Kent, / 2,13,Kent,rerun / 3,13,Kent, / 4,,Kent,",
        "mouse,D1,sex / Ann,11,f / Bob,13,m / Eve,13,f / Joe,?,m",
        "number of repeats,No. of individuals / 11,1 / 13,2",
        "locus,allele,count / D1,11,1 / D1,13,2",
        "count,allele,locus / 1,11,D1 / 2,13,D1",
        "allele,Count of ID / 11,1 / 13,2 / Grand Total,3",
        "allele,# of chromosomes,% / 11,1,33% / 13,2,67% / Total,3,100%",
        "allele,n,Frequency (%) / 11,1,33 / 13,2,67",
        "#,DYS19 / 1,11 / 2,13 / 3,13",
        "No.,DYS19 / 1,11 / 2,13 / 3,13 / 7,NA",
        "No,DYS19,count / 4,11,1 / 1,13,2",
        "id,DYS19,percent / a,11,5 / b,13,0 / c,13,1",
    ],
)
def test_counts_and_rows_per_chromosome_give_the_same_sample(write_file, text):
    assert list_states(read(write_file(text), alleles="10:16").loci[0]) == [[1, 3, 3]]


def test_options_are_values_or_text_and_data_a_file_or_a_dataframe():
    frame = pd.read_csv(DATA / "microsatellite.csv")
    from_text = read(DATA / "microsatellite.csv", alleles="10:16")
    assert list_states(read(frame, alleles=(10, 16)).loci[0]) == list_states(from_text.loci[0])
    assert from_text.details["unbounded"] is False


def test_the_default_model_follows_the_labels(write_file):
    assert read(DATA / "microsatellite.csv").model_name == "stepwise"
    assert read(DATA / "haplotypes.csv").model_name == "infinite-sites"
    path = write_file("allele,count / fast,2 / slow,1 / rare,0 / A,1")
    assert read(path).model_name == "infinite-alleles"
    assert read(path, model="k-alleles").loci[0].model.states == 3
    assert read(path, alleles="1:5").loci[0].model.states == 5


def test_linked_loci_keep_missing_alleles_and_unlinked_ones_drop_them(write_file):
    path = write_file("a,b / 1,2 / 2, / 3,1")
    assert list_states(read(path, loci="linked", alleles="1:3").loci[0]) == [[0, 1, 2], [1, 3, 0]]
    assert [locus.n for locus in read(path, loci="unlinked").loci] == [3, 2]


def test_zero_one_strings_can_be_linked_sites_with_two_alleles(write_file):
    (locus,) = read(write_file("haplotype,count / 01,1 / 10,1 / 11,1"), model="k-alleles").loci
    assert list_states(locus) == [[0, 1, 1], [1, 0, 1]]


def test_fragment_lengths_become_repeat_counts_given_the_motif(write_file):
    lengths = read(write_file("allele / 151 / 155 / 163 / 155"), repeat_length=4)
    assert list_states(lengths.loci[0]) == list_states(
        read(write_file("allele / 7 / 8 / 10 / 8")).loci[0]
    )


@pytest.mark.parametrize(("repeats", "theta"), [([200, 201], 700), ([200, 203], 6000)])
def test_default_bounds_do_not_matter_up_to_the_end_of_the_interval(repeats, theta):
    frame, grid = pd.DataFrame({"allele": repeats}), np.array([1, 4, theta], float)
    ours = read(frame, repeat_length=1)
    wide = read(frame, alleles=(-48, 451))
    difference = exact.log_likelihood(ours.loci[0], grid) - exact.log_likelihood(wide.loci[0], grid)
    assert ours.details["unbounded"]
    assert np.ptp(difference) < 0.002


@pytest.mark.parametrize(
    ("matrix", "options"),
    [
        ("0,.9,.1 / .2,0,.8 / .7,.3,0", {"alleles": "1:3"}),
        ("0;0,9;0,1 / 1/5;0;4/5 / 0,7;0,3;0", {}),
        ("1,2,3 / 0,.9,.1 / .2,0,.8 / .7,.3,0", {}),
        (",1,2,3 / 3,.7,.3,0 / 1,0,.9,.1 / 2,.2,0,.8", {}),
        (np.array(CYCLE), {}),
        (pd.DataFrame(CYCLE, [1, 2, 3], [1, 2, 3]), {}),
    ],
)
def test_a_matrix_is_used_as_given_with_a_row_per_parent(write_file, matrix, options):
    matrix = write_file(matrix, "matrix.csv") if isinstance(matrix, str) else matrix
    (locus,) = read(write_file("allele / 3 / 2"), matrix=matrix, **options).loci
    assert locus.model.transition == pytest.approx(np.array(CYCLE))
    assert list_states(locus) == [[2, 1]]


@pytest.mark.parametrize(
    ("text", "options", "reason"),
    [
        ("a,b / 11,12 / 12,14", {}, "2 loci .*`loci=.linked"),
        ("allele / 150 / 154 / 162", {"model": "stepwise"}, "steps of 4 look like fragment"),
        ("allele / 150 / 153 / 154", {}, "fragment lengths"),
        ("allele / 150 / 153", {"repeat_length": 2}, "2-base repeats"),
        ("allele / 11 / 12 / -9", {}, "code for missing"),
        ("allele / 11 / 12 / 0", {}, "code for missing"),
        ("allele / 9 / 9.3 / 10", {}, "'9.3' is not a whole number"),
        ("allele / 11 / 12 / l3", {}, "'l3' is not a whole number"),
        ("allele / 11 / 17", {"alleles": "10:16"}, "'17' does not fit"),
        ("allele / 11 / 12", {"alleles": "0:100000"}, "limit of 500 alleles"),
        ("allele / 11 / 12", {"model": "hky"}, "does not fit"),
        ("allele / 11 / 12", {"kappa": 2}, "`kappa` does not apply"),
        ("allele,count / A,5", {"model": "k-alleles"}, "only one allele"),
        ("allele,count / A,1", {}, "only one sample"),
        ("allele,count / A,1e12 / B,1", {}, "limit of 20,000 sequences"),
        ("allele,frequency / A,0.7 / B,0.3", {}, "fractional"),
        ("type,seen / F,7 / I,3 / J,2 / L,9", {}, "name it 'count' or 'id'"),
        ("11 3 / 12 2 / 13 1", {}, "2 loci"),
        ("A,7 / B,3", {}, "Add a header"),
        ("a,b,c / 0,1,2 / 1,1,0", {"loci": "linked"}, "unphased"),
        ("a,b,c / 0,1,1 / 1,x,0", {}, "row 3, column 'b': 'x' is neither"),
        ("pop,allele / Kent,11 / Fife,12", {}, "several populations"),
        ("mouse,allele / 1,9 / 2,9 / 3,8 / 4,9 / 5,7", {"loci": "linked"}, "row numbers"),
        ("allele / 1 / 2", {"matrix": CYCLE}, "which of its 3 rows"),
        ("allele / 1 / 2", {"matrix": [[0, 1], [0.5, 0.4]]}, "row 2 .* adds up to 0.9"),
        ("allele / 1 / 2", {"matrix": [[-1, 1], [1, -1]]}, "not a probability"),
        ("allele / 1 / 2", {"matrix": [[1, 0], [0, 1]]}, "never lead"),
        ("allele / 1 / 2", {"matrix": [[0.5, 0.5, 0], [0, 0.5, 0.5]]}, "not a square"),
    ],
)
def test_misleading_tables_are_refused_with_their_cause(write_file, text, options, reason):
    with pytest.raises(InputError, match=reason):
        read(write_file(text), **options)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("allele,frequency / 10,20 / 11,50 / 12,30", "percentages"),
        ("allele,Kenya / 10,2 / 11,5 / 12,3", "'Kenya': what is this beside 'allele'"),
        ("haplotype,count / 1,5 / 2,3 / 3,2", "labels, not repeat counts"),
        ("type,D1,count / 1,14,3 / 2,15,2 / 3,12,1 / 4,13,1 / 5,11,1", "row numbers"),
        ("allele,freq / 10,33 / 11,33 / 12,33", "percentages"),
        ("allele,percent / 10,20 / 11,50 / 12,30", "'percent': proportions do not give"),
        ("allele,Frequency (%) / 10,21 / 11,50 / 12,30", "proportions do not give"),
        ("allele,N (%) / 10,2 (20) / 11,8 (80)", "proportions do not give"),
        ("allele,# / 10,1 / 11,2 / 12,3", "'#': this could be the count or a serial number"),
        (
            "Number,D1 / 1,14 / 2,15 / 3,14 / 5,13 / 6,14",
            "this could be the count or a serial number",
        ),
        (
            "Number,D1" + "".join(f" / {i},14" for i in (7, 2, 9, 1, 4, 8, 3, 5)),
            "this could be the count or a serial number",
        ),
        ("allele,count / Total,9 / A,5 / B,4", "row 2.*sum of other rows"),
        ("allele,count / A,5 / B,4 / All alleles,9", "row 4.*sum of other rows"),
        ("allele,count / 11,5 / 12,4 / allele,count / 20,5 / 21,4", "row 4: the header appears"),
        ("snp_id,a,b,c / rs1,0,1,1 / rs2,0,0,1", "rows look like sites"),
        ("pop_id,allele / 1,11 / 2,12", "several populations"),
        ("id,m1,m2 / a,AA,CT / b,AG,CC", "unphased"),
        ("genotype,count / MM,5 / MN,9 / NN,2", "unphased genotypes"),
    ],
)
def test_columns_that_only_look_like_alleles_or_counts_are_refused(write_file, text, reason):
    with pytest.raises(InputError, match=reason):
        read(write_file(text), loci="unlinked")


@pytest.mark.parametrize(
    "header",
    [
        "DYS19,DYS385a,DYS385b",
        "locus_1,locus_2",
        "LocusA,LocusB",
        "Ssa1,Ssa2",
        "DYS391,DYS392,DYS461,DYS462",
    ],
)
def test_haploid_loci_with_similar_names_are_read_and_named(write_file, header):
    loci = header.split(",")
    data = read(
        write_file(" / ".join([header, "14," * len(loci), "15," * len(loci)])), loci="unlinked"
    )
    assert f"Loci: {loci[0]!r}" in data.notes[-1]
    assert len(data.loci) == len(loci)


def test_a_row_per_chromosome_and_locus_is_linked_by_its_ids(write_file):
    long = "id,locus_id,allele / a,D1,1 / b,D1,2 / b,D2,3 / a,D2,1"
    assert list_states(read(write_file(long), loci="linked", alleles="1:3").loci[0]) == [
        [0, 1],
        [0, 2],
    ]


def test_columns_of_bases_are_the_variable_sites_of_an_alignment(write_file):
    with pytest.raises(InputError, match="`sites"):
        read(write_file("id,s1,s2,s3 / a,T,G,C / b,T,G,T / c,C,G,C / d,T,A,T"), loci="linked")


def test_neither_age_nor_a_haplotypes_number_is_a_locus(write_file):
    assert (
        read(write_file("haplotype,D1,n / 1,14,3 / 2,15,2"), loci="unlinked").details["loci"] == 1
    )
    assert read(write_file("id,age,D1 / a,34,14 / b,51,15"), loci="unlinked").details["loci"] == 1


def test_a_file_given_twice_is_not_two_loci(write_file):
    with pytest.raises(InputError, match="given twice"):
        read([write_file("allele / 11 / 13")] * 2, loci="unlinked")
