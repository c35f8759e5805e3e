rib_library(platform
  SOURCES affinity.cpp arch/${RIB_ARCH}.cpp chain.cpp code_buffer.cpp encoding.cpp jump_chain.cpp mapping.cpp
          memory.cpp timer.cpp topology.cpp
  USES sdk base
  LIBRARIES PkgConfig::hwloc)
