"""Every format of one sample gives the same locus, and misleading ones are refused."""

import gzip
import io
from pathlib import Path

import msprime
import numpy as np
import pytest
import tskit
from Bio import AlignIO
from hypothesis import given, settings
from hypothesis import strategies as st
from reading_cases import format_fasta, format_vcf, list_columns

from popmc.errors import InputError
from popmc.theta.models.infinite_sites import find_incompatible_sites
from popmc.theta.reading import read

WOODMOUSE = Path(__file__).parents[3] / "examples" / "woodmouse.fasta"


@pytest.fixture(scope="module")
def mice():
    return [str(record.seq).upper() for record in AlignIO.read(WOODMOUSE, "fasta")]


@pytest.mark.parametrize(
    "format", ["phylip", "phylip-relaxed", "phylip-sequential", "nexus", "clustal"]
)
@pytest.mark.parametrize("pack", [str.encode, lambda text: gzip.compress(text.encode())])
def test_every_alignment_format_gives_the_same_columns(write_file, format, pack):
    alignment = AlignIO.read(WOODMOUSE, "fasta")
    for record in alignment:
        record.annotations["molecule_type"] = "DNA"
    assert list_columns(
        read(write_file(pack(format_alignment(alignment, format))))
    ) == list_columns(read(WOODMOUSE))


def format_alignment(alignment, format):
    text = io.StringIO()
    AlignIO.write(alignment, text, format)
    return text.getvalue()


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff>a\r\nacgu acgu\r\n\r\nAC\r\n>b\r\nACGTACGTAA",
        ">a\nACGTACGTAC\n>b\n.........A\n",
        "2 10\nMus domestACGTACGTAC\nMus spretuACGTACGTAA\n",
        " 2 10\nMus_domesticus ACGTA\nMus_spretus ACGTA\n\nCGTAC\nCGTAA\n",
        "2 10\na         ACGTA\nCGTAC\nb         ACGTA\nCGTAA\n",
        "2 10\nMus_domesticus ACGTA\nCGTAC\nMus_spretus ACGTA\nCGTAA\n",
        "CLUSTAL W (1.83)\n\na    ACGTA\nb    ACGTA\n     *****\n\n"
        "a    CGTAC\nb    CGTAA\n     **** \n",
        "2 10\na ACGTACGTAC\nb .........A\n",
        "#NEXUS\nbegin data; dimensions ntax=2 nchar=10; format datatype=dna matchchar=.;\n"
        "matrix\n'a 1' ACGTACGTAC [remark]\nb .........A\n;\nend;\n",
        "haplotype,count\nACGTACGTAC,1\nACGTACGTAA,1\n",
    ],
)
def test_dialects_give_the_same_columns(write_file, text):
    expected = list_columns(read(write_file(format_fasta(["ACGTACGTAC", "ACGTACGTAA"]))))
    assert list_columns(read(write_file(text))) == expected


def test_nexus_sets_of_bases_are_ambiguity_codes(write_file):
    nexus = "#NEXUS\nbegin data; dimensions ntax=2 nchar=4; format datatype=dna;\nmatrix\n"
    sets = read(write_file(nexus + "a ACG{AG}\nb AC{c g t}A\n;\nend;\n"))
    assert list_columns(sets) == list_columns(read(write_file(format_fasta(["ACGR", "ACBA"]))))


def test_ambiguity_codes_allow_the_bases_that_they_stand_for(write_file):
    from Bio.Data.IUPACData import ambiguous_dna_values

    for letter, bases in (ambiguous_dna_values | {"-": "ACGT", "?": "ACGT"}).items():
        (locus,) = read(write_file(format_fasta([letter + "A", "AA", "AA"])), model="jc69").loci
        assert locus.state_masks[locus.patterns[0].max()].tolist() == [
            base in bases for base in "ACGT"
        ]


def test_variable_columns_alone_need_their_length_or_a_model(write_file, mice):
    variable = [site for site in zip(*mice, strict=True) if len(set(site) - {"N"}) > 1]
    for extra in ([], [("A",) * 15] * 3):
        with pytest.raises(InputError, match=r"far too high.*`sites"):
            read(write_file(format_fasta(zip(*variable, *extra, strict=True))))
    path = write_file(format_fasta(zip(*variable, strict=True)))
    assert read(path, model="jc69").loci[0].sites == 56
    filled = read(path, sites="965", frequencies=[0.5, 0.2, 0.2, 0.1])
    assert (filled.details["sites"], filled.details["variable_sites"]) == (965, 56)
    assert list_columns(filled).count((0,) * 15) in (454, 455)
    with pytest.raises(InputError, match="more than `sites=50`"):
        read(path, sites=50)


@pytest.mark.parametrize("start", [0, 800])
def test_a_shifted_sequence_is_refused(write_file, mice, start):
    path = write_file(format_fasta([*mice[:5], mice[5][:start] + mice[5][start + 1 :] + "A"]))
    with pytest.raises(InputError, match=r"'s5'.*unaligned.*Align"):
        read(path)


@pytest.mark.parametrize("options", [{"model": "hky"}, {"sites": 2000}, {"ancestral": "s0"}])
def test_no_option_waives_the_refusal_of_a_shifted_tail(write_file, mice, options):
    path = write_file(format_fasta([*mice[:5], mice[5][:900] + mice[5][901:] + "A"]))
    with pytest.raises(InputError, match="'s5' is unaligned at sites"):
        read(path, **options)


@pytest.mark.parametrize("n", [2, 3, 30])
def test_unrelated_sequences_are_refused(write_file, n):
    with pytest.raises(InputError, match="unrelated"):
        read(write_file(format_fasta(np.random.default_rng(n).choice(list("ACGT"), (n, 300)))))


def test_identical_sequences_are_read(write_file):
    assert read(write_file(format_fasta(["ACGT"] * 5))).details["watterson"] == 0


@pytest.mark.parametrize(
    ("text", "options", "reason"),
    [
        ("2 4\na  ACGT\nb  AC–T\n", {}, "'–' in 'AC–T' is not a base"),
        (format_fasta(["MKLVEFPQ"] * 2), {"model": "jc69"}, "protein"),
        (format_fasta(["MKRSWYVHDAMKRS"] * 2), {}, "protein"),
        (format_fasta(["ACGT", "ACG", "ACGT"]), {}, "'s1' has 3 sites and the others 4"),
        (format_fasta(["ACGT", "AC*T"]), {}, "'s1' has '\\*' at site 3"),
        (format_fasta(["ACGT"]), {}, "only one"),
        (format_fasta(["NN", "--"]), {}, "no site"),
        (">a\n>b\n", {}, "no sequences"),
        ("3 4\na ACGT\nb ACGT\n", {}, "PHYLIP"),
        ("90000000 4\na ACGT\n", {}, "limit of 20,000 sequences"),
        ("LOCUS       X 4 bp\n", {}, "GenBank"),
        ("Dear reader\nthis is\nno data\n", {}, "no alignment|no column|loci"),
        (format_fasta(["AC", "AT"]), {"model": "infinite-sites"}, "ancestral"),
        (format_fasta(["AC", "AT"]), {"model": "jc69", "kappa": 2}, "`kappa` does not apply"),
        (format_fasta(["AC", "AT"]), {"frequencies": "1,1,1,1"}, "add up to 4"),
        (format_fasta(["AC", "AT"]), {"kappa": "nan"}, "expected a number"),
        (format_fasta(["AC", "AT"]), {"sites": 10**9}, "limit"),
        (format_fasta(["AC", "AT"]), {"modle": "hky"}, "no such option"),
        ("haplotype\n0011\n0101\n0110\n", {}, "sites [23] and [34] break infinite sites"),
        ("haplotype\n0011\n0?01\n", {}, "missing site 2"),
        ("haplotype,count\n1.01E+15,2\n11,1\n", {}, "saved as numbers"),
        ("ms 3 1 -t 2\n1 2 3\n\n//\nsegsites: 1\npositions: 0.5\n0\n1\n", {}, "expected 3"),
        ("ms 2 1 -t 2 -r 1 9\n\n//\nsegsites: 1\npositions: 0.5\n0\n1\n", {}, "recombination"),
        (format_vcf("1 5 A C AA=A 0/1 0|0"), {}, "position 5, sample 'ann'.* unphased"),
        (format_vcf("1 5 A C AA=A 1/1 0/0"), {}, "haploids"),
        (format_vcf("1 5 A C AA=A 0|1:5 0|0:5", "1 9 A C AA=A 0|1:9 0|0:5"), {}, "phase sets"),
        (format_vcf("1 5 A C . 0|1 0|0"), {}, "ancestral allele is unknown"),
        (format_vcf("1 5 A C AA=G 0|1 0|0"), {}, "ancestral allele is unknown"),
        (format_vcf("1 5 A C,G AA=A 0|1 0|2"), {}, "3 alleles"),
        (format_vcf("1 5 A C AA=A 0|1 .|.", "1 6 A C AA=A 0|0 0|1"), {}, "missing genotype"),
        (format_vcf("1 5 A C AA=A 0|1 0|3"), {}, "not in ALT"),
        (format_vcf("1 5 A C AA=A 0|1 1|0", "1 9 A C AA=A 1|1 0|0"), {}, "sites 5 and 9"),
        (format_vcf("1 5 A C AA=A 0 1", "2 5 A C AA=A 0 1"), {}, "`loci"),
        (format_vcf("1 5 A C . 0 1"), {"model": "jc69"}, "`sites"),
        (format_vcf("1 5 A C AA=A 0 1", "1 6 A C AA=A 0"), {}, "cannot read"),
        ("ACGTACGA\nACGTACGT\nACGTACGT\n", {"model": "jc69"}, "header or the first sample"),
        (format_vcf("1 5 A C AA=A 0|1 0", "1 6 A C AA=A 0|1 0|0"), {}, "ploidy changes"),
        (
            format_vcf("1 5 A C AA=A 0 1", "1 5 A C AA=A 0 1"),
            {},
            "position 5: one variant has 2 records",
        ),
        (format_vcf("1 5 A C AA=A . 1", "1 6 A C AA=A 1 ."), {}, "missing-to-ref"),
        (format_vcf("1 5 A C AA=A 0 1") * 2, {}, "line 8: a header line follows"),
        (format_vcf(), {}, "no record"),
    ],
    ids=lambda value: value[-24:] if isinstance(value, str) else "",
)
def test_misleading_input_is_refused_with_its_cause(write_file, text, options, reason):
    with pytest.raises(InputError, match=reason):
        read(write_file(text), **options)


def test_every_haplotype_format_gives_the_simulated_genotypes(write_file, tmp_path):
    trees = msprime.sim_ancestry(5, sequence_length=10**6, population_size=1, random_seed=1)
    trees = msprime.sim_mutations(trees, rate=1e-6, random_seed=1)
    truth = trees.genotype_matrix().T
    strings = ["".join(map(str, row)) for row in truth]
    trees.dump(tmp_path / "sample.trees")
    ms = io.StringIO()
    tskit.write_ms(trees, ms)
    texts = [
        trees.as_vcf(),
        ms.getvalue(),
        format_fasta(strings),
        "\n".join(",".join(map(str, row)) for row in [trees.sites_position, *truth]),
        "\n".join(strings),
        "\n".join(" ".join(row) for row in strings),
        "id,haplotype\n" + "".join(f"m{i},{int(row)}\n" for i, row in enumerate(strings)),
    ]
    paths = [write_file(text, f"file{i}") for i, text in enumerate(texts)]
    for path in [tmp_path / "sample.trees", *paths]:
        assert np.array_equal(read(path).loci[0].haplotypes, truth), path
    as_dna = read(tmp_path / "sample.trees", model="jc69")
    assert list_columns(as_dna) == list_columns(read(paths[0], model="jc69", sites=10**6))


def test_columns_of_n_in_place_of_invariant_ones_are_filled_to_the_length(write_file):
    trees = msprime.sim_ancestry(5, sequence_length=2000, population_size=1, random_seed=1)
    trees = msprime.sim_mutations(trees, rate=1e-3, random_seed=1)
    path = write_file(trees.as_fasta())
    with pytest.raises(InputError, match="`sites=N`"):
        read(path)
    assert list_columns(read(path, sites=2000)) == list_columns(
        read(write_file(trees.as_vcf()), sites=2000)
    )


def test_one_interval_cut_from_a_tree_sequence_has_its_own_length(tmp_path):
    trees = msprime.sim_ancestry(5, sequence_length=9000, population_size=1, random_seed=1)
    trees = msprime.sim_mutations(trees, rate=1e-3, random_seed=1).keep_intervals([[2000, 5000]])
    trees.dump(tmp_path / "cut.trees")
    assert read(tmp_path / "cut.trees").details["variable_sites"] == trees.num_sites
    assert read(tmp_path / "cut.trees", model="jc69").details["sites"] == 3000


def test_the_stated_ancestral_allele_is_zero(write_file):
    path = write_file(format_vcf("1 5 A C AA=c||| 0|1 1|1", "1 9 G T AA=G 0/0 1|0"))
    assert read(path).loci[0].haplotypes.T.tolist() == [[1, 0, 0, 0], [0, 0, 1, 0]]
    assert read(path, ancestral="ref").loci[0].haplotypes[:, 0].tolist() == [0, 1, 1, 1]
    outgroup = read(write_file(format_fasta(["ACT", "GCA", "ACA", "GCA"])), ancestral="s0")
    assert outgroup.loci[0].haplotypes.tolist() == [[1], [0], [1]]


def test_a_missing_genotype_keeps_its_index_among_the_chromosomes(write_file):
    path = write_file(format_vcf("1 5 A C . . 0|1", "1 7 AT A . 0|1 0|0", "1 9 G T . 1|0 0|0"))
    assert list_columns(read(path, sites=2, model="jc69")) == [(3, 2, 2, 2), (4, 4, 0, 1)]


def test_ms_replicates_are_unlinked_loci_even_with_no_sites(write_file):
    text = "ms 2 2 -t 1\n1 2 3\n\n//\nsegsites: 0\n\n//\nsegsites: 1\npositions: 0.3\n0\n1\n"
    assert [locus.haplotypes.shape for locus in read(write_file(text)).loci] == [(2, 0), (2, 1)]


def test_several_files_are_joined_by_name_or_kept_apart_as_the_user_says(write_file):
    paths = [
        write_file(">a\nAAC\n>b\nAAG\n>c\nAAG\n", "one"),
        write_file(">c\nTC\n>a\nTT\n>b\nTT\n", "two"),
    ]
    with pytest.raises(InputError, match="`loci"):
        read(paths)
    assert [locus.sites for locus in read(paths, loci="unlinked").loci] == [3, 2]
    whole = read(write_file(format_fasta(["AACTT", "AAGTT", "AAGTC"])))
    assert list_columns(read(paths, loci="linked")) == list_columns(whole)
    with pytest.raises(InputError, match="'a' is in only one"):
        read([paths[0], write_file(">b\nA\n>c\nA\n")], loci="linked")


@settings(derandomize=True, deadline=None)
@given(st.lists(st.lists(st.booleans(), min_size=5, max_size=5), min_size=1, max_size=5))
def test_a_conflict_is_found_exactly_when_two_sites_show_three_derived_gametes(sites):
    haplotypes = np.array(sites).T

    def is_incompatible(i, j):
        return {(0, 1), (1, 0), (1, 1)} <= set(map(tuple, haplotypes[:, [i, j]].tolist()))

    actual = find_incompatible_sites(haplotypes)
    assert (
        is_incompatible(*actual)
        if actual
        else not any(is_incompatible(*pair) for pair in np.ndindex(len(sites), len(sites)))
    )


@pytest.mark.parametrize(
    "table",
    [
        "Haplotype,Sequence,Count\nH1,TGC,2\nH2,CGC,1\nH3,TAT,1",
        "Haplotype,16093,16129,16223,N\nH1,T,G,C,2\nH2,C,.,.,1\nH3,.,A,T,1",
        "id,s1,s2,s3\na,T,G,C\nb,.,.,.\nc,C,.,.\nd,.,A,T",
        ">a\nTGC\n>b\nTGC\n>empty\n-N?\n>c\nCGC\n>d\nTAT",
    ],
)
def test_labels_dots_and_empty_sequences_leave_the_sample_as_it_is(write_file, table):
    plain = write_file(">a\nTGC\n>b\nTGC\n>c\nCGC\n>d\nTAT", "plain")
    expected, actual = (read(file, sites=300).loci[0] for file in (plain, write_file(table)))
    assert actual.patterns.tolist() == expected.patterns.tolist()
    assert actual.repeats.tolist() == expected.repeats.tolist()
