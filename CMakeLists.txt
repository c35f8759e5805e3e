cmake_minimum_required(VERSION 3.22)
project(rib VERSION 0.3.0 DESCRIPTION "Measures what sharing costs" LANGUAGES CXX)

# A project that takes RIB in, as FetchContent does, gets the SDK alone, which needs no other package.
if(NOT PROJECT_IS_TOP_LEVEL)
  add_subdirectory(framework/sdk)
  return()
endif()

option(RIB_TESTS "Build the tests and benchmarks" OFF)
option(RIB_WERROR "Treat compiler warnings as errors" OFF)
option(RIB_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)

include(cmake/compiler.cmake)
include(cmake/dependencies.cmake)
include(cmake/targets.cmake)

add_subdirectory(framework)
add_subdirectory(trashers)
add_subdirectory(workloads)
add_subdirectory(plugins)
add_subdirectory(packaging)

if(RIB_TESTS)
  enable_testing()
  add_subdirectory(examples)
  add_subdirectory(tests)
endif()
