# rib_add_plugin(NAME SOURCE...)    in place of add_executable(NAME SOURCE...)
# rib_add_plugin(NAME FROM TARGET)  beside an executable, with its sources, flags and libraries
#
# Makes NAME.so, a plug-in for RIB, of a Google Benchmark suite or of workloads in C or C++. RIB's header takes the place
# of Google Benchmark's, so the calls that link that library may stay. Only workloads of the C++ SDK need to link
# rib::sdk, for its standard.
#
# Despite its name the file is an executable, so that its code and libraries are those of the real program. With SHARED
# it is a shared object, which can also interfere with the workloads of another plug-in.

cmake_policy(VERSION 3.22)

function(rib_add_plugin name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "EXCLUDE_FROM_ALL;SHARED" "FROM" "")
  if(arg_SHARED)
    add_library(${name} MODULE ${arg_UNPARSED_ARGUMENTS})
  else()
    add_executable(${name} ${arg_UNPARSED_ARGUMENTS})
  endif()
  set_target_properties(${name} PROPERTIES PREFIX "" SUFFIX .so RIB_SHARED ${arg_SHARED})
  if(arg_EXCLUDE_FROM_ALL)
    set_target_properties(${name} PROPERTIES EXCLUDE_FROM_ALL ON)
  endif()
  # Later lines may still add to the targets. A deferred call would read its variables too late, hence the EVAL.
  cmake_language(EVAL CODE "cmake_language(DEFER CALL _rib_finish_plugin [[${name}]] [[${arg_FROM}]])")
endfunction()

function(_rib_finish_plugin name from)
  if(from)
    _rib_copy_build(${from} ${name})
  endif()
  _rib_use_headers(${name} ${name})
  get_property(is_shared TARGET ${name} PROPERTY RIB_SHARED)
  if(is_shared)
    target_link_options(${name} PRIVATE LINKER:-z,now,-z,defs,-Bsymbolic)
  else()
    _rib_finish_executable(${name})
  endif()
  # Its libraries may be defined in folders that come later.
  cmake_language(EVAL CODE
    "cmake_language(DEFER DIRECTORY [[${CMAKE_SOURCE_DIR}]] CALL _rib_adapt_libraries [[${name}]] [[${name}]])")
endfunction()

function(_rib_finish_executable name)
  target_link_options(${name} PRIVATE LINKER:-z,now)
  foreach(symbol rib_sdk_revision rib_registrations rib_entries rib_suite)
    target_link_options(${name} PRIVATE LINKER:--export-dynamic-symbol=${symbol})
  endforeach()
  get_property(folder TARGET ${name} PROPERTY LIBRARY_OUTPUT_DIRECTORY)
  set_property(TARGET ${name} PROPERTY RUNTIME_OUTPUT_DIRECTORY ${folder})

  if(NOT TARGET rib_spare_main)
    get_property(headers GLOBAL PROPERTY RIB_INCLUDE_DIR)
    add_library(rib_spare_main STATIC EXCLUDE_FROM_ALL ${headers}/rib/spare_main.c)
    set_target_properties(rib_spare_main PROPERTIES POSITION_INDEPENDENT_CODE ON)
    if(NOT CMAKE_C_COMPILER_LOADED)
      set_source_files_properties(${headers}/rib/spare_main.c PROPERTIES LANGUAGE CXX)
    endif()
  endif()
  set_property(TARGET ${name} APPEND PROPERTY LINK_LIBRARIES rib_spare_main)
endfunction()

function(_rib_copy_build from to)
  get_property(folder TARGET ${from} PROPERTY SOURCE_DIR)
  get_property(built TARGET ${from} PROPERTY BINARY_DIR)
  get_property(sources TARGET ${from} PROPERTY SOURCES)
  foreach(source IN LISTS sources)
    if(source MATCHES "^(/|\\$<)")
      set_property(TARGET ${to} APPEND PROPERTY SOURCES "${source}")
    elseif(EXISTS "${folder}/${source}")
      set_property(TARGET ${to} APPEND PROPERTY SOURCES "${folder}/${source}")
    else()
      set_property(TARGET ${to} APPEND PROPERTY SOURCES "${built}/${source}")
    endif()
  endforeach()
  foreach(property INCLUDE_DIRECTORIES COMPILE_DEFINITIONS COMPILE_FEATURES COMPILE_OPTIONS LINK_DIRECTORIES
                   LINK_LIBRARIES LINK_OPTIONS)
    get_property(values TARGET ${from} PROPERTY ${property})
    set_property(TARGET ${to} APPEND PROPERTY ${property} "${values}")
  endforeach()
  foreach(property COMPILE_FLAGS LINK_FLAGS C_STANDARD C_EXTENSIONS CXX_STANDARD CXX_EXTENSIONS
                   INTERPROCEDURAL_OPTIMIZATION BUILD_RPATH)
    get_property(value TARGET ${from} PROPERTY ${property})
    if(NOT "${value}" STREQUAL "")
      set_property(TARGET ${to} PROPERTY ${property} "${value}")
    endif()
  endforeach()
endfunction()

# Gives those of a list of libraries that are not Google Benchmark.
function(_rib_other_libraries result)
  list(FILTER ARGN EXCLUDE REGEX "^(benchmark::|-l)?benchmark(_main)?$|/libbenchmark(_main)?\\.(a|so)")
  set(${result} "${ARGN}" PARENT_SCOPE)
endfunction()

function(_rib_use_headers plugin target)
  get_property(headers GLOBAL PROPERTY RIB_INCLUDE_DIR)
  target_include_directories(${target} BEFORE PRIVATE ${headers}/rib/google ${headers})
  get_property(libraries TARGET ${target} PROPERTY LINK_LIBRARIES)
  _rib_other_libraries(libraries ${libraries})
  set_target_properties(${target} PROPERTIES LINK_LIBRARIES "${libraries}")
  get_property(is_shared TARGET ${plugin} PROPERTY RIB_SHARED)
  if(is_shared)
    set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden
                          CXX_VISIBILITY_PRESET hidden)
  endif()
endfunction()

# The project's own static libraries must be fit for RIB's header, and perhaps for a shared object.
function(_rib_adapt_libraries plugin target)
  get_property(own TARGET ${target} PROPERTY LINK_LIBRARIES)
  get_property(passed_on TARGET ${target} PROPERTY INTERFACE_LINK_LIBRARIES)
  _rib_other_libraries(libraries ${own} ${passed_on})
  foreach(library IN LISTS libraries)
    if(NOT TARGET "${library}")
      continue()
    endif()
    get_property(library TARGET ${library} PROPERTY NAME)  # of an alias too
    get_property(is_imported TARGET ${library} PROPERTY IMPORTED)
    get_property(seen TARGET ${plugin} PROPERTY RIB_SEEN)
    if(is_imported OR library IN_LIST seen)
      continue()
    endif()
    set_property(TARGET ${plugin} APPEND PROPERTY RIB_SEEN ${library})
    get_property(is_shared TARGET ${plugin} PROPERTY RIB_SHARED)
    if(is_shared)
      set_property(TARGET ${library} PROPERTY POSITION_INDEPENDENT_CODE ON)
    endif()
    _rib_adapt_libraries(${plugin} ${library})
    _rib_rebuild_if_needed(${plugin} ${library})
  endforeach()
endfunction()

# A library that was compiled with Google Benchmark's header would misread RIB's State. It is compiled again, and the
# new objects come before its archive, from which the linker then takes nothing.
function(_rib_rebuild_if_needed plugin library)
  get_property(linked TARGET ${library} PROPERTY LINK_LIBRARIES)
  _rib_other_libraries(others ${linked})
  get_property(type TARGET ${library} PROPERTY TYPE)
  if("${others}" STREQUAL "${linked}")
    return()
  elseif(NOT type STREQUAL "STATIC_LIBRARY")
    message(FATAL_ERROR "The RIB plug-in ${plugin} links ${library}, which is built with Google Benchmark's own header. "
                        "Make that library STATIC, or list its sources in rib_add_plugin.")
  endif()
  set(again ${plugin}_${library})
  add_library(${again} OBJECT EXCLUDE_FROM_ALL)
  _rib_copy_build(${library} ${again})
  _rib_use_headers(${plugin} ${again})
  target_sources(${plugin} PRIVATE $<TARGET_OBJECTS:${again}>)
endfunction()
