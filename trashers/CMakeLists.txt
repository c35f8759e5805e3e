rib_workload_set(trashers
  SOURCES code_chain.cpp data_chain.cpp stream.cpp tlb_chain.cpp
  USES sdk base platform)
