# micromamba create -f environment.yml, in a checkout. Snakemake is not on conda-forge.
name: popmc
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - pip
  - pip:
      - --constraint requirements.lock
      - --editable .
