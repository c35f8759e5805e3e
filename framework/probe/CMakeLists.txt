# The search does not link the platform layer, so nothing that the machine declares can reach it.
rib_library(probe_search
  SOURCES search/detect.cpp search/first_level.cpp search/latencies.cpp search/observer.cpp
          search/second_level.cpp search/step.cpp search/sweeps.cpp search/tlbs.cpp search/walks.cpp
  USES base)

rib_library(probe
  SOURCES declared.cpp document.cpp
  TIMED arch/${RIB_ARCH}.cpp costs.cpp hardware.cpp
  USES sdk base platform probe_search
  LIBRARIES nlohmann_json::nlohmann_json)
