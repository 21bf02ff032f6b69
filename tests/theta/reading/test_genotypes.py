"""Diploid genotypes give the sample of the table with a row per chromosome, in every format."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reading_cases import summarise_loci

from popmc.errors import InputError
from popmc.theta.reading import read

CHROMOSOMES = "pop,vWA,FGA / 1,9,21 / 1,12,21 / 1,12, / 1,12, / 2,10,20 / 2,13,23"
GENEPOP = "Cats / vWA / FGA / Pop / 1, 0912 2121 / 1, 1212 0000 / Pop / 2, 1013 2023"
FSTAT = "2 2 23 2 / vWA / FGA / 1 0912 2121 / 1 1212 0 / 2 1013 2023"
STRUCTURE = "a 1 9 21 / a 1 12 21 / b 1 12 -9 / b 1 12 -9 / c 2 10 20 / c 2 13 23"
PAIRS = "a,1,9,12,21,21 / b,1,12,12,0,0 / c,2,10,13,20,23"
FILES = [
    GENEPOP,
    "\ufeff" + GENEPOP.replace(" / ", "\r\n\r\n"),
    " / vWA,FGA / POP / Ann, Kent ,\t009012 2121 / 1, 012012 / 0 / pop / 2, 010013 2023",
    "Cats / vWA FGA / Pop Kent / x, 0912 2121 / y, 1212 0000 / Pop Fife / z, 1013 2023",
    FSTAT,
    "2  2  23  3 / vWA / FGA /  1 9012 21021 /  1 12012 000000 /  2 10013 20023",
    STRUCTURE,
    STRUCTURE.replace("-9", "0").replace(" 1 ", "\t1\t1\t").replace(" 2 ", "\t2\t1\t"),
    "Cats of Nancy / " + STRUCTURE,
    "vWA FGA / -1 -1 / " + STRUCTURE,
    "vWA FGA / " + PAIRS.replace(",", " "),
    "id,pop,vWA,FGA / a,1,9/12,21/21 / b,1,12|12,?/? / c,2,10/13,20/23",
    "id,pop,vWA,FGA / a,1,09 12,21 21 / b,1,12 12,0 / c,2,10 13,20 23",
    "id,pop,vWA_1,vWA_2,FGA_1,FGA_2 / " + PAIRS,
    "id,pop,vWAa,vWAb,FGAa,FGAb / " + PAIRS.replace(",0,0", ",NA,-9"),
    "pop,vWA_2,FGA_2,vWA_1,FGA_1 / 1,12,21,9,21 / 1,12,,12, / 2,13,23,10,20",
    "Cats / vWA, FGA / Pop1 / a, 0912, 2121, / b, 1212, 0000, / Pop2 / c, 1013, 2023,",
    'Cats / vWA / FGA / Pop / "1,"\t0912\t2121 / "1,"\t1212\t0 / Pop / "2,"\t1013\t2023',
    FSTAT.replace("1212 0", "1212 NA"),
    "vWA vWA FGA FGA / " + PAIRS.replace(",", " "),
    "vWA_1 vWA_2 FGA_1 FGA_2 / " + PAIRS.replace(",", " "),
    "\t\tvWA\t\tFGA\t / " + PAIRS.replace(",", "\t"),
    "id,site,lat,long,vWA,FGA / a,1,5,3,9/12,21/21 / b,1,5,3,12/12,* / c,2,6,4,10/13,20/23",
    "Label,PopData,vWA,vWAb,FGA,FGAb / " + PAIRS,
    "id,pop,vWA_L,vWA_R,FGA_mat,FGA_pat / " + PAIRS,
    "id,pop,vWA,X,FGA,X.1 / " + PAIRS,
    "id,pop,vWA,...4,FGA,...6 / " + PAIRS,
    "Nancy cats / id,pop,vWA,,FGA, / " + PAIRS,
    "id,pop,vWA,vWA,FGA,FGA / " + PAIRS,
    "2,3,2,2,1 / Cats,,,Kent,Fife / Sample,Pop,vWA,,FGA, / " + PAIRS,
    "pop,locus,allele1,allele2 / 1,vWA,9,12 / 1,vWA,12,12 / 2,vWA,10,13 / 1,FGA,21,21 / "
    "2,FGA,20,23",
]


@pytest.mark.parametrize("population", ["all", 1])
@pytest.mark.parametrize("text", FILES)
def test_every_format_gives_the_chromosomes_of_the_chosen_population(write_file, text, population):
    options = {"population": population, "model": "stepwise"}
    expected = read(write_file(CHROMOSOMES), loci="unlinked", **options)
    actual = read(write_file(text), **options)
    assert summarise_loci(actual) == summarise_loci(expected)
    assert [locus.n for locus in actual.loci] == ([6, 4] if population == "all" else [4, 2])
    assert actual.details["individuals"] == (3 if population == "all" else 2)


def test_a_dataframe_with_unnamed_second_columns_keeps_both_alleles(write_file):
    frame = pd.read_csv(write_file("id,pop,vWA,,FGA, / " + PAIRS))
    expected = read(write_file(CHROMOSOMES), loci="unlinked", population="all")
    assert summarise_loci(read(frame, population="all")) == summarise_loci(expected)


@pytest.mark.parametrize(
    ("text", "options", "model"),
    [
        (GENEPOP, {}, "infinite-alleles"),
        (FSTAT, {}, "infinite-alleles"),
        (GENEPOP, {"repeat_length": 1}, "stepwise"),
        (STRUCTURE, {}, "stepwise"),
        ("a 1 1 3 / a 1 2 3 / b 1 4 1 / b 1 4 2", {}, "infinite-alleles"),
        ("a 1 120 / a 1 124 / b 1 128 / b 1 120", {}, "infinite-alleles"),
        ("id,D1 / a,11/12 / b,12/14", {}, "stepwise"),
        ("genotype,count / M/M,5 / M/N,9", {}, "infinite-alleles"),
    ],
)
def test_codes_that_may_be_labels_are_not_repeats_by_default(write_file, text, options, model):
    assert read(write_file(text), population="all", **options).model_name == model


@pytest.mark.parametrize(
    ("text", "sizes"),
    [
        ("id,D1,notes / a,9, / a,12, / b,12, / b,13,rerun", [4]),
        ("id,pop,D1 / a,Lake Erie,9 / a,Lake Erie,12 / b,Lake Erie,12 / b,Lake Erie,13", [4]),
        ("Mice / Haplotype,16093,16129,16223 / H1,1,0,0 / H2,0,1,0 / H3,0,0,0", [3]),
        ("D1,D2,D3 / 9/9,7/8,5/5 / 9/10,7/7,5/6 / 9/11,7/8,5/5 / 8/9,7/7,5/5", [8, 8, 8]),
    ],
)
def test_no_locus_of_an_ordinary_table_is_taken_for_a_label(write_file, text, sizes):
    data = read(write_file(text))
    assert ([locus.n for locus in data.loci], data.details["formats"]) == (sizes, ["table"])


def test_haploid_genepop_loci_may_be_linked(write_file):
    path = write_file("Y / a / b / Pop / x, 011 020 / y, 012 020 / z, 012 023")
    assert [
        (locus.n, locus.sites) for locus in read(path, loci="linked", model="stepwise").loci
    ] == [(3, 2)]


@settings(derandomize=True, max_examples=20, deadline=None)
@given(st.integers(0, 2**32), st.integers(5, 12), st.integers(1, 4))
def test_simulated_genotypes_survive_each_format(tmp_path_factory, seed, n, locus_count):
    alleles = np.random.default_rng(seed).integers(8, 15, (n, locus_count, 2))
    alleles[0] = 9, 10  # A heterozygote tells a locus from a population column.
    loci = [f"D{j}" for j in range(locus_count)]
    codes = [" ".join(f"{a:02}{b:02}" for a, b in row) for row in alleles]
    chromosomes = alleles.swapaxes(1, 2).reshape(-1, locus_count)
    expected = read(pd.DataFrame(chromosomes, columns=loci), loci="unlinked", alleles="5:20")
    path = tmp_path_factory.getbasetemp() / "genotypes"
    for lines in [
        ["Title", *loci, "Pop", *(f"x, {row}" for row in codes)],
        [f"1 {locus_count} 14 2", *loci, *(f"1 {row}" for row in codes)],
        [" ".join(map(str, [i // 2 + 1, *row])) for i, row in enumerate(chromosomes)],
    ]:
        path.write_text("\n".join(lines))
        actual = read(path, model="stepwise", alleles="5:20")
        assert summarise_loci(actual) == summarise_loci(expected)


@pytest.mark.parametrize(
    ("text", "options", "reason"),
    [
        (GENEPOP, {"population": None}, "several populations.*'1', '2'"),
        (GENEPOP, {"population": "3"}, "no population '3'"),
        ("allele / 11 / 12", {"population": "3"}, "labels no populations"),
        (GENEPOP, {"loci": "linked"}, "unphased"),
        (GENEPOP.replace("1212 0000", "1212"), {}, "line 6: 1 genotypes, expected 2"),
        (GENEPOP.replace("1212", "121"), {}, "line 6, locus 'vWA': '121'"),
        (FSTAT.replace("1013", "10x3"), {}, "line 6, locus 'vWA'"),
        (STRUCTURE.replace("b 1 12 -9 / c", "b 1 12 / c"), {}, "row 4: 3 values"),
        ("a 14 9 / a 14 12 / b 14 12 / b 14 13", {}, "column 2 could be a population or a locus"),
        (PAIRS.replace(",", " "), {}, "a column could be a population"),
        ("id,D1,D2 / a,11/12,7/8 / b,12/12,7", {}, "row 3, column 'D2': '7' is not a genotype"),
        ("id,D1 / a,11/12 / b,Dec-14", {}, "row 3, column 'D1': 'Dec-14' is a date"),
        ("id,D1 / a,120124 / b,124124", {}, "unphased genotypes"),
        ("id,s1,s2 / a,A/G,C/C / b,A/A,C/T", {}, "SNP"),
        ("id,s1,s2 / a,0/1,0/0 / b,1/1,0/1", {}, "SNP"),
        ("mass,A_1,A_2,B_1,B_2 / 30,9,9,7,8 / 31,9,8,7,7", {}, "'mass'.*no partner"),
        ("id,D1" + " / a,9/9 / b,12/12" * 10, {}, "every genotype is homozygous"),
        ("1 2 . fish / 2 lake / f1        14.17 14.17 / f2        14.15 21.22", {}, "Migrate"),
    ],
)
def test_misleading_genotypes_are_refused_with_their_reason(write_file, text, options, reason):
    with pytest.raises(InputError, match=reason):
        read(write_file(text), **{"population": "all"} | options)
