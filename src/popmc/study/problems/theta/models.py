"""From a design's keys to a mutation model, and from simulated states to an estimator's input."""

import numpy as np

from popmc import theta
from popmc.study.config.specs import Condition, Design
from popmc.study.problems.base import Dataset
from popmc.theta import mutation
from popmc.theta.locus import Data, FiniteLocus, InfiniteLocus
from popmc.theta.raw_data import Alignment


def create_mutation_model(design: Design) -> mutation.MutationModel:
    """Return the model of a design with finitely many states."""
    match design["model"]:
        case "jc69":
            return mutation.jc69()
        case "hky":
            return mutation.hky(design["kappa"], np.array(design["frequencies"]))
        case "gtr":
            return mutation.gtr(np.array(design["rates"]), np.array(design["frequencies"]))
        case "k-alleles":
            return mutation.k_alleles(design["alleles"])
        case "stepwise":
            return mutation.stepwise(design["alleles"])
        case _:
            return mutation.from_matrix(np.array(design["matrix"]))


def create_data(design: Design, dataset: Dataset) -> Data:
    """Return `dataset` as `popmc.theta.estimate` takes it, with the mutation model of `design`."""
    if design["model"] == "infinite-sites":
        return Data(tuple(InfiniteLocus(states.astype(bool)) for states in dataset))
    if design["model"] == "infinite-alleles":
        return Data(tuple(FiniteLocus.from_labels(states) for states in dataset))
    model = create_mutation_model(design)
    return Data(tuple(FiniteLocus.from_codes(model, states) for states in dataset))


def create_fitted_data(condition: Condition, dataset: Dataset) -> Data:
    """Return a condition's data under the mutation model that its estimators are told."""
    data = _apply_model_options(condition, dataset)
    if not condition.fit.fixes_parameters:
        return data
    from popmc.theta.methods.fixed_parameters import fix_parameters

    return fix_parameters(data)


def _apply_model_options(condition: Condition, dataset: Dataset) -> Data:
    # These import pandas, which a job that only simulates does not need.
    from popmc.study.config.fit import DNA_MODELS
    from popmc.theta.models.dna import choose_dna_model
    from popmc.theta.models.options import DataOptions

    design, options = condition.design, condition.fit.model_options
    if condition.data_files:
        return theta.read(list(condition.data_files), **options)
    if not options.get("model", "").startswith(DNA_MODELS):
        return create_data(design | options, dataset)
    # As `popmc theta` would: parameters that `options` does not fix come from the data.
    names = [str(row) for row in range(len(dataset[0]))]
    alignments = [Alignment("simulated data", "array", names, states) for states in dataset]
    site_counts = [states.shape[1] for states in dataset]  # even if every site is variable
    selection = choose_dna_model([*alignments], DataOptions.parse(sites=site_counts, **options))
    return Data(selection.loci, "simulated data", details=selection.details)
