# A small study that passes through every rule in about a minute. Its numbers are rough.
format_version: 1
seed: 1

grids:
  around-one: [0.5, 1, 1.5, 2, 3, 5]

walls: {n: [2, 3], theta0: [0.5, 2]}

scenarios:
  pair:
    title: Two sequences, one site
    model: jc69
    n: 2
    theta: 1
    segregating: 1
    grid: around-one
    draws: 1000
    seeds: 20
    moments: true
    examples: 10
    methods: [{method: scaled-iid, draws: [100, 1000]}, scaled, unscaled, tempered]

  haplotypes:
    title: Six sequences, infinite sites
    model: infinite-sites
    n: 6
    theta: 1.5
    segregating: 4
    grid: around-one
    draws: 500
    seeds: 10
    moments: true
    methods: [{method: sd, theta0: [null, 1.5]}]

  dna:
    title: Eight sequences, 200 sites
    model: hky
    n: 8
    sites: 200
    theta: 0.02
    grid: {from: 0.002, to: 0.2, points: 9}
    theta0: [0.02, 0.005]
    draws: 1000
    datasets: 6
    truth_draws: 10000
    methods: [{method: scaled, rounds: 2}, auto]

  lists:
    title: Three dependent lists
    model: lists
    population: 500
    capture: [0.3, 0.25, 0.2]
    interactions: {"A:B": 1}
    draws: 2000
    datasets: 6
    methods: [averaged, hierarchical, best-bic, independence]
