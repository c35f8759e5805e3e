find_package(Catch2 REQUIRED)
include(Catch)  # each test is registered singly, so that they run in parallel

add_library(rib_test_support STATIC
  support/instance.cpp support/main.cpp support/plans.cpp support/program.cpp)
target_include_directories(rib_test_support PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(rib_test_support PUBLIC rib_plan rib_store Catch2::Catch2)
set_source_files_properties(support/program.cpp PROPERTIES COMPILE_DEFINITIONS
  "RIB_BUILD_FOLDER=\"${PROJECT_BINARY_DIR}\";RIB_SOURCE_FOLDER=\"${PROJECT_SOURCE_DIR}\"")

# Alone, so that programs with a main of their own can leave it out.
set_source_files_properties(support/main.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON SKIP_PRECOMPILE_HEADERS ON)

# Tests time nothing, so they are built for the compiler's speed.
target_compile_options(rib_test_support PUBLIC -O0)
target_precompile_headers(rib_test_support PRIVATE ../cmake/common_headers.hpp support/catch.hpp)

# A test program or a benchmark: rib_test_program(NAME SOURCES ... [USES LIBRARY...])
function(rib_test_program name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;USES")
  add_executable(${name} ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE rib_test_support ${arg_USES})
  target_precompile_headers(${name} REUSE_FROM rib_test_support)
endfunction()

file(GLOB_RECURSE unit_sources CONFIGURE_DEPENDS unit/*.cpp)
rib_test_program(rib_unit_tests SOURCES ${unit_sources} USES rib_cli rib_trashers rib_workloads)
catch_discover_tests(rib_unit_tests PROPERTIES LABELS unit)

# Workloads that misbehave or spy on the worker, and a plug-in that claims another release.
add_library(rib_test_plugin MODULE plugins/subjects.cpp)
add_library(rib_mistakes_plugin MODULE plugins/mistakes.cpp)
add_library(rib_unruly_plugin MODULE plugins/unruly.cpp)
add_library(rib_stale_plugin MODULE plugins/stale.cpp)
add_library(rib_traced_plugin MODULE plugins/traced.cpp)
target_compile_options(rib_traced_plugin PRIVATE -g)
add_library(rib_sampled_plugin MODULE plugins/sampled.cpp)
target_compile_options(rib_sampled_plugin PRIVATE -g)
set(test_plugins rib_traced_plugin rib_sampled_plugin rib_test_plugin rib_mistakes_plugin rib_unruly_plugin rib_stale_plugin)
set_target_properties(${test_plugins} PROPERTIES PREFIX "" LINK_LIBRARIES rib_sdk)

# Two builds of one plug-in, each with its own version of one shared library.
foreach(version 1 3)
  add_library(rib_pace_${version} SHARED plugins/pace.cpp)
  target_compile_definitions(rib_pace_${version} PRIVATE RIB_PACE=${version})
  add_library(rib_rivals_${version} MODULE plugins/rivals.cpp)
  target_link_libraries(rib_rivals_${version} PRIVATE rib_sdk rib_pace_${version})
  set_target_properties(rib_pace_${version} PROPERTIES OUTPUT_NAME pace LIBRARY_OUTPUT_DIRECTORY pace-${version})
  set_target_properties(rib_rivals_${version} PROPERTIES PREFIX "")
endforeach()

# Two builds of one suite. RIB's header is held to the project's warnings in them.
foreach(ns 2000 3000)
  rib_add_plugin(rib_suite_${ns} plugins/suite.cpp)
  target_compile_definitions(rib_suite_${ns} PRIVATE RIB_PLANTED_NS=${ns} RIB_SUITE_WARNINGS)
  target_compile_options(rib_suite_${ns} PRIVATE -O0)
endforeach()
# Tests compile these themselves. The target gives clang-tidy their flags.
rib_add_plugin(rib_other_suites EXCLUDE_FROM_ALL plugins/later_suite.cpp install/package/suite/shared_loop.cpp
               install/package/suite/suite.cpp)
set_target_properties(rib_other_suites PROPERTIES UNITY_BUILD OFF)

rib_test_program(rib_test_rounds SOURCES plugins/rounds.cpp USES rib_trashers rib_workloads)
add_executable(rib_test_encodings plugins/encodings.cpp)
target_link_libraries(rib_test_encodings PRIVATE rib_counters rib_stats)

# Static, so that nothing could be preloaded into it.
add_executable(rib_planted programs/planted.cpp)
target_link_libraries(rib_planted PRIVATE rib_sdk Threads::Threads -static)

# End-to-end tests run the real program as a user would.
file(GLOB_RECURSE e2e_sources CONFIGURE_DEPENDS e2e/*.cpp)
rib_test_program(rib_e2e_tests SOURCES ${e2e_sources})
add_dependencies(rib_e2e_tests rib_planted rib_rivals_1 rib_rivals_3 rib_suite_2000 rib_suite_3000)
add_dependencies(rib_e2e_tests rib ${test_plugins} rib_test_rounds rib_test_encodings)
catch_discover_tests(rib_e2e_tests TEST_SPEC "~[alone]" PROPERTIES LABELS e2e)
# These plant times by the clock, which another test on the same CPU would lengthen.
catch_discover_tests(rib_e2e_tests TEST_SPEC "[alone]" TEST_LIST alone_tests PROPERTIES LABELS e2e RUN_SERIAL ON)

# rib compiles it in a test. Built here too, it gets the project's warnings and analysis.
add_library(rib_released_plugin OBJECT releases/format-1/plugin.cpp releases/format-2/plugin.cpp)
set_target_properties(rib_released_plugin PROPERTIES UNITY_BUILD OFF)
target_link_libraries(rib_released_plugin PRIVATE rib_sdk)

# Compiled with the tests, so that it stays whole; fuzz/run.sh links and runs it.
add_library(rib_fuzz_target OBJECT fuzz/parsers.cpp)
target_link_libraries(rib_fuzz_target PUBLIC rib_plan)
add_executable(rib_fuzzer EXCLUDE_FROM_ALL)
target_link_libraries(rib_fuzzer PRIVATE rib_fuzz_target -fsanitize=fuzzer)

add_subdirectory(profiled)
add_subdirectory(simulator)
add_subdirectory(watched)
add_subdirectory(benchmarks EXCLUDE_FROM_ALL)
if(TARGET rib_video)
  add_subdirectory(video)
endif()
