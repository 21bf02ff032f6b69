"""VCF files, tree sequences and ms output give the sites that were sequenced or simulated."""

import msprime
import numpy as np
import pytest
from reading_cases import format_vcf, list_columns, summarise_loci

from popmc.errors import InputError
from popmc.theta.reading import read

SNP = "1 20 C T AA=C 0|0 1|0"


@pytest.mark.parametrize("options", [{"sites": 100}, {"ancestral": "ref"}])
@pytest.mark.parametrize(
    ("records", "clean"),
    [
        (["1 10 ACG GCA . 0|1 0|0"], ["1 10 A G . 0|1 0|0", "1 12 G A . 0|1 0|0"]),
        (["1 10 AC GC,AT . 0|1 0|2"], ["1 10 A G . 0|1 0|0", "1 11 C T . 0|0 0|1"]),
        (["1 10 CTT ATT,C . 0|1 0|0"], ["1 10 C A . 0|1 0|0"]),
        (["1 10 A G,<NON_REF> . 0|1 0|0"], ["1 10 A G . 0|1 0|0"]),
    ],
)
def test_long_records_equal_their_single_sites(write_file, records, clean, options):
    expected = summarise_loci(read(write_file(format_vcf(*clean, SNP)), **options))
    assert summarise_loci(read(write_file(format_vcf(*records, SNP)), **options)) == expected


def test_a_deletion_is_one_mutation_however_many_records_it_spans(write_file):
    records = ["1 10 ATT A . 0|1 0|0", "1 11 T * . 0|1 0|0", "1 12 T * . 0|1 0|0", SNP]
    assert read(write_file(format_vcf(*records)), ancestral="ref").details["variable_sites"] == 2


def test_split_records_at_one_position_are_one_column(write_file):
    split = read(write_file(format_vcf("1 5 A C . 0|1 0|0", "1 5 A G . 0|0 0|1")), sites=9)
    joined = read(write_file(format_vcf("1 5 A C,G . 0|1 0|2")), sites=9)
    assert list_columns(split) == list_columns(joined)


@pytest.mark.parametrize(
    "text",
    [
        format_vcf("1 5 A C . 0|1:LowDP 0|0:q10", SNP, field=("FT", "1", "String")),
        format_vcf("1 5 A C . 7 9", SNP, field=("DP", "1", "Integer")).replace("GT\t7", "DP\t7"),
    ],
    ids=["FT", "no GT"],
)
def test_failed_or_absent_calls_are_missing(write_file, text):
    columns = list_columns(read(write_file(text), sites=10))
    assert (len(columns), columns.count((4, 4, 4, 4))) == (10, 1)


@pytest.mark.parametrize("alt", [".", "<*>", "<NON_REF>"])
def test_reference_blocks_and_invariant_records_give_the_length(write_file, alt):
    blocks = [f"1 1 A {alt} END=19 0|0 0|0", SNP, f"1 21 G {alt} END=50 0|0 .|."]
    uncalled = f"1 51 G {alt} END=90 .|. .|."
    columns = list_columns(read(write_file(format_vcf(*blocks, uncalled)), model="jc69"))
    assert (len(columns), sum(column[2:] == (4, 4) for column in columns)) == (50, 30)
    every_site = [f"1 {position} A {alt} . 0|0 0|0" for position in range(1, 20)]
    details = read(write_file(format_vcf(*every_site, SNP)), model="jc69").details
    assert (details["sites"], details["variable_sites"]) == (20, 1)


def test_declared_contigs_of_the_stated_length_are_invariant_loci(write_file):
    header = "".join(f"##contig=<ID={i},length=200>\n" for i in (1, 2, 3, 4))
    path = write_file(format_vcf(SNP, "3 9 A G AA=A 0|1 0|0", header=header))
    data = read(path, sites=200, loci="unlinked")
    assert [locus.is_polymorphic for locus in data.loci] == [True, False, True, False]
    assert data.details["watterson"] == pytest.approx(2 / (1 + 1 / 2 + 1 / 3) / 800)
    assert read(write_file(format_vcf(SNP, header=header))).details["loci"] == 1


@pytest.mark.parametrize(
    ("field", "first", "second"),
    [
        (("PS", "1", "String"), "x", "y"),
        (("PS", "1", "Integer"), ".", "9"),
        (("PSL", ".", "String"), "x,x", "y,y"),
    ],
)
def test_phase_sets_must_agree_within_a_contig(write_file, field, first, second):
    def read_records(contig, name):
        records = f"1 5 A C AA=A 0|1:{first} 0|0:.", f"{contig} 9 A C AA=A 0|1:{name} 0|0:."
        return read(write_file(format_vcf(*records, field=field)), loci="unlinked")

    assert read_records(1, first).details["variable_sites"] == 2
    assert read_records(2, second).details["loci"] == 2
    with pytest.raises(InputError, match="phase sets"):
        read_records(1, second)


def test_stacked_slim_mutations_and_polarised_indels_are_sites(write_file):
    stacked = format_vcf("1 5 A T . 0|1 0|0", "1 5 A T . 0|0 0|1", header="##source=SLiM\n")
    assert read(write_file(stacked)).details["variable_sites"] == 2
    for ancestral, derived in [("T", [0, 0, 0, 1]), ("-", [1, 1, 1, 0])]:
        path = write_file(format_vcf(f"1 5 CT C AA={ancestral}|T|-|unsure 0|0 0|1"))
        assert read(path).loci[0].haplotypes[:, 0].tolist() == derived


@pytest.mark.parametrize(
    "text",
    [
        "scrm 3 1 -t 2 -oSFS / 123 /  / // / {} / SFS: 2 0",
        "// Initial random seed: / 16 /  / // RunInitializeCallbacks(): / "
        "initializeRecombinationRate(0); /  / // Starting run at tick <start>: / 1 /  / // / {}",
        "ms 5 1 -t 2 -I 2 3 2 1.0 / 1 2 3 /  / // / {} / 11 / 11",
    ],
)
def test_text_around_ms_haplotypes_is_not_data(write_file, text):
    path = write_file(text.format("segsites: 2 / positions: 0.1 0.2 / 10 / 01 / 00"))
    data = read(path, population="1" if "-I" in text else None)
    assert data.loci[0].haplotypes.tolist() == [[1, 0], [0, 1], [0, 0]]


@pytest.fixture
def simulate_file(tmp_path):
    def simulate_trees(model, rate, length=1, samples=10, **ancestry):
        if "demography" not in ancestry:
            ancestry["population_size"] = 1
        trees = msprime.sim_ancestry(
            samples, ploidy=1, sequence_length=length, random_seed=1, **ancestry
        )
        trees = msprime.sim_mutations(trees, rate, model=model, random_seed=1)
        trees.dump(tmp_path / "sample.trees")
        return trees, tmp_path / "sample.trees"

    return simulate_trees


def test_a_tree_sequence_of_one_site_gives_labels_or_repeat_counts(simulate_file):
    trees, path = simulate_file(msprime.InfiniteAlleles(), 100, samples=200)
    (locus,) = read(path).loci
    assert trees.num_mutations > 127
    assert locus.model_name == "infinite-alleles"
    counts = np.unique(trees.genotype_matrix(), return_counts=True)[1]
    assert sorted(np.bincount(locus.patterns[:, 0])) == sorted(counts)

    trees, path = simulate_file(msprime.SMM(lo=60, hi=90), 3)
    (locus,) = read(path).loci
    repeats = next(trees.variants()).states().astype(int)
    assert locus.model_name == "stepwise"
    assert np.ptp(locus.patterns[:, 0] - repeats) == 0 < np.ptp(repeats)


def test_recurrent_binary_sites_have_two_alleles_over_the_whole_length(simulate_file):
    trees, path = simulate_file(msprime.BinaryMutationModel(), 0.1, length=60)
    columns = list_columns(read(path))
    assert trees.num_sites < min(60, trees.num_mutations)
    assert len(columns) == 60
    assert set(columns) == {(0,) * 10, *map(tuple, trees.genotype_matrix(alleles=("0", "1")))}


def test_stacked_mutations_are_each_a_segregating_site(simulate_file):
    trees, path = simulate_file(msprime.SLiMMutationModel(type=1), 0.5, length=10)
    assert read(path).details["variable_sites"] == trees.num_mutations > trees.num_sites


def test_a_deleted_interval_is_not_recombination(simulate_file):
    trees, path = simulate_file("jc69", 0.003, length=1000)
    trees.delete_intervals([[100, 400]]).dump(path)
    assert read(path).loci[0].n == 10
    assert read(path, model="jc69").details["sites"] == 700


def test_a_tree_sequence_gives_the_chosen_population(simulate_file):
    demography = msprime.Demography.island_model([1, 1], 1)
    _, path = simulate_file("jc69", 0.001, 1000, {0: 4, 1: 6}, demography=demography)
    with pytest.raises(InputError, match="'pop_0', 'pop_1'"):
        read(path)
    assert [read(path, population=name).loci[0].n for name in ("pop_1", "all")] == [6, 10]


@pytest.mark.parametrize(
    ("ancestry", "reason"),
    [
        ({"end_time": 0.1}, r"has \d+ roots"),
        ({"samples": [msprime.SampleSet(3), msprime.SampleSet(3, time=1)]}, "differ in age"),
        ({"recombination_rate": 0.01}, "recombination"),
    ],
)
def test_a_tree_sequence_that_is_no_coalescent_tree_is_refused(simulate_file, ancestry, reason):
    with pytest.raises(InputError, match=reason):
        read(simulate_file("jc69", 0.001, 1000, **ancestry)[1])
