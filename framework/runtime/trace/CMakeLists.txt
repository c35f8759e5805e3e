if(TARGET Zydis::Zydis)
  set(stepper arch/x86_64.cpp arch/x86_64_operands.cpp)
  set(decoder Zydis::Zydis)
else()
  set(stepper arch/none.cpp)
endif()

rib_library(trace
  SOURCES fault_guard.cpp footprint.cpp loaded_files.cpp stacks.cpp tracer.cpp ${stepper}
  TIMED leveller.cpp restorer.cpp stack_sampler.cpp
  USES sdk base platform point
  INCLUDES plan
  LIBRARIES ${decoder} nlohmann_json::nlohmann_json)
