find_package(Catch2 REQUIRED)

add_library(rib_test_support STATIC support/instance.cpp support/main.cpp)
target_include_directories(rib_test_support PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(rib_test_support PUBLIC rib_platform Catch2::Catch2)

# Tests time nothing, so they are built for the compiler's speed.
target_compile_options(rib_test_support PUBLIC -O0)

file(GLOB_RECURSE unit_sources CONFIGURE_DEPENDS unit/*.cpp)
add_executable(rib_unit_tests ${unit_sources})
target_link_libraries(rib_unit_tests PRIVATE rib_test_support rib_trashers rib_workloads)
add_test(NAME unit COMMAND rib_unit_tests)

add_subdirectory(benchmarks)
if(TARGET rib_video)
  add_subdirectory(video)
endif()
