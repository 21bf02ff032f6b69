# The large study, for a cluster: docs/cluster.md gives its size.
# Its scenarios are the default study's, with more replicates, and larger samples beside them.
format_version: 1
seed: 1999
batch: 500

grids:
  around-the-wall: [0.25, 0.5, 0.75, 1, 1.1, 1.25, 1.5, 1.75, 1.9, 1.98, 2, 2.5, 3, 4, 5, 7, 10]
  per-locus: [0.2, 0.35, 0.6, 1, 1.5, 2, 2.7, 3.6, 5, 8, 12, 20]
  per-site: [0.001, 0.002, 0.004, 0.007, 0.01, 0.014, 0.02, 0.03, 0.05, 0.1]
  wide: {from: 0.00001, to: 1, points: 31}

walls: {n: [2, 3, 5, 10, 15], theta0: [0.5, 0.8, 1.5, 3, 6, 12]}
growth_pairs: {growth0: [0, 2], loci: [2, 4, 8, 16, 32, 64, 128]}

scenarios:
  pair:
    title: 2 sequences, 1 site
    model: jc69
    n: 2
    theta: 1
    segregating: 1
    grid: around-the-wall
    draws: 10000
    seeds: 10000
    moments: true
    examples: 40
    methods:
      - {method: scaled-iid, draws: [100, 1000, 10000, 100000, 1000000]}
      - unscaled-iid
      - scaled
      - unscaled
      - tempered
      - auto

  long-pair:
    title: 2 sequences, 1,000 sites
    model: jc69
    n: 2
    sites: 1000
    theta: 0.01
    grid: per-site
    draws: 10000
    datasets: 100
    seeds: 100
    moments: true
    methods: [scaled, unscaled, tempered, auto]

  short-dna:
    title: 10 sequences, 10 sites
    model: gtr
    n: 10
    sites: 10
    theta: 0.1
    segregating: 3
    grid: [0.01, 0.02, 0.04, 0.07, 0.1, 0.14, 0.2, 0.3, 0.5, 1]
    draws: 20000
    datasets: 20
    seeds: 250
    truth_draws: 2000000
    methods: &chain-methods [naive, scaled, unscaled, posterior, bridge, path, tempered, auto]

  long-dna:
    title: 20 sequences, 500 sites
    model: hky
    n: 20
    sites: 500
    theta: 0.01
    segregating: 18
    grid: per-site
    draws: 20000
    datasets: 20
    seeds: 250
    truth_draws: 2000000
    methods: *chain-methods

  large-dna:
    title: 200 sequences, 2,000 sites
    model: hky
    n: 200
    sites: 2000
    theta: 0.01
    grid: per-site
    draws: 20000
    datasets: 10
    seeds: 100
    batch: 100
    truth_draws: 1000000
    methods: [scaled, unscaled, posterior, bridge, path, tempered, auto]

  alleles:
    title: 15 genes, 4 alleles
    model: k-alleles
    alleles: 4
    n: 15
    theta: 2
    segregating: 1
    grid: per-locus
    draws: 20000
    datasets: 50
    seeds: 100
    moments: true
    methods: &finite-methods
      - naive
      - {method: gt, theta0: [null, 2]}
      - {method: sd, theta0: [null, 2]}
      - scaled
      - unscaled
      - posterior
      - bridge
      - path
      - tempered
      - auto

  microsatellite:
    title: 8 genes, 1 microsatellite
    model: stepwise
    alleles: 8
    n: 8
    theta: 2
    segregating: 1
    grid: per-locus
    draws: 20000
    datasets: 50
    seeds: 100
    moments: true
    methods: *finite-methods

  linked-microsatellites:
    title: 30 genes, 5 linked microsatellites
    model: stepwise
    alleles: 30
    n: 30
    sites: 5
    theta: 2
    grid: per-locus
    draws: 5000
    datasets: 10
    seeds: 100
    batch: 100
    truth_draws: 250000
    methods: *chain-methods

  haplotypes:
    title: 15 sequences, infinite sites
    model: infinite-sites
    n: 15
    theta: 2
    segregating: 8
    grid: per-locus
    draws: 20000
    datasets: 50
    seeds: 100
    moments: true
    methods:
      - naive
      - {method: gt, theta0: [null, 2]}
      - {method: sd, theta0: [null, 2]}
      - {method: huw, theta0: [null, 2]}
      - scaled
      - unscaled
      - posterior
      - bridge
      - path
      - tempered
      - auto

  coverage: &coverage
    title: 10 sequences, 500 sites
    model: jc69
    n: 10
    sites: 500
    theta: 0.01
    grid: wide
    theta0: [0.01, 0.0001, 0.001, 0.1]
    draws: 4000
    datasets: 12000
    batch: 100
    truth: false
    methods: [{method: scaled, rounds: 5}, {method: unscaled, rounds: 5}, posterior, auto]

  unlinked-coverage:
    <<: *coverage
    title: 10 sequences, 5 unlinked loci of 100 sites
    sites: 100
    loci: 5
    datasets: 1000

  # The constant-size estimate on data that break one assumption each. Growth 0 breaks none.
  robustness-growth:
    <<: &robustness
      tags: [robustness]
      model: jc69
      n: 20
      sites: 500
      theta: 0.01
      draws: 4000
      datasets: 1000
      batch: 250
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
    draws: 2000
    datasets: 1000
    methods: [auto]

  growth-test-size: &growth-test
    title: 20 sequences, constant size
    model: infinite-sites
    n: 20
    theta: 10
    test_constant_size: true
    draws: 2000
    datasets: 2000
    truth: false
    methods: [auto]

  growth-test-power:
    <<: *growth-test
    title: 20 sequences
    theta: 100
    growth: [0.3, 2]
    datasets: 500

  growth-loci:
    title: Growth fitted to unlinked loci
    model: jc69
    n: 25
    sites: 500
    theta: 0.02
    growth: 200
    loci: [1, 3, 9]
    fit: {growth: auto}
    draws: 2000
    datasets: 300
    batch: 50
    methods: [auto, scaled]

  # θ(t), averaged over histories and under one fixed history.
  constant-history:
    <<: &history
      model: infinite-sites
      n: 20
      theta: 20
      times: [0, 1, 2, 4, 8] # in mutation units
      growth_range: [-0.1, 2] # the prior on g of `exponential`
      draws: 8000
      datasets: 1000
      batch: 100
      methods: [skyline, constant, exponential]
    title: Constant size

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
    capture: [0.25, 0.2, 0.2, 0.15]
    draws: 20000
    datasets: 10000
    methods: [averaged, hierarchical, best-bic, independence]

  dependent-lists:
    <<: *lists
    title: Dependent lists
    interactions: &dependence {"A:B": 1.2, "A:C": 0.5, "C:D": 0.5}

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
    datasets: 2000
