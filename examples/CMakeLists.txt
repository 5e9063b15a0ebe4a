# A project of its own, built against an installed wick:
#   cmake -S examples -B build-examples -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build-examples
cmake_minimum_required(VERSION 3.25)
project(wick_examples LANGUAGES CXX)

find_package(wick 0.1 REQUIRED)

add_executable(train_and_reload train_and_reload.cpp)
target_link_libraries(train_and_reload PRIVATE wick::wick)
