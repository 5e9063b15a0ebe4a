# Finds what wick links, and lists it in wick_dependencies.

# With a conda environment's compiler, its headers must win over the system's, as its libraries do.
if(DEFINED ENV{CONDA_PREFIX})
  string(FIND "${CMAKE_CXX_COMPILER}" "$ENV{CONDA_PREFIX}/" position)
  if(position EQUAL 0)
    list(APPEND CMAKE_PREFIX_PATH $ENV{CONDA_PREFIX})
  endif()
endif()

find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(JPEG REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(PNG 1.6 REQUIRED)
find_package(spdlog REQUIRED)
find_package(ZLIB REQUIRED)
# What stands in BUILD_INTERFACE is not asked of programs that link the installed library.
set(wick_dependencies
  $<BUILD_INTERFACE:CLI11::CLI11> $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>
  JPEG::JPEG OpenMP::OpenMP_CXX PNG::PNG ZLIB::ZLIB)

if(WICK_PORTABLE)
  # spdlog's own header-only target still links the shared fmt.
  add_compile_definitions(SPDLOG_FMT_EXTERNAL)
  set(wick_logging fmt::fmt-header-only)
  # Another distribution may have an older libstdc++.
  add_link_options(-static-libstdc++ -static-libgcc)
  # Distributions give libjpeg different sonames.
  find_library(WICK_STATIC_JPEG libjpeg.a REQUIRED)
  set_target_properties(JPEG::JPEG PROPERTIES
    IMPORTED_LOCATION ${WICK_STATIC_JPEG} IMPORTED_LOCATION_RELEASE ${WICK_STATIC_JPEG})
else()
  set(wick_logging fmt::fmt spdlog::spdlog)
endif()
list(APPEND wick_dependencies ${wick_logging})

if(NOT DEFINED WICK_WITH_ONEDNN)
  find_package(dnnl CONFIG QUIET)
endif()
option(WICK_WITH_ONEDNN "Use oneDNN for convolutions and matrix products on the CPU" ${dnnl_FOUND})
if(WICK_WITH_ONEDNN)
  find_package(dnnl CONFIG REQUIRED)
  list(APPEND wick_dependencies DNNL::dnnl)
endif()

include(${CMAKE_CURRENT_LIST_DIR}/Cuda.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/Onnx.cmake)

message(STATUS "wick: CUDA ${WICK_WITH_CUDA}, oneDNN ${WICK_WITH_ONEDNN}, ONNX ${WICK_WITH_ONNX}")
