"""One site under parent-independent mutation: the Dirichlet-multinomial formula of Wright (1949).

A mutation redraws the state from the stationary distribution π at some rate r, so the population's
allele frequencies are Dirichlet(rθ·π).
"""

import numpy as np

from popmc.arrays import Floats
from popmc.theta.locus import FiniteLocus, Locus


def supports_locus(locus: Locus) -> bool:
    """Return whether `locus` is one such site, with each allele either known or missing."""
    if not isinstance(locus, FiniteLocus) or locus.sites > 1 or len(locus.model.category_rates) > 1:
        return False
    masks = locus.state_masks[np.unique(locus.patterns)]
    is_ambiguous = (masks.sum(axis=1) > 1) & ~masks.all(axis=1)
    return not is_ambiguous.any() and locus.model.is_parent_independent


def compute_log_likelihood(locus: FiniteLocus, theta: Floats) -> Floats:
    """Return log L(θ) of the ordered sample: copy i of an allele has the weight rθ·π + i."""
    model, masks = locus.model, locus.state_masks[locus.patterns[:, 0]]
    alleles = np.sort(masks[masks.sum(axis=1) == 1].argmax(axis=1))
    indices = np.arange(len(alleles))
    earlier_copies = indices - np.searchsorted(alleles, alleles)
    redraw_rate = model.rate * (1 - model.transition[0, 0] + model.transition[1, 0])
    return np.array(
        [
            np.log((rate * model.stationary[alleles] + earlier_copies) / (rate + indices)).sum()
            for rate in redraw_rate * theta
        ]
    )
