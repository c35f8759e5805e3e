# Each program compares RIB with a peer, prints the figures, and exits with 1 if it misses its target. They
# need a quiet machine, so they are not tests.
foreach(name files_against_fio lzw_against_ncompress)
  add_executable(${name} ${name}.cpp)
  target_link_libraries(${name} PRIVATE rib_test_support rib_workloads)
endforeach()

add_executable(probe_repeatability probe_repeatability.cpp)
target_link_libraries(probe_repeatability PRIVATE rib_test_support)
add_dependencies(probe_repeatability rib)
