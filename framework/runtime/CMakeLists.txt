rib_library(runtime
  SOURCES inspection.cpp job.cpp level_memory.cpp notes.cpp run_buffer.cpp
  TIMED co_runner.cpp instance.cpp pipeline.cpp program_pair.cpp program_sampler.cpp sampled_stacks.cpp sampler.cpp
        worker_main.cpp
  USES sdk base platform counters bridge point program trace
  INCLUDES plan
  LIBRARIES nlohmann_json::nlohmann_json Threads::Threads)

# What joins a user's process. A part exports only `symbols`, and the linker drops every library that its
# own code does not call; a test lists those that are left.
function(rib_part name symbols)
  add_library(rib_${name}_module MODULE $<TARGET_OBJECTS:rib_own_fmt>)
  target_link_libraries(rib_${name}_module PRIVATE ${ARGN})
  set(script ${CMAKE_CURRENT_BINARY_DIR}/${name}.map)
  file(CONFIGURE OUTPUT ${script} CONTENT "{ global: ${symbols}; local: *; };\n")
  target_link_options(rib_${name}_module PRIVATE LINKER:--as-needed,-z,defs,--version-script=${script})
  set_target_properties(rib_${name}_module PROPERTIES PREFIX "" OUTPUT_NAME ${name} UNITY_BUILD OFF
                        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/parts)
endfunction()

add_library(rib_own_fmt OBJECT own_fmt.cpp)
target_link_libraries(rib_own_fmt PRIVATE fmt::fmt-header-only)
target_compile_options(rib_own_fmt PRIVATE -O0 -fPIC -fvisibility=hidden)

rib_part(runtime __libc_start_main rib_runtime rib_trashers rib_plain_workloads)
target_sources(rib_runtime_module PRIVATE entry.cpp on_demand.cpp)
if(TARGET Zydis::Zydis)
  target_sources(rib_runtime_module PRIVATE arch/zydis_on_demand.cpp)
  target_compile_definitions(rib_runtime_module PRIVATE "RIB_ZYDIS=\"$<TARGET_SONAME_FILE_NAME:Zydis::Zydis>\"")
endif()
rib_part(fft "rib_sdk_revision; rib_registrations" rib_fft_workloads)
rib_part(counting "rib_sdk_revision; rib_registrations; rib_counting" rib_counting_workloads)
target_sources(rib_counting_module PRIVATE counting.cpp)

# The spare main is also the whole of the program in which a shared object runs. Users link it, so it has no
# sanitizer.
set_source_files_properties(../sdk/rib/spare_main.c PROPERTIES LANGUAGE CXX)
add_library(rib_spare_main STATIC ../sdk/rib/spare_main.c)
add_executable(rib_host ../sdk/rib/spare_main.c)
target_link_options(rib_host PRIVATE -fno-sanitize=all LINKER:--as-needed)
set_target_properties(rib_spare_main rib_host PROPERTIES UNITY_BUILD OFF COMPILE_OPTIONS "-fPIC;-fno-sanitize=all;-fno-lto"
                      ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/parts
                      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/parts)
set_target_properties(rib_spare_main PROPERTIES OUTPUT_NAME spare_main)
set_target_properties(rib_host PROPERTIES OUTPUT_NAME host)
