"""Files that another reading would turn into a plausible wrong sample, beside their valid twins."""

import msprime
import pytest
from reading_cases import format_fasta, format_nexus, format_vcf, summarise_loci

from popmc.errors import InputError
from popmc.theta.reading import read

ROWS = ["ACGTACGTAAGG", "ACGTACGTAAGC", "ACTTACGTAAGC", "ACTTACGTACGC"]
TRAITS = "begin traits; traitlabels A; matrix\nHap_1 3\nHap_2 2\nHap_3 1\nHap_4 1\n{}end;"
SNPS = ["1 5 A C . 0|1 0|0", "1 90 G T . 0|0 1|1"]


def format_titles(title):
    return "".join(f">{title.format(i)}\n{row}\n" for i, row in enumerate(ROWS, 1))


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("a 9 12 21 21 / b 12 12 20 21 / c 10 13 20 23", "half of a diploid"),
        (" / ".join(f"{101 + 3 * i} 9 {10 + i % 3}" for i in range(8)), "half of a diploid"),
        ("id,D1a,D1b / a,12,14 / b,12, / c,13,14 / d,13,", "homozygote's allele twice"),
        ("id,D1 / a,12_14 / b,12_12 / c,12_14", "unphased genotypes"),
        ("id,D1 / a,7-9 / b,8-8 / c,7-9", "unphased genotypes"),
        ("id,D1 / a,120.124 / b,120.120 / c,120.124", "unphased genotypes"),
        ("allele / A / -9 / B / B", "-9 looks like a code for missing"),
        ("T / D1 / D2 / Pop / a, 102 1011 / b, 303 1212", "drops the zero"),
        (format_titles("Haplotype_{}"), "collapsed"),
        (format_titles("s{}").replace("s1", "s1;size=5"), "'s2' has no count"),
        (format_nexus(ROWS, after=TRAITS.format("Hap_5 4\n;")), "5 rows for 4 sequences"),
        (format_nexus(ROWS, datatype="dna transpose"), "transposed"),
        (format_fasta(["ACGTACGTAR"] * 6 + ["ACGTACGTAA"] * 14), "unphased diploids"),
        (format_fasta(["RCGYACGTAM", "ACKTAYGTRA"]), "unphased diploids"),
        ("F1 a 0 0 1 -9 A G C C / F2 b 0 0 2 -9 A A C T", "the PLINK format"),
        ("1 / 1 / D1 / 2 120 124 / Kent / 2 / a 120124 / b 120120 / ", "the GENETIX format"),
        ("rs#\talleles\ta / rs1\tA/G\tAG", "the HapMap format"),
        ("[loci]=1 / [populations]=1 / [pop]=1 / 1 20 2 5 15", "the BayeScan format"),
        ("1 observations / d0_0 d0_1 / 900 12", "the fastsimcoal SFS format"),
        ("PileUp /  MSF: 4 Type: N Check: 1 .. / // / a ACGT / b ACGA", "the MSF format"),
        ("##maf version=1 / a score=1 / s hg.chr1 1 4 + 9 ACGT", "the MAF format"),
        ("##gff-version 3 / c\ts\tgene\t1\t9", "the GFF format"),
    ],
    ids=lambda value: value[-24:],
)
def test_the_refusal_names_the_cause(write_file, text, reason):
    with pytest.raises(InputError, match=reason):
        read(write_file(text), loci="unlinked")


@pytest.mark.parametrize(
    ("text", "twin", "options"),
    [
        (
            "m1 9 21 / m2 12 20 / m3 10 20 / m4 9 20",
            "D,E / 9,21 / 12,20 / 10,20 / 9,20",
            {"loci": "linked"},
        ),
        ("allele / A / #NV / B / B", "allele / A / B / B", {}),
        ("id,HLA / a,A*01:01/A*02:01 / b,A*01:01/A*01:01", "allele / a / a / a / b", {}),
        (format_titles("H{0} (n={0})"), format_titles("H{0};size={0}"), {}),
        (
            format_nexus(ROWS, after=TRAITS.format("")),
            format_fasta([ROWS[i] for i in (0, 0, 0, 1, 1, 2, 3)]),
            {},
        ),
        (
            format_vcf("1 5 A C . 0|1:9 0/0:0", SNPS[1], field=("DP", "1", "Integer")),
            format_vcf("1 5 A C . 0|1 ./.", SNPS[1]),
            {"sites": 100},
        ),
    ],
    ids=lambda value: value[-24:] if isinstance(value, str) else "",
)
def test_a_file_gives_the_data_of_its_twin(write_file, text, twin, options):
    expected = summarise_loci(read(write_file(twin), **options))
    assert summarise_loci(read(write_file(text), **options)) == expected


def test_invariant_empty_contigs_are_never_ignored(write_file):
    path = write_file(format_vcf(*SNPS, header="##contig=<ID=1>\n##contig=<ID=2>\n"))
    options = {"sites": 100, "empty_contigs": "invariant"}
    with pytest.raises(InputError, match="there are 2 loci"):
        read(path, **options)
    assert len(read(path, loci="unlinked", **options).loci) == 2
    assert read(path, loci="linked", **options).loci[0].sites == 100
    with pytest.raises(InputError, match="only to VCF"):
        read(write_file(format_fasta(ROWS)), **options)


def test_recurrent_mutation_among_labels_is_not_read_as_infinite_sites(tmp_path):
    model = msprime.MatrixMutationModel(["x", "y"], [1, 0], [[0, 1], [1, 0]])
    trees = msprime.sim_ancestry(5, sequence_length=1, random_seed=2)
    msprime.sim_mutations(trees, rate=2, model=model, random_seed=2).dump(tmp_path / "a.trees")
    with pytest.raises(InputError, match="mutated more than once"):
        read(tmp_path / "a.trees")


def test_a_simulated_locus_with_no_mutation_has_one_allele(tmp_path, write_file):
    msprime.sim_ancestry(2, sequence_length=1, random_seed=2).dump(tmp_path / "a.trees")
    expected = summarise_loci(read(write_file("allele,count / 12,4")))
    assert summarise_loci(read(tmp_path / "a.trees", model="stepwise")) == expected
    with pytest.raises(InputError, match="no site"):
        read(write_file("ms 3 1 -t 1 / 1 2 3 / // / segsites: 0 / "), model="k-alleles")
