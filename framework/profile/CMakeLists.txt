rib_library(profile
  SOURCES driver.cpp harvest.cpp launch.cpp lock_names.cpp program.cpp recorder.cpp warnings.cpp
  USES sdk base platform counters build store run)

# It enters other people's programs, so it needs only the C library: no C++ runtime and no sanitizer. The
# unwind tables let a cancelled thread pass through it.
add_library(rib_preload MODULE preload/calls.cpp preload/counters.cpp preload/exec.cpp preload/floor.cpp
            preload/loaded_file.cpp preload/locks.cpp preload/mlockall.cpp preload/names.cpp preload/process.cpp
            preload/regions.cpp preload/thread.cpp)
target_include_directories(rib_preload PRIVATE ${PROJECT_SOURCE_DIR}/framework)
target_link_libraries(rib_preload PRIVATE rib_sdk)
target_compile_options(rib_preload PRIVATE -O2 -fno-exceptions -fno-rtti -fasynchronous-unwind-tables
                       -fno-sanitize=all -U_GLIBCXX_ASSERTIONS -U_FORTIFY_SOURCE -ftls-model=initial-exec)
target_link_options(rib_preload PRIVATE -fno-sanitize=all LINKER:--as-needed LINKER:-z,defs)
set_target_properties(rib_preload PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/plugins
                      CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON UNITY_BUILD OFF)
add_dependencies(rib_profile rib_preload)
if(RIB_ARCH STREQUAL x86_64)
  target_link_options(rib_preload PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/preload/x86_64.map)
endif()
