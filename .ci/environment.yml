# The Python side of CI: PyTorch as a reference for the tests, and the linters.
channels: [conda-forge]
dependencies:
  - python=3.12
  - pytorch-cpu=2.13
  - numpy
  - safetensors
  - pip
  - pip: [mypy==2.5.0, ruff==0.17.8]
