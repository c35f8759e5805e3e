rib_library(bridge
  SOURCES loading.cpp name_filter.cpp offer.cpp remarks.cpp suite.cpp watched_count.cpp
  TIMED batching.cpp benchmark_run.cpp c_workload.cpp fibre.cpp python.cpp
  USES sdk base platform
  LIBRARIES Boost::context nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
rib_embed(rib_bridge python_sources ${CMAKE_CURRENT_SOURCE_DIR}/python_file.py)
