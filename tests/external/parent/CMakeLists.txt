# A project that takes wick from WICK_URL, from WICK_FOLDER or from an installation, and fails if that
# changes any of its own settings. .ci/packages builds it.
cmake_minimum_required(VERSION 4.4)
project(parent VERSION 1.0 LANGUAGES CXX)
enable_testing()

get_directory_property(settings VARIABLES)
list(FILTER settings INCLUDE REGEX "^CMAKE_")
list(APPEND settings BUILD_SHARED_LIBS BUILD_TESTING CMAKE_POSITION_INDEPENDENT_CODE CPACK_GENERATOR)
foreach(name IN LISTS settings)
  set(before_${name} "${${name}}")
endforeach()

if(WICK_FOLDER)
  add_subdirectory(${WICK_FOLDER} wick)
elseif(WICK_URL)
  include(FetchContent)
  FetchContent_Declare(wick GIT_REPOSITORY ${WICK_URL} GIT_TAG main)
  FetchContent_MakeAvailable(wick)
else()
  find_package(wick 0.1 REQUIRED)
endif()

add_executable(my_program main.cpp)
target_link_libraries(my_program PRIVATE wick::wick)

foreach(name IN LISTS settings)
  if(NOT "${before_${name}}" STREQUAL "${${name}}")
    message(SEND_ERROR "wick changed ${name} from '${before_${name}}' to '${${name}}'")
  endif()
endforeach()
if(TARGET wick_tests)
  message(SEND_ERROR "wick builds its tests")
endif()
