format_version: 1
seed: 1

grids:
  around-one: [0.5, 1, 2]

walls: {n: [2], theta0: [1]}

estimators:
  mine: {file: own_estimator.py, function: two_drivers, models: [infinite-sites]}

scenarios:
  haplotypes:
    title: Four sequences
    model: infinite-sites
    n: 4
    theta: 1
    segregating: 2
    grid: around-one
    draws: 200
    seeds: 4
    moments: true
    examples: 1
    methods: [scaled, {method: sd, theta0: [null]}]

  lists:
    model: lists
    population: 500
    capture: [0.3, 0.25, 0.2]
    interactions: {"A:B": 1}
    draws: 500
    datasets: 3
    methods: [averaged, independence]
