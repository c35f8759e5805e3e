rib_workload_set(workloads
  SOURCES
    branch_miss.cpp
    busy_threads.cpp
    context_switch.cpp
    core_to_core.cpp
    counted_region.cpp
    counter_calls.cpp
    empty.cpp
    fft.cpp
    fft/radix2.cpp
    fft/transform.cpp
    files.cpp
    files/contents.cpp
    files/file_set.cpp
    files/file_system.cpp
    files/job.cpp
    jump_chase.cpp
    lzw.cpp
    lzw/compressor.cpp
    lzw/source_text.cpp
    page_chase.cpp
    page_fault.cpp
    pointer_chase.cpp
    sentinel.cpp
    system_call.cpp
  USES sdk base platform counters
  LIBRARIES PkgConfig::fftw)
