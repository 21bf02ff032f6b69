"""A scenario's observed data, which are read while planning so that a bad file stops the study."""

from pathlib import Path

from popmc.errors import InputError
from popmc.study.config.specs import Design, FitSpec
from popmc.study.config.validation import reject_key


def describe_observed_data(key: str, files: tuple[Path, ...], fit: FitSpec) -> tuple[Design, float]:
    """Return the data's model and dimensions, and a rough estimate of θ to centre the grid on."""
    from popmc.theta.diversity import estimate_data_diversity
    from popmc.theta.reading import read

    try:
        data = read(list(files), **fit.model_options)
    except InputError as error:
        reason = str(error).replace("`", "'")  # else they would be shown as command-line flags
        reject_key(f"{key}.data", f"{reason} Options for reading go under 'fit'.")
    design: Design = {"model": data.model_name, "n": max(locus.n for locus in data.loci)}
    design |= {"loci": len(data.loci), "sites": max(getattr(one, "sites", 1) for one in data.loci)}
    watterson, heterozygosity = estimate_data_diversity(data)
    if "watterson" in data.details:
        theta = watterson
    else:
        # Homozygosity is (1 + 2θ)^(−1/2) under stepwise mutation, and 1/(1 + θ) without homoplasy.
        inverse = 1 / max(1 - heterozygosity, 1 / design["n"])
        theta = (inverse**2 - 1) / 2 if data.model_name == "stepwise" else inverse - 1
    return design, float(f"{theta or 1 / design['sites']:.2g}")
