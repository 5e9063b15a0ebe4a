# A project of its own, built against an installed wick:
#   cmake -S examples -B build-examples -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build-examples
#   ctest --test-dir build-examples
cmake_minimum_required(VERSION 4.4)
project(wick_examples LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CUDA_STANDARD 20)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)

find_package(wick 0.1 REQUIRED)

foreach(example autograd predict train_and_reload train_in_code)
  add_executable(${example} ${example}.cpp)
  target_link_libraries(${example} PRIVATE wick::wick)
endforeach()

# Only the op with a GPU kernel of its own needs nvcc, and for that a g++ before 16 in CUDAHOSTCXX.
include(CheckLanguage)
check_language(CUDA)
set(CMAKE_CUDA_ARCHITECTURES 75 CACHE STRING "The GPUs to build for; this one's PTX serves all later ones")
add_executable(custom_layer custom_layer/main.cpp custom_layer/composed.cpp custom_layer/hard_swish.cpp)
target_link_libraries(custom_layer PRIVATE wick::wick)
if(CMAKE_CUDA_COMPILER)
  enable_language(CUDA)
  # nvcc's host compiler is older than wick's, so link from the toolkit's folders and not from that one's.
  set(CMAKE_CUDA_IMPLICIT_LINK_DIRECTORIES ${CMAKE_CUDA_HOST_IMPLICIT_LINK_DIRECTORIES})
  target_sources(custom_layer PRIVATE custom_layer/hard_swish.cu)
  target_compile_definitions(custom_layer PRIVATE WITH_CUDA_KERNEL)
endif()

enable_testing()
set(DATA ${PROJECT_SOURCE_DIR}/../data/fashion-mnist-subset CACHE PATH "The data that the tests train on")

# The tests run in this order, and later ones read what earlier ones wrote.
function(expect name output)
  add_test(NAME ${name} COMMAND ${ARGN})
  set_tests_properties(${name} PROPERTIES PASS_REGULAR_EXPRESSION "${output}" RUN_SERIAL ON
    FAIL_REGULAR_EXPRESSION "error: |but differences give")
endfunction()

expect(autograd "loss [0-9]\\.[0-9]+\ngradient( -?[0-9.e-]+)+\n" autograd)
expect(train_and_reload "reloaded: 0\\.[789]" train_and_reload ${DATA} model.safetensors)
expect(train_in_code "accuracy (1|0\\.9[5-9]).*loss 0\\.0[0-9]*\n$" train_in_code)
expect(predict "^1 0\\.9[0-9]*\n1 0\\.9.*class 1 0\\.9" predict model.safetensors ${PROJECT_SOURCE_DIR}/trouser.png)
add_test(NAME custom_layer.clean COMMAND ${CMAKE_COMMAND} -E rm -rf custom_run)
expect(custom_layer.train "saved in custom_run" custom_layer --device cpu
  train ${PROJECT_SOURCE_DIR}/custom_layer/net.json --set data.path=${DATA} --out custom_run)
expect(custom_layer.eval "\"accuracy\":0\\.[789]" custom_layer --device cpu eval custom_run --json)
