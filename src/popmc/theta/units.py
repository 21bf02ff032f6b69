"""Converting θ and mutation units to effective sizes, generations and years.

With μ mutations per generation (per site for alignments, and otherwise per locus), a population of
N individuals has θ = 2·ploidy·N·μ, and t mutation units are t/μ generations.
"""

from typing import Any, NamedTuple

from popmc.arrays import Floats
from popmc.errors import InputError
from popmc.io.text import quote_value
from popmc.theta.models.options import parse_numbers


class Units(NamedTuple):
    """The validated options."""

    mutation_rate: float
    ploidy: int
    generation_time: float | None = None
    """In years."""

    def convert_theta(self, theta: Any) -> Any:
        """Return the effective number of individuals, for a number or an array."""
        return theta / (2 * self.ploidy * self.mutation_rate)

    def convert_time(self, time: Floats) -> dict[str, Floats]:
        """Return the time in "generations" and, if the generation time is known, in "years"."""
        times = {"generations": time / self.mutation_rate}
        if self.generation_time:
            times["years"] = times["generations"] * self.generation_time
        return times


def parse_units(mutation_rate: Any, ploidy: Any, generation_time: Any) -> Units | None:
    """Validate a caller's options. Returns None if none is given."""
    if mutation_rate is None:
        for name, value in (("ploidy", ploidy), ("generation_time", generation_time)):
            if value is not None:
                raise InputError(f"`{name}` converts units only together with `mutation_rate`.")
        return None
    if ploidy is None:
        raise InputError(
            "`mutation_rate` needs `ploidy`, which changes the effective size twofold. Give "
            "`ploidy=1` for haploid loci (mitochondria, viruses) or `ploidy=2` for diploid ones."
        )
    if str(ploidy) not in ("1", "2"):
        raise InputError(f"`ploidy`: expected 1 or 2, not {quote_value(ploidy)}.")
    rate = float(parse_numbers(mutation_rate, "`mutation_rate`", 1)[0])
    if not 1e-15 <= rate < 1:
        raise InputError(
            f"`mutation_rate`: expected a rate per generation from 1e-15 to below 1, not {rate:g}."
        )
    if generation_time is not None:
        generation_time = float(parse_numbers(generation_time, "`generation_time`", 1)[0])
        if generation_time <= 0:
            raise InputError(f"`generation_time`: expected years above 0, not {generation_time:g}.")
    return Units(rate, int(ploidy), generation_time)


def format_quantity(value: float) -> str:
    """Format to three significant digits, with thousands separators up to a trillion."""
    return f"{float(f'{value:.3g}'):,.0f}" if 100 <= abs(value) < 1e12 else f"{value:.3g}"


def format_interval(
    estimate: float | None, lower: float | None, upper: float | None, unit: str = ""
) -> str:
    """Format an estimate with its 95% interval. None is a value that does not exist."""
    texts = [
        missing if value is None else format_quantity(value)
        for value, missing in ((estimate, "no estimate"), (lower, "no bound"), (upper, "no bound"))
    ]
    return f"{texts[0]}{unit} (95% interval {texts[1]} to {texts[2]})"
