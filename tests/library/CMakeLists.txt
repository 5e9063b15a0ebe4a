# wick_tests checks what the custom-layer example registers, on both devices.
set(example ${PROJECT_SOURCE_DIR}/examples/custom_layer)
add_library(wick_example_definitions STATIC ${example}/composed.cpp ${example}/hard_swish.cpp)
wick_compile_options(wick_example_definitions)
target_include_directories(wick_example_definitions INTERFACE ${PROJECT_SOURCE_DIR}/examples)
target_link_libraries(wick_example_definitions PRIVATE wick)
if(WICK_WITH_CUDA)
  target_sources(wick_example_definitions PRIVATE ${example}/hard_swish.cu)
  target_compile_definitions(wick_example_definitions PRIVATE WITH_CUDA_KERNEL)
endif()
target_link_libraries(wick_tests PRIVATE wick_example_definitions)

if(NOT CMAKE_BUILD_TYPE STREQUAL "Threads")
  return()
endif()

# Under ThreadSanitizer, only the tests that are about threads are built.
add_executable(wick_thread_tests threads_test.cpp)
add_executable(wick_race race.cpp)
foreach(target wick_thread_tests wick_race)
  wick_compile_options(${target})
  target_include_directories(${target} PRIVATE .. ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(${target} PRIVATE wick GTest::gtest_main)
endforeach()
add_test(NAME threads.predictor COMMAND wick_thread_tests --gtest_filter=*/cpu)
add_test(NAME threads.finds_a_race COMMAND wick_race)
set_tests_properties(threads.predictor PROPERTIES FAIL_REGULAR_EXPRESSION "Running 0 tests")
set_tests_properties(threads.finds_a_race PROPERTIES PASS_REGULAR_EXPRESSION "ThreadSanitizer: data race")
# Archer shows ThreadSanitizer where OpenMP's threads wait for each other. It is not on the loader's path.
execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=libarcher.so
  OUTPUT_VARIABLE archer OUTPUT_STRIP_TRAILING_WHITESPACE)
set_tests_properties(threads.predictor threads.finds_a_race PROPERTIES ENVIRONMENT OMP_TOOL_LIBRARIES=${archer})
