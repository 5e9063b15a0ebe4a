# Finds nvcc, a host compiler for it, and cuDNN's headers. Adds to wick_dependencies.

# nvcc refuses g++ 16, so the .cu files get an earlier one. check_language sees it only in the environment.
find_program(nvcc_host NAMES ${CMAKE_CUDA_HOST_COMPILER} g++-15 g++-14 g++-13 g++-12 NO_CACHE)
if(nvcc_host AND NOT (CMAKE_CUDA_COMPILER_LOADED OR DEFINED ENV{CUDAHOSTCXX} OR DEFINED ENV{NVCC_CCBIN}))
  set(ENV{CUDAHOSTCXX} ${nvcc_host})
endif()

if(NOT DEFINED WICK_WITH_CUDA)
  include(CheckLanguage)
  check_language(CUDA)
  find_program(nvcc_program nvcc NO_CACHE)
  if(CMAKE_CUDA_COMPILER)
    set(cuda_found ON)
  elseif(nvcc_program)
    message(WARNING "${nvcc_program} cannot compile, so wick is built for the CPU alone. It needs a g++ from "
      "12 to 15: install one, or name it in CUDAHOSTCXX, and use a new build folder.")
  endif()
endif()
option(WICK_WITH_CUDA "Build the CUDA kernels" ${cuda_found})
if(NOT WICK_WITH_CUDA)
  return()
endif()

# Turing; Ampere, whose PTX also serves every later GPU; and Hopper with its own instructions.
set(usual_gpus "75-real;80;90a-real")
if(PROJECT_IS_TOP_LEVEL AND NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
  set(CMAKE_CUDA_ARCHITECTURES "${usual_gpus}" CACHE STRING "The GPUs to build for")
endif()
enable_language(CUDA)
# nvcc's host compiler is older than wick's, so link from the toolkit's folders and not from that one's.
set(CMAKE_CUDA_IMPLICIT_LINK_DIRECTORIES ${CMAKE_CUDA_HOST_IMPLICIT_LINK_DIRECTORIES})
if(NOT PROJECT_IS_TOP_LEVEL)
  # The including project's list stays its own, and may be nvcc's default, which is too old.
  set(WICK_CUDA_ARCHITECTURES "${usual_gpus}" CACHE STRING "The GPUs to build wick for")
  set(CMAKE_CUDA_ARCHITECTURES ${WICK_CUDA_ARCHITECTURES})
endif()
find_package(CUDAToolkit 13 QUIET)
# cuDNN and cuBLASLt load on first use, so the build needs only their headers.
find_path(CUDNN_INCLUDE_DIR cudnn_graph.h HINTS ${CUDAToolkit_INCLUDE_DIRS} ${CMAKE_CUDA_COMPILER}/../../include)
if(NOT CUDAToolkit_FOUND OR NOT CUDNN_INCLUDE_DIR)
  message(FATAL_ERROR "wick's GPU code needs CUDA 13 or later (found: ${CMAKE_CUDA_COMPILER_VERSION}) and "
    "cuDNN 9 (found: ${CUDNN_INCLUDE_DIR}); -DWICK_WITH_CUDA=OFF builds for the CPU alone")
endif()
list(APPEND CMAKE_BUILD_RPATH ${CUDAToolkit_LIBRARY_DIR})
list(APPEND CMAKE_INSTALL_RPATH ${CUDAToolkit_LIBRARY_DIR})
list(APPEND wick_dependencies $<BUILD_INTERFACE:CUDA::cudart_static> ${CMAKE_DL_LIBS})
include_directories(SYSTEM ${CUDNN_INCLUDE_DIR})
