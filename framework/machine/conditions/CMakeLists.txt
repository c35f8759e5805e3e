rib_library(conditions
  SOURCES conditions.cpp local_workloads.cpp search.cpp
  TIMED canary.cpp
  USES sdk base platform plan runtime store run probe)
