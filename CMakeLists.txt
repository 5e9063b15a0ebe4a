cmake_minimum_required(VERSION 4.4)
project(wick VERSION 0.2.0 DESCRIPTION "A small, fast framework for training convnets" LANGUAGES CXX)

if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 16)
  message(FATAL_ERROR "wick needs g++ 16, and ${CMAKE_CXX_COMPILER} is ${CMAKE_CXX_COMPILER_VERSION}. "
    "Name another in CXX and use a new build folder; environment.yml has one.")
endif()

include(GNUInstallDirs)

option(WICK_BUILD_TESTS "Build the tests" OFF)
option(WICK_INSTALL "Add wick to the installation" ${PROJECT_IS_TOP_LEVEL})
option(WICK_WARNINGS_AS_ERRORS "Fail on compiler warnings" OFF)
option(WICK_PORTABLE "Compile libstdc++, spdlog, fmt and libjpeg in, so that the program runs on other distributions" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
endif()
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
if(PROJECT_IS_TOP_LEVEL)
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
endif()
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

include(cmake/Dependencies.cmake)
include(cmake/Ranks.cmake)
include(cmake/CompilerOptions.cmake)
include(cmake/EmbedText.cmake)
include(cmake/Units.cmake)

# A new layer is a new folder, with nothing to list here. Files and folders named cuda* need the
# toolkit, those named onednn* need oneDNN, and those named onnx* need ONNX.
file(GLOB_RECURSE sources RELATIVE ${PROJECT_SOURCE_DIR} CONFIGURE_DEPENDS src/*.cpp src/*.cu)
if(NOT WICK_WITH_CUDA)
  list(FILTER sources EXCLUDE REGEX "/cuda|\\.cu$")
endif()
if(NOT WICK_WITH_ONEDNN)
  list(FILTER sources EXCLUDE REGEX "/onednn")
endif()
if(NOT WICK_WITH_ONNX)
  list(FILTER sources EXCLUDE REGEX "/onnx")
endif()
set_source_files_properties(src/export/export.cpp PROPERTIES
  COMPILE_DEFINITIONS WICK_WITH_ONNX=$<BOOL:${WICK_WITH_ONNX}>)

if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  # This adds no instructions. Under its generic tuning GCC copies 32 bytes in two halves, and the
  # vector load that follows stalls on them, which slows the CPU's kernels several times over.
  set(cpu_kernels ${sources})
  list(FILTER cpu_kernels INCLUDE REGEX "cpu\\.cpp$")
  set_source_files_properties(${cpu_kernels} PROPERTIES COMPILE_OPTIONS -mtune=skylake-avx512)
endif()

# Kernels, and files with settings of their own, compile alone.
set(alone ${sources})
list(FILTER alone INCLUDE REGEX
  "\\.cu$|layers/.*/cpu/|/(cpu|cuda_nccl|export|mpi|onednn|page|parser|serialize)\\.cpp$|ranks/ranks")
list(REMOVE_ITEM sources ${alone})
# What only reads settings, builds graphs or words results is built for size, which also compiles sooner.
set(cold $<$<CONFIG:Release>:-Os> $<$<CONFIG:Sanitize>:-O0>)
set(fuzzed $<$<BOOL:${WICK_BUILD_FUZZERS}>:-fsanitize=fuzzer-no-link>)
wick_unite(sources src/ cuda "/cuda")
wick_unite(sources src/ cli "^src/cli/" ${cold})
wick_unite(sources src/ config "/config/|core/options" $<$<CONFIG:Release>:-Os> ${fuzzed})
wick_unite(sources src/ export "^src/export/" ${cold})
wick_unite(sources src/ image "^src/io/image/" ${fuzzed})
wick_unite(sources src/ io "^src/io/" ${fuzzed})
wick_unite(sources src/ core "^src/(core|backend)/")
wick_unite(sources src/ layers "^src/(layers|optim|ranks)/" ${cold})
wick_unite(sources src/ predict "^src/train/predict/|/pictures")
wick_unite(sources src/ samples "^src/train/(batch|data|metrics|views|whitening)")
wick_unite(sources src/ records "^src/train/(checkpoint|report|json_output|reference|run_folder)" ${cold})
wick_unite(sources src/ train "^src/train/" ${cold})

# Parsing arguments needs no speed, and optimising CLI11 is much of a build's time.
set_source_files_properties(src/cli/parser.cpp PROPERTIES
  COMPILE_OPTIONS -O0 COMPILE_DEFINITIONS WICK_VERSION="${PROJECT_VERSION}")

add_library(wick ${sources} ${alone} ${wick_onnx_sources})
add_library(wick::wick ALIAS wick)
wick_compile_options(wick)
# With no symbol defined for it, a shared build has the static one's objects, and ccache knows them.
set_target_properties(wick PROPERTIES DEFINE_SYMBOL ""
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
if(BUILD_SHARED_LIBS)
  target_link_options(wick PRIVATE LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/exports.map)
  set_property(TARGET wick PROPERTY LINK_DEPENDS ${PROJECT_SOURCE_DIR}/cmake/exports.map)
endif()
# The public headers stay within C++20, the newest that nvcc reads.
target_compile_features(wick PUBLIC cxx_std_20)
target_include_directories(wick
  PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>
  PRIVATE src)
target_compile_definitions(wick PRIVATE
  WICK_WITH_CUDA=$<BOOL:${WICK_WITH_CUDA}> WICK_WITH_ONEDNN=$<BOOL:${WICK_WITH_ONEDNN}>)
target_link_libraries(wick PRIVATE ${wick_dependencies})
file(GLOB report_page CONFIGURE_DEPENDS src/train/report/page/*.html src/train/report/page/*.css src/train/report/page/*.js)
wick_embed_text(src/train/report/page.cpp ${report_page})

add_subdirectory(apps)
if(WICK_INSTALL)
  include(cmake/Install.cmake)
  if(PROJECT_IS_TOP_LEVEL)
    include(cmake/Package.cmake)
  endif()
endif()

if(WICK_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
