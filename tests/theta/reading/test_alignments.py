"""Collapsed haplotypes keep their counts, and unphased or shifted sequences are refused."""

import msprime
import numpy as np
import pytest
from reading_cases import format_fasta, format_nexus, summarise_loci

from popmc.errors import InputError
from popmc.theta.raw_data import IUPAC
from popmc.theta.reading import read

HAPLOTYPES = ["ACGTACGTAC", "ACGTACGTAA", "ACGTTCGTAA"]
EXPANDED = format_fasta(np.repeat(HAPLOTYPES, [3, 1, 2]))
DNASP = "[Hap#  Freq. Sequences]\n[Hap_1: 3  1-3]\n[Hap_2: 1  4]\n[Hap_3: 2  5-6]\n"
TRAITS = (
    "begin traits;\ndimensions ntraits=2;\nformat labels=yes missing=? separator=Comma;\n"
    "traitlabels Lake 'Big River';\nmatrix\nHap_2 1,0\nHap_1 2,1\nHap_3 ?,2\n;\nend;\n"
)
CODES = {frozenset(bases): code for code, bases in IUPAC.items()}


def simulate_sequences(n, theta, seed, length=500):
    trees = msprime.sim_ancestry(n, ploidy=1, sequence_length=length, random_seed=seed)
    trees = msprime.sim_mutations(trees, theta / 2, random_seed=seed)
    root = "".join(np.random.default_rng(seed).choice(list("ACGT"), length))
    return list(trees.alignments(reference_sequence=root))


@pytest.mark.parametrize(
    "text",
    [
        format_nexus(HAPLOTYPES, before=DNASP),
        format_nexus(HAPLOTYPES, after=TRAITS),
        format_nexus(HAPLOTYPES, DNASP).replace(
            "matrix", "charlabels [1] a b c d e f g h i j;matrix"
        ),
        "".join(f">h{n};size={n}\n{row}\n" for n, row in zip([3, 1, 2], HAPLOTYPES, strict=True)),
    ],
    ids=["DnaSP", "PopART", "charlabels", "FASTA"],
)
def test_collapsed_haplotypes_are_repeated_by_their_counts(write_file, text):
    expected = summarise_loci(read(write_file(EXPANDED)))
    assert summarise_loci(read(write_file(text), population="all")) == expected


def test_traits_are_populations(write_file):
    path = write_file(format_nexus(HAPLOTYPES, after=TRAITS))
    expected = read(write_file(format_fasta(np.repeat(HAPLOTYPES, [1, 0, 2])), "river"))
    assert summarise_loci(read(path, population="Big River")) == summarise_loci(expected)


def test_sequences_may_be_analysed_as_alleles(write_file):
    labels = read(write_file("allele,count / a,3 / b,1 / c,2"))
    sequences = read(write_file(EXPANDED), model="infinite-alleles")
    assert summarise_loci(sequences) == summarise_loci(labels)


@pytest.mark.parametrize(
    ("rows", "text"),
    [
        (HAPLOTYPES, format_nexus(HAPLOTYPES, before="# exported for the lab\n")),
        (HAPLOTYPES, format_nexus(HAPLOTYPES, after="begin sets; charset tail = 4-.; end;")),
        (HAPLOTYPES, format_nexus(HAPLOTYPES, before="[a [nested] comment: begin data; end;]\n")),
        (HAPLOTYPES, format_nexus(HAPLOTYPES).replace("ntax=3 ", "")),
        (
            ["ACN-R", "ACGTA"],
            format_nexus(["acx.(AG)", "ACGTA"], datatype="dna missing=x gap=.").replace("=8", "=5"),
        ),
        (
            ["ACGTA", "ACGTC"],
            "#NEXUS begin data; dimensions nchar=5; format interleave; matrix\n"
            "'a; b' AC G\nO'Neil ...\n\n'a; b' ta\nO'Neil\n.C;end;",
        ),
        (
            ["ACGTA", "ACGTC"],
            "#NEXUS begin data; dimensions nchar=5; matrix a AC\nGTA b ACGTC;end;",
        ),
        (["010", "011"], format_nexus(["010", "011"], datatype='standard symbols="01"')),
    ],
)
def test_nexus_dialects_give_the_sequences(write_file, rows, text):
    expected = summarise_loci(read(write_file(format_fasta(rows))))
    assert summarise_loci(read(write_file(text))) == expected


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (format_nexus(["MKLPEQ"] * 2), "protein"),
        (format_nexus(["MKLPEQ"] * 2, datatype="protein"), "protein"),
        (format_nexus(HAPLOTYPES).replace("ntax=3", "ntax=4"), "3 sequences, expected NTAX=4"),
        (format_nexus(HAPLOTYPES).replace("TTCG", "TCG"), "'Hap_3' has 9 sites, expected NCHAR=10"),
        (format_nexus(HAPLOTYPES)[:-20], "cannot read this as NEXUS"),
        (format_nexus(HAPLOTYPES, after=TRAITS.replace("Hap_2 1,0\n", "")), "'Hap_2' lacks"),
        (format_nexus([*HAPLOTYPES, "CCGTACGTAC"]), "collapsed haplotypes"),
        (" 1 1 fish / 10 / 2 lake / fish0     ACGTACGTAC / fish1     ACGTACGTAA", "Migrate"),
    ],
)
def test_misleading_alignments_are_refused_with_their_reason(write_file, text, reason):
    with pytest.raises(InputError, match=reason):
        read(write_file(text))


@pytest.mark.parametrize("seed", range(1, 6))
def test_unphased_diploids_are_refused_and_a_few_uncertain_bases_are_not(write_file, seed):
    rows = np.array(list(map(list, simulate_sequences(20, 0.01, seed))))
    diploids = [
        [CODES[frozenset(pair)] for pair in zip(first, second, strict=True)]
        for first, second in zip(rows[::2], rows[1::2], strict=True)
    ]
    with pytest.raises(InputError, match="unphased diploids"):
        read(write_file(format_fasta(diploids)), model="hky")
    rng = np.random.default_rng(seed)
    rows[rng.integers(20, size=12), rng.integers(500, size=12)] = rng.choice(list("RYKM"), 12)
    assert read(write_file(format_fasta(rows))).loci[0].n == 20


@pytest.mark.parametrize("length", [20, 30])
@pytest.mark.parametrize("shift", [-3, 1])
@pytest.mark.parametrize("start", [0, 240, 470])
def test_a_short_shifted_run_is_refused_with_its_sites(write_file, length, shift, start):
    rows = simulate_sequences(8, 0.005, seed=1)
    run = "".join(np.roll(list(rows[3]), shift)[start : start + length])
    rows[3] = rows[3][:start] + run + rows[3][start + length :]
    with pytest.raises(
        InputError, match=rf"'s3' is unaligned at sites .* by {abs(shift)}"
    ) as error:
        read(write_file(format_fasta(rows)))
    assert abs(int(str(error.value).split("sites ")[1].split()[0]) - start) < 8


@pytest.mark.parametrize("theta", [0.02, 0.1])
def test_aligned_divergent_sequences_are_not_taken_for_shifted(write_file, theta):
    assert read(write_file(format_fasta(simulate_sequences(20, theta, 2, 20_000)))).loci[0].n == 20
