# The Python side of CI: PyTorch, ONNX Runtime and a schema validator for the tests, and Python's linters.
channels: [conda-forge]
dependencies:
  - python=3.13
  - pytorch-cpu=2.14
  - numpy
  - safetensors
  - jsonschema
  - pip
  - pip: [mypy==2.5.0, onnx==1.24.0, onnxruntime==1.32.0, ruff==0.17.8]
