# The search does not link the platform layer, so nothing that the machine declares can reach it.
rib_library(probe_search
  SOURCES search/ballot.cpp search/colour_count.cpp search/detect.cpp search/first_level.cpp search/front_end.cpp
          search/inquiry.cpp search/knee.cpp search/last_cache.cpp search/latencies.cpp search/observer.cpp
          search/predictors.cpp search/prefetcher.cpp search/reorder_buffer.cpp search/second_level.cpp search/step.cpp
          search/sweeps.cpp search/tlbs.cpp search/walks.cpp
  USES base)

rib_library(probe
  SOURCES declared.cpp document.cpp tlb_flusher.cpp
  TIMED arch/${RIB_ARCH}.cpp costs.cpp hardware.cpp routines.cpp stopwatch.cpp
  USES sdk base platform probe_search
  LIBRARIES nlohmann_json::nlohmann_json)

# Its generated code returns elsewhere than it was called from. One object without the mark keeps the linker from
# marking the program as fit for a shadow stack; link-time optimisation would put the mark back.
if(RIB_ARCH STREQUAL "x86_64")
  set_source_files_properties(arch/x86_64.cpp PROPERTIES COMPILE_OPTIONS "-fcf-protection=branch;-fno-lto")
endif()
