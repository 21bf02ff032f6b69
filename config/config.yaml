# The default study. docs/study.md explains every key, and docs/results.md what it shows.
format_version: 1
seed: 1999
batch: 400
report:
  title: Which Monte Carlo estimates can be trusted?
  lead: claims

grids:
  # Close together below θ = 2, to follow the variance up the wall.
  around-the-wall: [0.25, 0.5, 0.75, 1, 1.1, 1.25, 1.5, 1.75, 1.9, 1.98, 2, 2.5, 3, 4, 5, 7, 10]
  per-locus: [0.2, 0.35, 0.6, 1, 1.5, 2, 2.7, 3.6, 5, 8, 12, 20]
  per-site: [0.001, 0.002, 0.004, 0.007, 0.01, 0.014, 0.02, 0.03, 0.05, 0.1]

walls: {n: [2, 3, 5, 10], theta0: [0.5, 0.8, 1.5, 3, 6]}
growth_pairs: {growth0: [0, 2], loci: [2, 4, 8, 16, 32, 64]}

scenarios:
  # The paper's own example. Many seeds show what the weights do. One data set stands for all:
  # any two different bases give the same likelihood and the same weights.
  pair:
    title: 2 sequences, 1 site
    model: jc69
    n: 2
    theta: 1 # data are simulated at this θ, which is also the driving value
    segregating: 1 # keep only data sets with this many variable sites
    grid: around-the-wall
    draws: 10000
    seeds: 400
    batch: 400
    moments: true
    examples: 40
    methods:
      - {method: scaled-iid, draws: [1000, 10000, 100000]}
      - scaled
      - {method: unscaled, seeds: 50}
      - {method: tempered, seeds: 100}
      - {method: auto, seeds: 20}

  # Rankings of the methods, each over at least ten data sets.
  long-pair:
    title: 2 sequences, 1,000 sites
    model: jc69
    n: 2
    sites: 1000
    theta: 0.01
    grid: per-site
    draws: 10000
    datasets: 160
    seeds: 2
    methods: [scaled, {method: unscaled, seeds: 1}, tempered, {method: auto, seeds: 1}]

  short-dna:
    title: 10 sequences, 10 sites
    model: gtr
    rates: [1, 4, 0.8, 1.2, 5, 1]
    frequencies: [0.3, 0.2, 0.2, 0.3]
    n: 10
    sites: 10
    theta: 0.1
    segregating: 3
    grid: [0.01, 0.02, 0.04, 0.07, 0.1, 0.14, 0.2, 0.3, 0.5, 1]
    draws: 4000
    datasets: 10
    seeds: 3
    truth_draws: 24000
    methods: [scaled, unscaled, tempered, auto]

  # Every method that fits, on each kind of data.
  long-dna:
    title: 20 sequences, 500 sites
    model: hky
    kappa: 4
    frequencies: [0.3, 0.2, 0.2, 0.3]
    n: 20
    sites: 500
    theta: 0.01
    segregating: 18
    grid: per-site
    draws: 4000
    datasets: 10
    seeds: 3
    truth_draws: 24000
    methods: [naive, scaled, unscaled, posterior, bridge, path, tempered, auto]

  alleles:
    title: 15 genes, 4 alleles
    model: k-alleles
    alleles: 4
    n: 15
    theta: 2
    segregating: 1
    grid: per-locus
    draws: 4000
    datasets: 10
    seeds: 2
    moments: true
    methods: &finite-methods
      - naive
      - {method: gt, theta0: [null, 2]} # afresh at each θ, and driven from 2
      - {method: sd, theta0: [null, 2]}
      - scaled
      - unscaled
      - posterior
      - bridge
      - path
      - tempered
      - {method: auto, seeds: 1}

  microsatellite:
    title: 8 genes, 1 microsatellite
    model: stepwise
    alleles: 8
    n: 8
    theta: 2
    segregating: 1
    grid: per-locus
    draws: 4000
    datasets: 10
    seeds: 2
    moments: true
    methods: *finite-methods

  haplotypes:
    title: 15 sequences, infinite sites
    model: infinite-sites
    n: 15
    theta: 2
    segregating: 8
    grid: per-locus
    draws: 4000
    datasets: 50
    moments: true
    methods:
      - naive
      - {method: gt, theta0: [null, 2]}
      - {method: sd, theta0: [null, 2]}
      - {method: huw, theta0: [null, 2]}
      - {method: scaled, seeds: 6}
      - {method: unscaled, seeds: 6}
      - posterior
      - bridge
      - path
      - {method: tempered, seeds: 3}
      - auto

  # Many data sets and one seed each show what a scientist would conclude.
  coverage:
    title: 10 sequences, 500 sites
    model: jc69
    n: 10
    sites: 500
    theta: 0.01
    grid: {from: 0.0001, to: 1, points: 21}
    theta0: [0.01, 0.0001, 0.001, 0.1]
    draws: 1000
    datasets: 120
    batch: 60
    truth: false
    methods: [{method: scaled, rounds: 5}, {method: unscaled, theta0: [0.01, 0.0001]}, auto]

  # The constant-size estimate on data that break one assumption each. Growth 0 breaks none.
  robustness-growth:
    <<: &robustness
      tags: [robustness]
      model: jc69
      n: 20
      sites: 500
      theta: 0.01
      draws: 1000
      datasets: 90
      methods: [auto, watterson, tajima]
    title: Growth
    growth: [0, 200, 1000]

  robustness-structure:
    <<: *robustness
    title: Two islands, sampled equally
    demography:
      - description: 4Nm = 1
        <<: &islands
          time_units: generations
          defaults: {epoch: {start_size: 1000}}
          demes: [{name: A}, {name: B}]
        migrations: [{demes: [A, B], rate: 0.00025}]
      - description: 4Nm = 0.1
        <<: *islands
        migrations: [{demes: [A, B], rate: 0.000025}]

  robustness-recombination:
    <<: *robustness
    title: Recombination
    recombination: [0.01, 0.05]

  robustness-rates:
    <<: *robustness
    title: Rate variation among sites
    sites: 100
    theta: 0.05
    gamma_shape: [1, 0.1]
    fit: {model: jc69}

  # The coverage of the profile intervals, and the size and power of the test of constant size.
  growth-coverage:
    title: Growth fitted to 10 sequences
    model: infinite-sites
    n: 10
    theta: 20
    growth: [0, 1]
    fit: {growth: auto}
    draws: 400
    datasets: 45
    methods: [auto]

  growth-test-size: &growth-test
    title: 20 sequences, constant size
    model: infinite-sites
    n: 20
    theta: 10
    test_constant_size: true
    draws: 400
    datasets: 160
    truth: false
    methods: [auto]

  growth-test-power:
    <<: *growth-test
    title: 20 sequences
    theta: 100
    growth: [0.3, 2]
    datasets: 20

  # θ(t), averaged over histories and under one fixed history.
  constant-history:
    <<: &history
      model: infinite-sites
      n: 20
      theta: 20
      times: [0, 1, 2, 4, 8] # in mutation units
      growth_range: [-0.1, 2] # the prior on g of `exponential`
      draws: 1000
      datasets: 14
      methods: [skyline, constant, exponential]
    title: Constant size
    methods: [skyline, constant]

  exponential-history:
    <<: *history
    title: Exponential growth
    theta: 100
    growth: 0.3

  bottleneck-history:
    <<: *history
    title: A tenfold bottleneck
    theta: 100
    demography: # a mutation unit is 40 generations
      time_units: generations
      demes:
        - name: A
          epochs:
            - {start_size: 1000, end_time: 200}
            - {start_size: 100, end_time: 60}
            - {start_size: 1000}

  independent-lists: &lists
    title: Independent lists
    model: lists
    population: 1000
    capture: [0.25, 0.2, 0.2, 0.15] # the lists A, B, C, D
    draws: 1000
    datasets: 120
    methods: [averaged, hierarchical, best-bic, independence]

  dependent-lists:
    <<: *lists
    title: Dependent lists
    interactions: &dependence {"A:B": 1.2, "A:C": 0.5, "C:D": 0.5} # log odds ratios

  sparse-lists:
    <<: *lists
    title: Sparse, dependent lists
    capture: [0.08, 0.06, 0.05, 0.04]
    interactions: *dependence

  heterogeneous-lists:
    <<: *lists
    title: Unequal catchability
    heterogeneity: 0.7 # standard deviation of a person's log odds

  covariate-lists:
    <<: *lists
    title: Three lists and 15 regions
    capture: [0.15, 0.12, 0.1]
    covariate_levels: 15
    covariate_effect: [0, 0.6] # standard deviation of a region's log odds on each list
    datasets: 50
