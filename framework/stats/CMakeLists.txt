rib_library(stats
  SOURCES bias.cpp compare.cpp contrast.cpp counts.cpp curve.cpp departure.cpp difference.cpp findings.cpp flag_table.cpp
          flags.cpp live.cpp pair_experiments.cpp pair_profiles.cpp precision.cpp profile_summary.cpp run_result.cpp
          statistics.cpp summary.cpp verdict.cpp
  USES base store
  LIBRARIES Boost::headers)
