"""The reliability of a mean of independent weights, given their exact second moment."""

import numpy as np

from popmc.arrays import Bools, Floats
from popmc.montecarlo.weights import MIN_ESS

MIN_VARIANCE_FRACTION = 0.6
"""The lower bound on the sample variance of the weights, as a fraction of the true variance."""

_SOLVER_ERROR = 1e-7


def flag_reliable_points(moment: Floats, se: Floats, draws: int) -> Bools:
    """Return where the true ESS, `draws`/`moment`, is sufficient and `se` is not underestimated.

    `moment` is E[w²]/E[w]². A run without the large weights underestimates both the mean and its
    standard error, which no diagnostic computed from that run can detect.
    """
    has_sufficient_ess = moment * MIN_ESS <= draws
    return has_sufficient_ess & (
        np.square(se) * draws >= MIN_VARIANCE_FRACTION * (moment - 1 - _SOLVER_ERROR)
    )
