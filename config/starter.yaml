# A popmc study. Run it with
#
#     popmc study --configfile config.yaml --out results
#
# and open results/report.html. Edit and run again: only what is new or changed is computed.
# docs/tutorial.md walks through this file, and docs/study.md explains every key.
format_version: 1
seed: 1 # every random stream derives from this

scenarios:
  # A list on a key of the simulation is a factor. These three cross into eight conditions.
  sweep:
    title: Sample size, θ and growth
    model: hky # or jc69, gtr, k-alleles, stepwise, matrix, infinite-sites, infinite-alleles
    sites: 500
    n: [8, 24] # sequences in a sample
    theta: [0.005, 0.02] # per site, at present
    growth: [0, 300] # the methods assume 0; also try gamma_shape and recombination
    datasets: 30 # per condition; every method sees the same ones
    draws: 1000 # per run of a Monte Carlo method
    methods: [auto, watterson, tajima, singletons]

  # Simulate one model and fit others. Both fits analyse the same data sets.
  islands:
    title: Two islands, under two mutation models
    model: hky
    kappa: 20
    sites: 200
    theta: 0.05
    demography: demes/islands.yaml # paths are relative to this file
    samples: {east: 5, west: 5}
    fit: {model: [hky, jc69]}
    datasets: 30
    draws: 1000
    methods: [auto]

  # One data set and many seeds show Monte Carlo error, against the exact likelihood.
  # For your own data, replace the keys from `model` to `segregating` by `data: FILE`.
  alleles:
    title: Ten chromosomes, four alleles
    model: k-alleles
    alleles: 4
    n: 10
    theta: 1
    segregating: 1 # keep only samples with this many variable sites
    seeds: 30
    draws: 2000
    # exact, naive, gt, sd, huw, scaled, unscaled, posterior, bridge, path, tempered, auto.
    # An entry can replace the scenario's draws, seeds or theta0. null runs afresh at each θ.
    methods: [tempered, {method: sd, theta0: [null, 1]}, two-drivers]

  # A population of known size, seen through overlapping lists A, B, C, …
  lists:
    title: Three lists, two of them dependent
    model: lists
    population: 1000
    capture: [0.3, 0.25, 0.2] # the probability of being on each list, if on no other
    interactions: {"A:B": 1} # log odds ratios
    datasets: 30
    draws: 4000
    methods: [averaged, independence]

# Your own functions. An estimator also joins every scenario whose model is among its `models`.
estimators:
  singletons: {file: own_code.py, function: estimate_from_singletons, models: [jc69, hky, gtr]}
  two-drivers: {file: own_estimator.py, function: two_drivers, models: [k-alleles, infinite-sites]}
measures:
  within_factor_two: {file: own_code.py, function: is_within_factor_two}
figures:
  ratios: {file: own_code.py, function: draw_ratios}
