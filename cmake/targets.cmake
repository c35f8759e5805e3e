# Much of RIB's code also goes into the runtime, a shared object in which it must be as direct as in a program.
function(rib_fit_for_runtime target)
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden)
  target_link_libraries(${target} PUBLIC fmt::fmt)
  target_precompile_headers(${target} REUSE_FROM rib_headers)
endfunction()

# Most of the compiler's time goes on the libraries' headers, so every target of RIB shares them precompiled.
file(CONFIGURE OUTPUT nothing.cpp CONTENT "")
add_library(rib_headers OBJECT ${PROJECT_BINARY_DIR}/nothing.cpp)
set_target_properties(rib_headers PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden UNITY_BUILD OFF)
target_link_libraries(rib_headers PRIVATE fmt::fmt nlohmann_json::nlohmann_json)
target_precompile_headers(rib_headers PRIVATE ${PROJECT_SOURCE_DIR}/cmake/common_headers.hpp)

# One library for each folder of framework/. USES names the folders that it may include and links, and
# INCLUDES those of which it takes only plain types. TIMED names
# the sources that run in or beside a bracket.
function(rib_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;TIMED;USES;INCLUDES;LIBRARIES")
  add_library(rib_${name} STATIC ${arg_SOURCES} ${arg_TIMED})
  rib_fit_for_runtime(rib_${name})
  set_source_files_properties(${arg_TIMED} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ${RIB_TIMED_ALONE})
  target_include_directories(rib_${name} PUBLIC ${PROJECT_SOURCE_DIR}/framework)
  list(TRANSFORM arg_USES PREPEND rib_)
  target_link_libraries(rib_${name} PUBLIC ${arg_USES} ${arg_LIBRARIES})
endfunction()

# Workloads register themselves and nothing refers to them, so they are linked as objects, not archives.
function(rib_workload_set name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;USES;INCLUDES;LIBRARIES")
  add_library(rib_${name} OBJECT ${arg_SOURCES})
  rib_fit_for_runtime(rib_${name})
  set_source_files_properties(${arg_SOURCES} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ${RIB_TIMED_ALONE}) # all are timed
  target_include_directories(rib_${name} PUBLIC ${PROJECT_SOURCE_DIR})
  list(TRANSFORM arg_USES PREPEND rib_)
  target_link_libraries(rib_${name} PUBLIC ${arg_USES} ${arg_LIBRARIES})
endfunction()

# A library that enters other people's programs, as plugins/NAME.so. It needs only the C library: no C++ runtime and
# no sanitizer. The unwind tables let a cancelled thread pass through it.
function(rib_preloaded target name)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/framework)
  target_link_libraries(${target} PRIVATE rib_sdk)
  target_compile_options(${target} PRIVATE -O2 -fno-exceptions -fno-rtti -fasynchronous-unwind-tables
                         -fno-sanitize=all -U_GLIBCXX_ASSERTIONS -U_FORTIFY_SOURCE -ftls-model=initial-exec)
  target_link_options(${target} PRIVATE -fno-sanitize=all LINKER:--as-needed LINKER:-z,defs)
  set_target_properties(${target} PROPERTIES PREFIX "" OUTPUT_NAME ${name} UNITY_BUILD OFF
                        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/plugins
                        CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
endfunction()

# Compiles files into a target, as `std::span<const rib::EmbeddedFile> rib::<function>()`.
# A file goes by its last name, or by its path below the folder BASE.
function(rib_embed target function)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "BASE" "")
  set(output ${CMAKE_CURRENT_BINARY_DIR}/${function}.cpp)
  add_custom_command(
    OUTPUT ${output}
    COMMAND ${CMAKE_COMMAND} -DFUNCTION=${function} -DOUTPUT=${output} "-DFILES=${arg_UNPARSED_ARGUMENTS}"
            -DBASE=${arg_BASE} -P ${PROJECT_SOURCE_DIR}/cmake/embed.cmake
    DEPENDS ${arg_UNPARSED_ARGUMENTS} ${PROJECT_SOURCE_DIR}/cmake/embed.cmake
    VERBATIM)
  target_sources(${target} PRIVATE ${output})
endfunction()
