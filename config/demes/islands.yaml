# A model in the Demes format (Gower et al. 2022). A scenario's θ is that of both islands together.
description: Two islands
time_units: generations
demes:
  - {name: east, epochs: [{start_size: 1000}]}
  - {name: west, epochs: [{start_size: 1000}]}
migrations:
  - {demes: [east, west], rate: 0.00025} # 4Nm = 1
