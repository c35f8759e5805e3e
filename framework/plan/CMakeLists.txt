# What a worker needs of a plan. It goes into the runtime, so it reads no TOML and builds nothing.
rib_library(point
  SOURCES command.cpp command_line.cpp point.cpp protocol.cpp quantity.cpp workload_type.cpp
  USES sdk base platform bridge
  LIBRARIES nlohmann_json::nlohmann_json)

rib_library(plan
  SOURCES axis.cpp command_inputs.cpp experiment.cpp experiment_file.cpp fitting.cpp inspector.cpp plan.cpp price.cpp registry.cpp
          sections.cpp secrets.cpp sources.cpp sweep.cpp point_key.cpp
  USES sdk base platform counters bridge build point
  INCLUDES runtime
  LIBRARIES tomlplusplus::tomlplusplus)

file(GLOB experiments CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/experiments/*.toml)
rib_embed(rib_plan shipped_experiments ${experiments})
