rib_workload_set(plain_workloads
  SOURCES
    branch_miss.cpp
    busy_threads.cpp
    context_switch.cpp
    core_to_core.cpp
    empty.cpp
    files.cpp
    files/contents.cpp
    files/file_set.cpp
    files/file_system.cpp
    files/job.cpp
    files/reader.cpp
    jump_chase.cpp
    lzw.cpp
    lzw/compressor.cpp
    lzw/source_text.cpp
    oversubscribed.cpp
    page_chase.cpp
    page_fault.cpp
    pointer_chase.cpp
    sentinel.cpp
    system_call.cpp
  USES sdk base platform point
  INCLUDES plan)

# These need a library. In a plug-in's process they are modules, which only the points that use them load.
rib_workload_set(fft_workloads
  SOURCES fft.cpp fft/radix2.cpp fft/transform.cpp
  USES sdk base platform
  LIBRARIES PkgConfig::fftw)
rib_workload_set(counting_workloads
  SOURCES counted_region.cpp counter_calls.cpp
  USES sdk base platform counters)

add_library(rib_workloads INTERFACE)
foreach(set rib_plain_workloads rib_fft_workloads rib_counting_workloads)
  target_link_libraries(rib_workloads INTERFACE ${set} $<TARGET_OBJECTS:${set}>)
endforeach()
