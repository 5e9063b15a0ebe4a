find_package(CLI11 REQUIRED)

add_executable(wick_cli console.cpp evaluation_tables.cpp main.cpp tables.cpp text.cpp)
wick_compile_options(wick_cli)
target_link_libraries(wick_cli PRIVATE wick::wick CLI11::CLI11 fmt::fmt$<$<BOOL:${WICK_PORTABLE}>:-header-only>)
set_target_properties(wick_cli PROPERTIES OUTPUT_NAME wick RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_compile_definitions(wick_cli PRIVATE WICK_VERSION="${PROJECT_VERSION}")
# Parsing arguments needs no speed, and optimising CLI11 is much of a build's time.
set_source_files_properties(main.cpp PROPERTIES COMPILE_OPTIONS -O0)
