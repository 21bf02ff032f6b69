"""Known factors by which unlinked loci differ in effective size or in mutation rate.

In its own mutation units, a locus with size factor c and rate factor r has θ(t) = c·r·θ_0(t/r),
where θ_0 is the shared history. At constant size only the product c·r matters.
"""

from dataclasses import replace

import numpy as np

from popmc.arrays import Floats
from popmc.errors import InputError
from popmc.io.text import format_list
from popmc.theta.locus import Data


def apply_locus_factors(data: Data, scales: Floats | None, rates: Floats | None) -> Data:
    """Return `data` with `scales` as each locus's `size_factor`, and `rates` as `rate_factor`."""
    for parameter, field, description, values in (
        ("locus_scales", "size_factor", "effective size", scales),
        ("locus_rates", "rate_factor", "mutation rate", rates),
    ):
        if values is None:
            continue
        if len(values) != len(data.loci):
            raise InputError(
                f"`{parameter}`: expected one value for each of the {len(data.loci)} unlinked loci "
                f"of {data.source}, not {len(values)}."
            )
        pairs = zip(data.loci, np.asarray(values).tolist(), strict=True)
        note = (
            f"Relative {description} of each locus: {format_list([f'{v:g}' for v in values])}. "
            "Results are for a locus whose factor is 1."
        )
        data = replace(
            data,
            loci=tuple(replace(locus, **{field: value}) for locus, value in pairs),
            notes=(*data.notes, note),
            details=data.details | {parameter: np.asarray(values).tolist()},
        )
    return data
