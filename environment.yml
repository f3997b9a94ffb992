# From the checkout: micromamba create -f environment.yml (or: conda env create -f environment.yml)
name: cdlace
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - pip
  # Snakemake is not on conda-forge, so pip installs it with the rest, at the pinned versions.
  - pip:
      - --constraint constraints.txt
      - --editable .
