rib_library(plan
  SOURCES axis.cpp compile.cpp experiment.cpp experiment_file.cpp plan.cpp price.cpp quantity.cpp registry.cpp
          sections.cpp sources.cpp sweep.cpp
  USES sdk base platform counters
  LIBRARIES tomlplusplus::tomlplusplus ${CMAKE_DL_LIBS})

file(GLOB experiments CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/experiments/*.toml)
rib_embed(rib_plan shipped_experiments ${experiments})

file(GLOB_RECURSE sdk_headers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/framework/sdk/*.hpp)
rib_embed(rib_plan sdk_headers ${sdk_headers} BASE ${PROJECT_SOURCE_DIR}/framework/sdk)
