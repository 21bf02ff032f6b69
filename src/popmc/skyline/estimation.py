"""`popmc skyline` as a function."""

from typing import Any

from popmc.errors import InputError
from popmc.io.output import PathLike, check_destination
from popmc.montecarlo.options import ProgressCallback, parse_run_options
from popmc.skyline.result import OUTPUT_FILES, SkylineResult
from popmc.skyline.sampler import HistoryChains, create_prior, is_converged
from popmc.theta.estimation import load_data
from popmc.theta.method import Settings
from popmc.theta.multistate.pilot_run import PilotRun
from popmc.theta.options import validate_data_size
from popmc.theta.units import parse_units


def estimate(
    data: Any,
    *,
    mutation_rate: float | None = None,
    ploidy: int | None = None,
    generation_time: float | None = None,
    draws: int | None = None,
    seed: int | None = None,
    threads: int | None = None,
    out: PathLike | None = None,
    progress: ProgressCallback | None = None,
    **read_options: Any,
) -> SkylineResult:
    """Estimate θ(t), averaged over histories with any number of changes in size.

    `data` and `read_options` are those of `popmc.theta.estimate`. `mutation_rate` (per generation)
    and `ploidy` add effective sizes and generations, and `generation_time` adds years. Without
    `draws`, the chains run until θ(t) has 1,000 effective draws and R-hat under 1.01 at every
    reported time; if they cannot, the result is not `precise` and has no estimates.
    """
    units = parse_units(mutation_rate, ploidy, generation_time)
    options = parse_run_options(draws=draws, seed=seed, threads=threads, progress=progress)
    data = load_data(data, read_options)
    validate_data_size(data)
    if not any(locus.is_polymorphic for locus in data.loci):
        raise InputError(
            f"{data.source}: the data do not vary, so they have no time scale for a history. "
            "popmc theta gives an upper bound on θ."
        )
    if out is not None:
        check_destination(out, OUTPUT_FILES, data.details.get("files", ()))

    pilot_run = PilotRun(data.loci, Settings(options.seed, threads=options.threads))
    chains = HistoryChains(pilot_run.chains, create_prior(pilot_run), options.seed, options.threads)
    sample = chains.sample_draws(options)
    converged = is_converged(sample)
    result = SkylineResult(
        data, sample, options.seed, units, converged, precise=converged or draws is not None
    )
    if out is not None:
        result.write(out)
    return result
