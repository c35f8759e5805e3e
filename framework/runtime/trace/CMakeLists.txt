if(TARGET Zydis::Zydis)
  set(stepper arch/x86_64.cpp arch/x86_64_operands.cpp)
  set(decoder Zydis::Zydis)
else()
  set(stepper arch/none.cpp)
endif()

set_source_files_properties(names.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)  # keeps libdw out of the runtime
rib_library(trace
  SOURCES footprint.cpp names.cpp tracer.cpp ${stepper}
  TIMED leveller.cpp restorer.cpp
  USES sdk base platform point
  INCLUDES plan
  LIBRARIES ${decoder} ${dw_library} ${elf_library} Boost::headers nlohmann_json::nlohmann_json)
