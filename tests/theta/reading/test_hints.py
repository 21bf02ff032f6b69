"""Following a refusal's hint gives the clean file's data, and never the same refusal."""

import pytest
from reading_cases import format_fasta, format_nexus, format_vcf, parse_hints, summarise_loci

from popmc.errors import InputError
from popmc.theta.reading import read

SNPS = ["1 5 A C . 0|1 0|0", "1 90 G T . 0|0 1|1"]
POLARISED = format_vcf("1 5 A C AA=A 0|1 0|0", "1 90 G T AA=G 0|0 1|1")
GVCF = format_vcf("1 1 A . END=4 0|0 0|0", SNPS[0], "1 6 A . END=89 0|0 0|0", SNPS[1])
TWO_CONTIGS = ["1 5 A C AA=A 0|1 0|0", "2 5 A C AA=A 0|0 1|1"]
MS = "ms 3 {} -t 1 / 1 2 3 /  / // / segsites: 2 / positions: 0.1 0.2 / 10 / 01 / 00"
GENEPOP = "Cats / D1 / Pop / x, 0912 / Pop / y, 1212"
REPEATS = "allele / 37 / 38 / 40"


def read_refusal(path, options):
    with pytest.raises(InputError) as error:
        read(path, **options)
    return str(error.value)


# Each case has the file, its options, values for N and NAME, and then for each hinted option in
# turn a clean file with the options under which it holds the same data.
@pytest.mark.parametrize(
    ("text", "options", "placeholders", "twins"),
    [
        (format_vcf(*SNPS), {}, {"N": 90}, [(POLARISED, {}), (GVCF, {"model": "hky+g"})]),
        (GVCF, {}, {}, [(POLARISED, {}), (POLARISED, {"model": "hky+g", "sites": 90})]),
        (
            format_vcf(*SNPS, "1 200 T . . 0|0 0|0"),
            {"model": "jc69"},
            {"N": 400},
            [(format_vcf(*SNPS, "1 7 T A . 0|0 0|0"), {"model": "jc69", "sites": 400})],
        ),
        (
            format_vcf(*TWO_CONTIGS, header="##contig=<ID=1>\n##contig=<ID=2>\n##contig=<ID=3>\n"),
            {"loci": "unlinked"},
            {},
            [
                (format_vcf(*TWO_CONTIGS, "3 5 A C AA=A 0|0 0|0"), {"loci": "unlinked"}),
                (format_vcf(*TWO_CONTIGS), {"loci": "unlinked"}),
            ],
        ),
        (MS.format("1 -r 1 9"), {}, {}, [(MS.format(1), {})]),
        (
            format_fasta(["AG", "CG", "CT", "CT"]),
            {"model": None, "frequencies": "1e-6,1e-6,1e-6,1"},
            {"N": 5},
            [(format_fasta(["AGTTT", "CGTTT", "CTTTT", "CTTTT"]), {"model": "hky+g"})],
        ),
        (GENEPOP, {}, {"NAME": "x"}, [("allele / a / b", {}), ("allele / a / b / b / b", {})]),
        ("allele / 148 / 152 / 160", {}, {"N": 4}, [(REPEATS, {})]),
        ("allele / 9 / 9.3 / 9.3", {}, {}, [("allele / a / b / b", {})]),
        ("haplotype,count / 1,2 / 2,1", {}, {}, [("allele / a / a / b", {})]),
        (
            "D1,D2 / 11,20 / 12,20 / 12,23",
            {},
            {},
            [
                ("id,a,b / x,11,20 / y,12,20 / z,12,23", {"loci": "linked"}),
                ("locus,allele / a,11 / a,12 / a,12 / b,20 / b,20 / b,23", {"loci": "unlinked"}),
            ],
        ),
    ],
    ids=lambda value: value[-24:] if isinstance(value, str) else "",
)
def test_each_hinted_option_gives_the_data_of_the_clean_file(
    write_file, text, options, placeholders, twins
):
    path = write_file(text)
    hints = parse_hints(read_refusal(path, options), **placeholders)
    for hint, (twin, twin_options) in zip(hints, twins, strict=True):
        expected = read(write_file(twin, "twin"), **twin_options)
        assert summarise_loci(read(path, **options | hint)) == summarise_loci(expected)


@pytest.mark.parametrize(
    ("text", "hint", "edit", "twin"),
    [
        ("allele / 11 / 12 / -9", "Leave such cells blank", ("-9", ""), "allele / 11 / 12"),
        ("allele / a / b / #REF!", "leave it blank", ("#REF!", ""), "allele / a / b"),
        ("A,2 / B,1", "allele,count", ("A,2", "allele,count / A,2"), "allele / A / A / B"),
        ("allele,Kent / 9,2 / 8,1", "Name it 'count'", ("Kent", "count"), "allele / 9 / 9 / 8"),
        ("allele,freq / a,60 / b,40", "named 'count'", ("freq", "count"), "allele,n / a,60 / b,40"),
        (
            "county,D1 / Kent,9 / Kent,8",
            "Name it 'id' or 'population'",
            ("county", "population"),
            "allele / 9 / 8",
        ),
        ("id,D1 / a,120124", "with a slash", ("120124", "20/24"), "allele / 20 / 24"),
        (
            "a 14 9 / a 14 12 / b 14 12 / b 14 13",
            "names of the loci",
            ("a 14 9", "D1 D2 / a 14 9"),
            "D1,D2 / 14,9 / 14,12 / 14,12 / 14,13",
        ),
        (
            "a 1 9 12 / b 1 12 13",
            "id,pop,L1a,L1b",
            ("a 1 9", "id pop L1a L1b / a 1 9"),
            "allele / 9 / 12 / 12 / 13",
        ),
        (
            format_vcf("1 3 AT A AA=? 0|1 0|0", TWO_CONTIGS[0]),
            "Remove indels",
            ("1\t3\t.\tAT\tA\t.\t.\tAA=?\tGT\t0|1\t0|0\n", ""),
            format_vcf(TWO_CONTIGS[0]),
        ),
        (
            format_nexus(["AAAAAC", "AAAAAG", "AAAACG", "AAAACT"]),
            "rename them",
            ("Hap_", "mouse"),
            format_fasta(["AAAAAC", "AAAAAG", "AAAACG", "AAAACT"]),
        ),
    ],
    ids=lambda value: value[-24:] if isinstance(value, str) else "",
)
def test_each_hinted_edit_gives_the_data_of_the_clean_file(write_file, text, hint, edit, twin):
    options = {"loci": "unlinked"}
    assert hint in read_refusal(write_file(text), options)
    expected = summarise_loci(read(write_file(twin), **options))
    assert summarise_loci(read(write_file(text.replace(*edit)), **options)) == expected
