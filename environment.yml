# All that building and testing wick needs, for Linux machines without apt or without root:
#   conda env create --file environment.yml && conda activate wick
# For the GPU, the toolkit gets an environment of its own, as nvcc needs an earlier g++:
#   conda create -c conda-forge -p ~/cuda cuda-nvcc=13 cuda-cudart-static libcublas-dev cudnn=9
#   export CUDACXX=~/cuda/bin/nvcc CUDAHOSTCXX=~/cuda/bin/x86_64-conda-linux-gnu-g++
name: wick
channels: [conda-forge]
dependencies:
  - gxx=16
  - cmake>=4.4
  - ninja
  - cli11
  - fmt
  # Unpinned, it resolves to a pair with fmt that does not compile.
  - spdlog=1.17
  - nlohmann_json>=3.11
  - zlib
  - libjpeg-turbo
  - libpng
  - onednn
  - libonnx
  - libprotobuf
  - gtest
  - gmock
