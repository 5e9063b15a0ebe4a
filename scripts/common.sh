# shellcheck shell=bash
# What the scripts share: finding and installing packages, and choosing the GPUs to build for.
# Sourcing it moves to the repository's root.

cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit

# Unlike -G, this leaves alone a build folder that was made with another generator.
export CMAKE_GENERATOR=${CMAKE_GENERATOR:-Ninja}
export CMAKE_BUILD_PARALLEL_LEVEL=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}

# Each entry is a program or a header, and the Debian package that has it.
# shellcheck disable=SC2034
build_needs=(
  "${CXX:-c++}:g++" cmake:cmake ninja:ninja-build
  CLI/CLI.hpp:libcli11-dev fmt/format.h:libfmt-dev spdlog/spdlog.h:libspdlog-dev
  nlohmann/json.hpp:nlohmann-json3-dev zlib.h:zlib1g-dev jpeglib.h:libjpeg-dev png.h:libpng-dev
)
test_needs=(gtest/gtest.h:libgtest-dev gmock/gmock.h:libgmock-dev)

has() {
  if [[ $1 == *.h || $1 == *.hpp ]]; then
    # shellcheck disable=SC2086  # The flags are a list.
    printf '#if !__has_include(<%s>)\n#error\n#endif\n' "$1" |
      ${CXX:-c++} ${CPPFLAGS:-} ${CXXFLAGS:-} -E -x c++ - &>/dev/null
  else
    command -v "${1%% *}" >/dev/null
  fi
}

apt_install() {
  has apt-get || return
  local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq)
  ((EUID == 0)) || apt=(sudo "${apt[@]}")
  echo "Installing with apt: $*"
  # One unreachable source must not stop an install from the others.
  "${apt[@]}" update || true
  "${apt[@]}" install --yes --no-install-recommends "$@" >/dev/null
}

# Takes entries like those of build_needs. Exits if one is missing and cannot be installed.
require() {
  local need names=() packages=()
  for need in "$@"; do
    has "${need%:*}" || names+=("${need%:*}") packages+=("${need##*:}")
  done
  if ((${#packages[@]} > 0)) && ! apt_install "${packages[@]}"; then
    cat >&2 <<END
error: these are missing: ${names[*]}
On Debian and Ubuntu they are in: ${packages[*]}
Elsewhere, environment.yml has all that the build and the tests need:
  conda env create --file environment.yml && conda activate wick
END
    exit 1
  fi
}

# wick builds without oneDNN, so failing to install it is no error.
want_onednn() {
  # The CMake package of Debian's oneDNN looks for OpenCL.
  if has dnnl.hpp && [[ ! -e /usr/include/dnnl.hpp || -e /usr/include/CL/cl.h ]]; then return; fi
  apt_install libdnnl-dev ocl-icd-opencl-dev ||
    echo "oneDNN is missing, so training on the CPU will be slow; environment.yml has it." >&2
}

want_mpi() {
  if has mpirun && { has mpi.h || has mpi/mpi.h; }; then return; fi
  apt_install openmpi-bin libopenmpi-dev || echo "Open MPI is missing, so its tests are skipped." >&2
}

# What the sanitize preset builds with. llvm-symbolizer puts names and lines into the reports.
require_sanitizers() {
  require "${build_needs[@]}" "${test_needs[@]}" clang++-22:clang-22 llvm-symbolizer-22:llvm-22
  CXX=clang++-22 require sanitizer/asan_interface.h:libclang-rt-22-dev omp.h:libomp-22-dev
}

# Succeeds, and names the compiler to CMake, if CUDA 13 or later and cuDNN 9 are installed.
find_cuda_toolkit() {
  local nvcc=${CUDACXX:-$(command -v nvcc || echo /usr/local/cuda/bin/nvcc)}
  # Any host compiler can preprocess this; CMake picks the one that compiles.
  "$nvcc" --allow-unsupported-compiler -E -x cu -I"${nvcc%/*}/../include" - &>/dev/null <<'END' || return
#if __CUDACC_VER_MAJOR__ < 13 || !__has_include(<cudnn_graph.h>)
#error
#endif
END
  export CUDACXX=$nvcc
}

# Prints this machine's GPUs as CMake names them, or nothing if there is none from sm_75 on.
gpu_architectures() {
  { nvidia-smi --query-gpu=compute_cap --format=csv,noheader 2>/dev/null || true; } | tr -d . |
    awk '/^[0-9]+$/ && $1 >= 75 { print $1 ($1 == 90 ? "a" : "") "-real" }' | sort -u | paste -sd';'
}
