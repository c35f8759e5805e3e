rib_library(counters
  SOURCES arrange.cpp descendants.cpp event.cpp generic.cpp native.cpp pmu.cpp topdown.cpp test_count.cpp
  TIMED event_set.cpp papi.cpp perf.cpp
  USES sdk base platform
  LIBRARIES ${papi_library} ${pfm_library})
