"""BEAST 2 (Debian's beast2-mcmc) under popmc's models and priors.

The clock rate is 1, so times are in mutation units, θ is twice BEAST's population size, and its
growth rate is g.
"""

import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.process import Run, time_process
from popmc.arrays import Floats

PROGRAM = "beast2-mcmc"
LOGGED_DRAW_COUNT = 20_000
SKYLINE_GROUP_COUNT = 5

_PACKAGES = """inference inference.distribution inference.parameter inference.operator
    evolution.alignment evolution.tree evolution.tree.coalescent evolution.operator
    evolution.likelihood evolution.sitemodel evolution.substitutionmodel"""
_INTERVALS = '<treeIntervals spec="TreeIntervals" tree="@tree"/>'
_HEIGHTS_LOG = """<log id="height" spec="beast.base.inference.util.RPNcalculator"
  expression="tree" parameter="@tree"/>"""


@dataclass(frozen=True)
class Analysis:
    """By default JC69 at constant size, with a log-uniform prior on θ."""

    initial_theta: float
    hky_gamma: bool = False
    growth_range: tuple[float, float] | None = None
    """The bounds of a uniform prior on g."""
    skyline: bool = False
    """Whether to use the Bayesian skyline. θ is then the youngest group's."""
    joint_scaling: bool = True
    """Whether to scale θ and the tree together, which is faster below about 100 sequences."""


class _Component(NamedTuple):
    """The XML of one part of the model."""

    nodes: dict[str, str]
    """The attributes of each state node, by its id."""
    densities: str
    operators: str


def is_installed() -> bool:
    return shutil.which(PROGRAM) is not None


def sample_posterior(
    fasta: Path, analysis: Analysis, steps: int, seed: int
) -> tuple[Run, dict[str, Floats]]:
    """Return the draws after 10% burn-in: `theta`, and any `growth`, `kappa` and `gamma_shape`."""
    run, columns = _run_chain(fasta, analysis, steps, seed, LOGGED_DRAW_COUNT)
    draws = {name: columns[name] for name in ("growth", "kappa", "gamma_shape") if name in columns}
    return run, {"theta": 2 * columns["N.1" if analysis.skyline else "N"]} | draws


def sample_skyline(
    fasta: Path, initial_theta: float, times: Floats, steps: int, seed: int
) -> tuple[Run, Floats]:
    """Return the Bayesian skyline's log θ (time, draw). The oldest group extends past the root."""
    analysis = Analysis(initial_theta, skyline=True)
    run, columns = _run_chain(fasta, analysis, steps, seed, LOGGED_DRAW_COUNT // 10, _HEIGHTS_LOG)
    sizes, group_sizes, heights = (
        np.transpose([column for name, column in columns.items() if name.startswith(prefix)])
        for prefix in ("N.", "groups.", "height")
    )
    coalescence_times = np.sort(heights)[:, heights.shape[1] // 2 + 1 :]  # without the tips
    last_indices = group_sizes.astype(int).cumsum(axis=1)[:, :-1] - 1
    boundaries = np.take_along_axis(coalescence_times, last_indices, axis=1)
    groups = (boundaries < times[:, None, None]).sum(axis=-1)
    return run, np.log(2 * sizes[np.arange(len(sizes)), groups])


def _run_chain(
    fasta: Path, analysis: Analysis, steps: int, seed: int, draw_count: int, extra_logs: str = ""
) -> tuple[Run, dict[str, Floats]]:
    """Return the columns of the trace, after 10% burn-in."""
    records = fasta.read_text().split(">")[1:]
    sequences = ["".join(record.splitlines()[1:]).upper() for record in records]
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        xml = _format_xml(sequences, analysis, steps, draw_count, extra_logs)
        (directory / "in.xml").write_text(xml)
        java = {"JAVA_TOOL_OPTIONS": f"-Duser.home={directory} -XX:+UseSerialGC"}
        options = ["-seed", seed, "-threads", 1, "-beagle_SSE"]
        run = time_process(PROGRAM, *options, "in.xml", cwd=directory, env=java)
        text = (directory / "trace.txt").read_text()
    header, *lines = (line for line in text.splitlines() if not line.startswith("#"))
    return run, dict(zip(header.split(), np.loadtxt(lines[len(lines) // 10 :]).T, strict=True))


def _format_xml(
    sequences: list[str], analysis: Analysis, steps: int, draw_count: int, extra_logs: str
) -> str:
    rows = "".join(f'<sequence taxon="s{i}" value="{s}"/>' for i, s in enumerate(sequences))
    demography, sites = _build_demography(analysis), _build_site_model(analysis)
    nodes = demography.nodes | sites.nodes
    state = "".join(f'<stateNode id="{name}" {attributes}/>' for name, attributes in nodes.items())
    logs = "".join(f'<log idref="{name}"/>' for name in nodes) + extra_logs
    namespace = ":".join(f"beast.base.{name}" for name in _PACKAGES.split())
    return f"""<beast version="2.7" namespace="{namespace}">
  <data id="data" dataType="nucleotide">{rows}</data>
  <run spec="MCMC" chainLength="{steps}">
    <state>{state}
      <stateNode id="tree" spec="Tree"><taxonset spec="TaxonSet" alignment="@data"/></stateNode>
    </state>
    <init spec="RandomTree" initial="@tree" taxa="@data" estimate="false">
      <populationModel spec="ConstantPopulation" popSize="{analysis.initial_theta / 2}"/></init>
    <distribution id="posterior" spec="CompoundDistribution">
      {demography.densities}{sites.densities}</distribution>
    {demography.operators}{sites.operators}{_format_tree_operators(analysis.initial_theta)}
    <logger logEvery="{max(1, steps // draw_count)}" fileName="trace.txt">{logs}</logger>
  </run></beast>"""


def _format_tree_operators(theta: float) -> str:
    """Return BEAUti 2.7's, with a tree scaling for EpochFlexOperator, which is biased in 2.7.3."""
    operators = [
        ("ScaleOperator", 4, 'scaleFactor="0.5"'),
        ("TreeStretchOperator", 2, 'scaleFactor="0.01"'),
        ("kernel.BactrianScaleOperator", 3, 'scaleFactor="0.1" rootOnly="true"'),
        ("kernel.BactrianNodeOperator", 30, ""),
        ("kernel.BactrianSubtreeSlide", 15, f'size="{theta / 10}"'),
        ("Exchange", 15, 'isNarrow="true"'),
        ("Exchange", 3, 'isNarrow="false"'),
        ("WilsonBalding", 3, ""),
    ]
    return "".join(
        f'<operator spec="{spec}" weight="{weight}" tree="@tree" {options}/>'
        for spec, weight, options in operators
    )


def _format_scale_operator(parameter: str, weight: int) -> str:
    return f"""<operator spec="kernel.BactrianScaleOperator" scaleFactor="0.75" weight="{weight}"
      parameter="@{parameter}"/>"""


def _build_demography(analysis: Analysis) -> _Component:
    size = f'spec="RealParameter" value="{analysis.initial_theta / 2}" lower="0"'
    weight = 15 if analysis.joint_scaling else 5
    operators = _format_scale_operator("N", weight)
    if analysis.skyline:
        dimension = f'dimension="{SKYLINE_GROUP_COUNT}"'
        groups = f'spec="IntegerParameter" value="1" {dimension}'
        densities = f"""<distribution spec="BayesianSkyline" popSizes="@N" groupSizes="@groups">
          {_INTERVALS}</distribution>
          <distribution spec="MarkovChainDistribution" jeffreys="true" parameter="@N"/>"""
        operators += """<operator spec="DeltaExchangeOperator" integer="true" weight="6"
          intparameter="@groups"/>"""
        return _Component({"N": f"{size} {dimension}", "groups": groups}, densities, operators)
    nodes, population, scaled_down = {"N": size}, 'spec="ConstantPopulation"', ""
    if analysis.growth_range:
        low, high = analysis.growth_range
        initial = max(low, 0) + high / 100
        nodes["growth"] = f'spec="RealParameter" value="{initial}" lower="{low}" upper="{high}"'
        population = 'spec="ExponentialGrowth" growthRate="@growth"'
        scaled_down = '<down idref="growth"/>'
        operators += f"""<operator spec="kernel.BactrianRandomWalkOperator" weight="{weight}"
          scaleFactor="{high / 20}" parameter="@growth"/>"""
    if analysis.joint_scaling:
        operators += f"""<operator spec="UpDownOperator" scaleFactor="0.75" weight="15">
          <up idref="N"/><up idref="tree"/>{scaled_down}</operator>"""
    densities = f"""<distribution spec="Prior" x="@N"><distr spec="OneOnX"/></distribution>
      <distribution spec="Coalescent">{_INTERVALS}
        <populationModel {population} popSize="@N"/></distribution>"""
    return _Component(nodes, densities, operators)


def _build_site_model(analysis: Analysis) -> _Component:
    likelihood = """<distribution spec="TreeLikelihood" data="@data" tree="@tree"
      useAmbiguities="true"><siteModel spec="SiteModel" {}</siteModel></distribution>"""
    if not analysis.hky_gamma:
        return _Component({}, likelihood.format('><substModel spec="JukesCantor"/>'), "")
    nodes = {
        "kappa": 'spec="RealParameter" value="4" lower="0"',
        "gamma_shape": 'spec="RealParameter" value="1" lower="0.05"',
    }
    priors = """<distribution spec="Prior" x="@kappa">
        <distr spec="LogNormalDistributionModel" M="1" S="1.25"/></distribution>
      <distribution spec="Prior" x="@gamma_shape">
        <distr spec="Exponential" mean="1"/></distribution>"""
    model = """gammaCategoryCount="4" shape="@gamma_shape"><substModel spec="HKY" kappa="@kappa">
      <frequencies spec="Frequencies" data="@data"/></substModel>"""
    operators = "".join(_format_scale_operator(name, 1) for name in nodes)
    return _Component(nodes, priors + likelihood.format(model), operators)
