"""Stephens–Donnelly importance sampling afresh at each step of log θ, interpolated between them.

For one site with many alleles, the proposal at its own θ is nearly optimal: the weights' relative
variance is usually 1 to 3. Reweighted to half or twice that θ, it is in the hundreds.
"""

import math
from collections.abc import Iterator

import numpy as np

from popmc.arrays import Floats
from popmc.montecarlo.seeds import derive_seed
from popmc.montecarlo.weights import WeightAccumulator
from popmc.theta import backward
from popmc.theta.auto.interpolation import STENCIL_SIZE, compute_contrasts, reduce_adjacent_nodes
from popmc.theta.locus import FiniteLocus, Locus, get_theta_factor
from popmc.theta.mcmc.sampler import CHAIN_COUNT
from popmc.theta.method import Estimate, Settings
from popmc.theta.multistate.pilot_run import LOG_THETA_STEP
from popmc.theta.multistate.reweighting import MAX_PARETO_K, MIN_ESS, create_relative_estimate

MAX_MOMENT = 40.0
"""Of E[w²]/E[w]² in a probe. Above it, the chain is more efficient and easier to trust."""
MAX_MUTATIONS = 20_000
"""Per history, at the largest θ."""

_PROBE_DRAW_RANGE = 64, 400
_REPROBE_THRESHOLD = 8.0
"""A probe with a larger moment is repeated with ten times the draws."""
_MAX_TABLE_ENTRIES = 1_000_000
_MIN_IMPORTANCE = 0.1
_MIN_DRAWS_PER_STEP, _MAX_TAIL_DRAWS = 16, 200_000
_MIN_DEFAULT_DRAWS = 1000
"""Per step, so that the tail can be fitted."""
_MAX_FIXED_EVENTS = 300_000
"""A probe, or that minimum, has fewer draws where the histories are long."""
_MIN_TAIL_SHARE = 0.1
"""Of Σw² in the largest weight. Below it no tail matters, and tied weights upset the fit."""
_SECONDS_PER_EVENT = 1e-7


def supports_backward(locus: Locus) -> bool:
    """Return whether `locus` is one site whose proposal is cheap to tabulate."""
    if not isinstance(locus, FiniteLocus) or locus.sites > 1 or locus.model.sampled_parameters:
        return False
    known_count = (locus.patterns < locus.model.states).sum()
    is_small = locus.model.is_stepwise or locus.n * locus.model.states**2 <= _MAX_TABLE_ENTRIES
    return is_small and known_count > 1 and not backward.get_unsupported_reason("sd", locus)


class BackwardProbe:
    """Short runs that give the pilot run its scores, and show whether the proposal suits a locus.

    Their seed is fixed, so the choice of estimator depends on the data alone.
    """

    def __init__(self, locus: FiniteLocus) -> None:
        self.locus = locus
        self._results: dict[int, tuple[float, float]] = {}

    def estimate_score(self, step: int) -> float | None:
        """Return the score, or None where the chain has to estimate it."""
        score, moment = self._run_probe(step)
        return score if moment <= MAX_MOMENT else None

    def supports_steps(self, steps: range) -> bool:
        """Return whether the proposal suits `list_steps`, whose outer steps have little weight."""
        padding = STENCIL_SIZE // 2 - 1
        inner_steps = steps[padding:-padding]
        return self.estimate_moment(steps[-1]) < math.inf and all(
            self.estimate_moment(step) <= MAX_MOMENT for step in inner_steps
        )

    def estimate_moment(self, step: int) -> float:
        """Return E[w²]/E[w]², or inf if the histories are too long."""
        return self._run_probe(step)[1]

    def get_theta(self, step: int) -> float:
        return math.exp(LOG_THETA_STEP * step) * get_theta_factor(self.locus)

    def estimate_event_count(self, step: int) -> float:
        mutation_count = self.get_theta(step) * self.locus.model.rate * math.log(2 * self.locus.n)
        return self.locus.n + mutation_count

    def iter_log_weights(
        self,
        step: int,
        draw_count: int,
        seed: int,
        threads: int = 1,
        offsets: tuple[float, ...] = (0.0,),
    ) -> Iterator[Floats]:
        """Yield blocks (draw, offset) of weights at a step's log θ plus each offset."""
        theta = self.get_theta(step)
        for block in backward.sample_histories(self.locus, "sd", theta, draw_count, seed, threads):
            yield backward.compute_log_weights(self.locus, block, theta * np.exp(offsets))

    def _run_probe(self, step: int) -> tuple[float, float]:
        if step in self._results:
            return self._results[step]
        event_count = self.estimate_event_count(step)
        if event_count > self.locus.n + MAX_MUTATIONS:
            return math.nan, math.inf
        first = int(np.clip(_MAX_FIXED_EVENTS / event_count, *_PROBE_DRAW_RANGE))
        for draw_count in (first, 10 * first):
            logs = np.vstack(list(self.iter_log_weights(step, draw_count, 0, offsets=(0.0, 1e-3))))
            weights = np.exp(logs[:, 0] - logs[:, 0].max())
            weights /= weights.sum()
            moment = float(draw_count * weights @ weights)
            self._results[step] = float(weights @ (logs[:, 1] - logs[:, 0])) / 1e-3, moment
            if moment <= _REPROBE_THRESHOLD:
                break
        return self._results[step]


class BackwardSampler:
    """Independent runs at `steps`, with draws allocated for precision at `target_log_theta`.

    That starts with the mode. The allocation is Neyman's, from the probe's variances.
    """

    name = "sd"

    def __init__(
        self, probe: BackwardProbe, steps: range, target_log_theta: Floats, settings: Settings
    ) -> None:
        self._probe, self._steps, self._settings = probe, steps, settings
        self._nodes = LOG_THETA_STEP * np.array(steps)
        moments = np.minimum([probe.estimate_moment(step) for step in steps], MAX_MOMENT)
        costs = np.array([probe.estimate_event_count(step) for step in steps])
        importance = np.abs(compute_contrasts(self._nodes, target_log_theta, 0)).max(axis=0)
        importance = np.maximum(importance / importance.max(), _MIN_IMPORTANCE)
        shares = importance * np.sqrt((moments - 0.99) / costs)
        self._shares = shares / shares.sum()
        min_draws = np.maximum(
            np.minimum(_MIN_DEFAULT_DRAWS, _MAX_FIXED_EVENTS / costs), 2 * MIN_ESS * moments
        )
        self._min_draws = _MIN_DRAWS_PER_STEP if settings.draws else min_draws
        self._weights = [WeightAccumulator(1, _MAX_TAIL_DRAWS) for _ in steps]
        self._requested_draws = 0
        self._summary: dict[str, Floats] = {}
        """The fields of each step's `WeightSummary`."""
        self.seconds_per_draw = float(_SECONDS_PER_EVENT * self._shares @ costs)

    def sample_blocks(self, draw_count: int) -> Iterator[int]:
        self._requested_draws += CHAIN_COUNT * draw_count
        totals = np.ceil(np.maximum(self._requested_draws * self._shares, self._min_draws))
        for step, weights, total in zip(self._steps, self._weights, totals, strict=True):
            if not (remaining := int(total) - weights.draw_count):
                continue
            seed = derive_seed(self._settings.seed, weights.draw_count)
            for block in self._probe.iter_log_weights(
                step, remaining, seed, self._settings.threads
            ):
                weights.add_block(block)
                yield math.ceil(len(block) / CHAIN_COUNT)
        summaries = [vars(weights.compute_summary()) for weights in self._weights]
        self._summary = {
            name: np.concatenate([s[name] for s in summaries]) for name in summaries[0]
        }
        shares = np.concatenate([weights.compute_largest_share() for weights in self._weights])
        self._summary["pareto_k"][shares < _MIN_TAIL_SHARE] = np.nan
        # Constant weights may only mean that no history of a rare kind was drawn.
        self._summary["se"] = np.hypot(self._summary["se"], 0.5 / totals)

    @property
    def has_heavy_tail(self) -> bool:
        return bool((self._summary["pareto_k"] >= MAX_PARETO_K).any())

    def estimate_surface(self, log_theta: Floats, reference: int, fit_tails: bool) -> Estimate:
        nodes, summary = self._nodes, self._summary
        contrasts = compute_contrasts(nodes, log_theta, reference)
        return create_relative_estimate(
            contrasts @ summary["log_mean"],
            np.sqrt(contrasts**2 @ summary["se"] ** 2),
            reduce_adjacent_nodes(nodes, summary["ess"], log_theta, np.fmin),
            reduce_adjacent_nodes(nodes, summary["pareto_k"], log_theta, np.fmax),
            reference,
        )
