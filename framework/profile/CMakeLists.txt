rib_library(profile
  SOURCES driver.cpp harvest.cpp launch.cpp lock_names.cpp program.cpp recorder.cpp warnings.cpp
  USES sdk base platform counters build store run)

add_library(rib_preload MODULE preload/calls.cpp preload/counters.cpp preload/exec.cpp preload/floor.cpp
            preload/loaded_file.cpp preload/locks.cpp preload/mlockall.cpp preload/names.cpp preload/process.cpp
            preload/regions.cpp preload/thread.cpp)
rib_preloaded(rib_preload rib_preload)
add_dependencies(rib_profile rib_preload)
if(RIB_ARCH STREQUAL x86_64)
  target_link_options(rib_preload PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/preload/x86_64.map)
endif()
