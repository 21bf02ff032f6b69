$schema: "https://json-schema.org/draft/2020-12/schema"
description: The config of a popmc study. docs/study.md explains each key.
# `factor: X` is a keyword of popmc's: a value that matches X, or a list of distinct such levels.
type: object
additionalProperties: false
required: [seed, scenarios]
properties:
  format_version: {const: 1}
  seed: {type: integer, minimum: 0}
  batch: {$ref: "#/$defs/count"}
  grids:
    type: object
    propertyNames: {$ref: "#/$defs/name"}
    additionalProperties: {$ref: "#/$defs/grid"}
  estimators:
    type: object
    propertyNames: {$ref: "#/$defs/name"}
    additionalProperties:
      type: object
      additionalProperties: false
      required: [file, function]
      properties:
        file: {type: string}
        function: {type: string}
        depends_on: {type: array, items: {type: string}}
        models: {type: array, items: {if: {const: lists}, else: {$ref: "#/$defs/mutation_model"}}}
  measures: {$ref: "#/$defs/functions"}
  figures: {$ref: "#/$defs/functions"}
  figure_options:
    type: object
    additionalProperties: false
    properties:
      dpi: {type: integer, minimum: 20, maximum: 1200}
      formats: {type: array, minItems: 1, uniqueItems: true, items: {enum: [png, pdf, svg, tiff]}}
      width: {type: number, minimum: 3, maximum: 15}
      titles: {type: [boolean, object], additionalProperties: {type: string}}
  report:
    type: object
    additionalProperties: false
    properties:
      title: {type: string}
      lead: {enum: [performance, claims]}
  only_figures:
    description: What `popmc study --figure` sets.
    type: array
    items: {$ref: "#/$defs/name"}
  walls:
    type: object
    additionalProperties: false
    required: [n, theta0]
    properties:
      n: {type: array, minItems: 1, items: {type: integer, minimum: 2, maximum: 20}}
      theta0: {type: array, minItems: 1, items: {$ref: "#/$defs/positive"}}
  growth_pairs:
    type: object
    additionalProperties: false
    required: [growth0, loci]
    properties:
      growth0: {type: array, minItems: 1, maxItems: 4, items: {type: number, minimum: 0, maximum: 10}}
      loci: {type: array, minItems: 1, maxItems: 20, items: {type: integer, minimum: 1, maximum: 256}}
  scenarios:
    type: object
    minProperties: 1
    propertyNames: {$ref: "#/$defs/name"}
    additionalProperties:
      type: object
      if: {properties: {model: {const: lists}}, required: [model]}
      then: {$ref: "#/$defs/size_scenario"}
      else: {$ref: "#/$defs/theta_scenario"}

$defs:
  name: {type: string, pattern: "^[A-Za-z][A-Za-z0-9_-]{0,59}$"}
  count: {type: integer, minimum: 1, maximum: 10000000}
  positive: {type: number, exclusiveMinimum: 0, maximum: 1000000}
  mutation_model:
    enum: [jc69, hky, gtr, k-alleles, stepwise, matrix, infinite-sites, infinite-alleles]
  tags: {type: array, items: {$ref: "#/$defs/name"}}
  function:
    type: object
    additionalProperties: false
    required: [file, function]
    properties:
      file: {type: string}
      function: {type: string}
      depends_on: {type: array, items: {type: string}}
  functions:
    type: object
    propertyNames: {$ref: "#/$defs/name"}
    additionalProperties: {$ref: "#/$defs/function"}
  parameters:
    type: object
    propertyNames: {$ref: "#/$defs/name"}
    additionalProperties: {factor: {type: [number, string, boolean, "null"]}}
  fit:
    description: What estimators are told, as the options of `popmc theta`.
    type: object
    additionalProperties: false
    properties:
      model: {factor: {type: string}}
      kappa: {factor: {type: [number, "null"]}}
      gamma_shape: {factor: {type: [number, "null"]}}
      growth: {factor: {if: {type: string}, then: {const: auto}, else: {type: [number, "null"]}}}
      rates: {type: array}
      frequencies: {type: array}
      # These are for reading `data`, and the reader checks them.
      sites: true
      loci: true
      alleles: true
      ancestral: true
      repeat_length: true
      population: true
      empty_contigs: true
  draws:
    type: [integer, array]
    minimum: 10
    minItems: 1
    uniqueItems: true
    items: {type: integer, minimum: 10}
  grid:
    description: A list of θ, or a log-spaced range.
    type: [array, object]
    minItems: 1
    maxItems: 1000
    items: {$ref: "#/$defs/positive"}
    additionalProperties: false
    required: [from, to, points]
    properties:
      from: {$ref: "#/$defs/positive"}
      to: {$ref: "#/$defs/positive"}
      points: {type: integer, minimum: 2, maximum: 1000}
  methods:
    type: array
    minItems: 1
    items:
      description: A method's name, or its name with settings that replace the scenario's.
      type: [string, object]
      additionalProperties: false
      required: [method]
      properties:
        method: {type: string}
        draws: {$ref: "#/$defs/draws"}
        seeds: {$ref: "#/$defs/count"}
        rounds: {type: integer, minimum: 1, maximum: 100}
        theta0:
          type: [number, array]
          exclusiveMinimum: 0
          minItems: 1
          uniqueItems: true
          items: {type: [number, "null"], exclusiveMinimum: 0, maximum: 1000000}

  theta_scenario:
    additionalProperties: false
    required: [methods]
    properties:
      title: {type: string}
      tags: {$ref: "#/$defs/tags"}
      model: {factor: {$ref: "#/$defs/mutation_model"}}
      n: {factor: {type: integer, minimum: 2, maximum: 10000}}
      theta: {factor: {$ref: "#/$defs/positive"}}
      sites: {factor: {type: integer, minimum: 1, maximum: 1000000}}
      loci: {factor: {type: integer, minimum: 1, maximum: 1000}}
      segregating: {factor: {type: [integer, "null"], minimum: 0}}
      alleles: {factor: {type: integer, minimum: 2, maximum: 200}}
      kappa: {factor: {$ref: "#/$defs/positive"}}
      gamma_shape: {factor: {type: [number, "null"], minimum: 0.05, maximum: 1000}}
      growth: {factor: {type: number, minimum: 0}}
      recombination: {factor: {type: number, minimum: 0}}
      demography: {factor: {type: [string, object, "null"], minLength: 1, minProperties: 1}}
      samples: {type: object, additionalProperties: {type: integer, minimum: 0, maximum: 10000}}
      data: {factor: {type: [string, array], minItems: 1, items: {type: string}}}
      simulator: {$ref: "#/$defs/function"}
      parameters: {$ref: "#/$defs/parameters"}
      fit: {factor: {$ref: "#/$defs/fit"}}
      rates: {type: array, minItems: 6, maxItems: 6, items: {$ref: "#/$defs/positive"}}
      frequencies: {type: array, minItems: 4, maxItems: 4, items: {$ref: "#/$defs/positive"}}
      matrix: {type: array, minItems: 2, items: {type: array, items: {type: number, minimum: 0}}}
      grid:
        if: {type: string}
        else: {$ref: "#/$defs/grid"}
      theta0:
        type: [number, array]
        exclusiveMinimum: 0
        minItems: 1
        uniqueItems: true
        items: {$ref: "#/$defs/positive"}
      methods: {$ref: "#/$defs/methods"}
      draws: {$ref: "#/$defs/draws"}
      datasets: {$ref: "#/$defs/count"}
      seeds: {$ref: "#/$defs/count"}
      batch: {$ref: "#/$defs/count"}
      truth: {type: boolean}
      truth_draws: {type: integer, minimum: 1000}
      moments: {type: boolean}
      test_constant_size: {type: boolean}
      examples: {type: integer, minimum: 0, maximum: 1000}
      times:
        type: array
        minItems: 1
        maxItems: 50
        uniqueItems: true
        items: {type: number, minimum: 0, maximum: 1000000}
      growth_range: {type: array, minItems: 2, maxItems: 2, items: {type: number}}

  size_scenario:
    additionalProperties: false
    required: [methods]
    properties:
      title: {type: string}
      tags: {$ref: "#/$defs/tags"}
      model: {const: lists}
      population: {factor: {type: integer, minimum: 1, maximum: 1000000000}}
      data: {factor: {type: string}}
      simulator: {$ref: "#/$defs/function"}
      parameters: {$ref: "#/$defs/parameters"}
      capture:
        type: array
        minItems: 2
        maxItems: 10
        items: {type: number, exclusiveMinimum: 0, exclusiveMaximum: 1}
      interactions:
        type: object
        propertyNames: {type: string, pattern: "^[A-J](:[A-J])+$"}
        additionalProperties: {factor: {type: number, minimum: -20, maximum: 20}}
      heterogeneity: {factor: {type: number, minimum: 0, maximum: 3}}
      class_proportion: {factor: {type: number, exclusiveMinimum: 0, exclusiveMaximum: 1}}
      covariate_levels: {factor: {type: integer, minimum: 1, maximum: 100}}
      covariate_effect: {factor: {type: number, minimum: 0, maximum: 3}}
      methods: {$ref: "#/$defs/methods"}
      draws: {$ref: "#/$defs/draws"}
      datasets: {$ref: "#/$defs/count"}
      seeds: {$ref: "#/$defs/count"}
      batch: {$ref: "#/$defs/count"}
