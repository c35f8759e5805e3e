rib_library(build
  SOURCES cache.cpp checkout.cpp compile.cpp elf.cpp launch.cpp link_sources.cpp placement.cpp read_watch.cpp record.cpp
          revision.cpp source_map.cpp symbols.cpp toolchain.cpp
  USES base platform
  INCLUDES runtime
  LIBRARIES rib_parts Boost::program_options ${dw_library} ${elf_library})

add_library(rib_parts STATIC)
target_include_directories(rib_parts PRIVATE ${PROJECT_SOURCE_DIR}/framework)
set_target_properties(rib_parts PROPERTIES UNITY_BUILD OFF)
file(GLOB_RECURSE sdk_headers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/framework/sdk/*.hpp
     ${PROJECT_SOURCE_DIR}/framework/sdk/*.h)
rib_embed(rib_parts sdk_headers ${sdk_headers} BASE ${PROJECT_SOURCE_DIR}/framework/sdk)
set(parts runtime.so fft.so counting.so host libspare_main.a)
list(TRANSFORM parts PREPEND ${PROJECT_BINARY_DIR}/parts/)
rib_embed(rib_parts runtime_parts ${parts})
add_dependencies(rib_parts rib_runtime_module rib_fft_module rib_counting_module rib_host rib_spare_main)
