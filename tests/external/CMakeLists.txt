# Tests that use wick from outside: as an installed package, and through PyTorch.

set(scratch ${CMAKE_CURRENT_BINARY_DIR}/package)
add_test(NAME package.example COMMAND ${CMAKE_COMMAND}
  -Dsource=${PROJECT_SOURCE_DIR} -Dbuild=${PROJECT_BINARY_DIR} -Dscratch=${scratch}
  -Dcompiler=${CMAKE_CXX_COMPILER} -Dgenerator=${CMAKE_GENERATOR}
  -P ${CMAKE_CURRENT_SOURCE_DIR}/package.cmake)

add_executable(wick_outputs outputs.cpp)
wick_compile_options(wick_outputs)
target_link_libraries(wick_outputs PRIVATE wick::wick)
set_target_properties(wick_outputs PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# The Python is chosen as the test runs.
set(python [[command -v "${WICK_PYTHON:=python3}" || exit 77; "$WICK_PYTHON" "$@"]])

option(WICK_REQUIRE_PYTORCH "Fail the tests that need PyTorch where they would be skipped" OFF)
foreach(config configs/lenet configs/stochastic configs/diagonal configs/quickstart
    tests/external/other_layers)
  cmake_path(GET config FILENAME network)
  add_test(NAME pytorch.${network}
    COMMAND sh -c "${python}" --
      ${CMAKE_CURRENT_SOURCE_DIR}/pytorch_parity.py ${PROJECT_BINARY_DIR} cpu
      ${PROJECT_SOURCE_DIR}/${config}.json)
  if(NOT WICK_REQUIRE_PYTORCH)
    set_tests_properties(pytorch.${network} PROPERTIES SKIP_RETURN_CODE 77)
  endif()
endforeach()

add_test(NAME timm.resnet18
  COMMAND sh -c "${python}" -- ${CMAKE_CURRENT_SOURCE_DIR}/timm_parity.py ${PROJECT_BINARY_DIR} cpu)
set_tests_properties(timm.resnet18 PROPERTIES SKIP_RETURN_CODE 77)
