# Programs whose locks, calls and regions are known. They are optimised, as users' programs are.
add_executable(rib_profiled known_counts.cpp)
target_link_libraries(rib_profiled PRIVATE rib_sdk Threads::Threads)

add_executable(rib_profiled_static static.cpp)
target_link_libraries(rib_profiled_static PRIVATE rib_sdk)
target_compile_options(rib_profiled_static PRIVATE -fno-sanitize=all)
target_link_options(rib_profiled_static PRIVATE -static -fno-sanitize=all)

add_dependencies(rib_e2e_tests rib_profiled rib_profiled_static regions)

# As users wrote it with store format 1.
add_executable(format-1-regions ../releases/format-1/regions.cpp)
target_link_libraries(format-1-regions PRIVATE rib_sdk)
add_dependencies(rib_e2e_tests format-1-regions)
