rib_library(platform
  SOURCES affinity.cpp code_buffer.cpp encoding.cpp jump_chain.cpp layout_pool.cpp mapping.cpp memory.cpp
          page_cache.cpp scheduling.cpp topology.cpp
  TIMED arch/${RIB_ARCH}.cpp chain.cpp timer.cpp
  USES sdk base
  LIBRARIES PkgConfig::hwloc)
set_source_files_properties(topology.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)  # keeps hwloc out of the runtime
