rib_library(analysis
  SOURCES compare.cpp counts.cpp difference.cpp findings.cpp flags.cpp precision.cpp profile_compare.cpp
          profile_summary.cpp run_result.cpp statistics.cpp summary.cpp
  USES base store
  LIBRARIES Boost::headers)
