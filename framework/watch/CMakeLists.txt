if(NOT TARGET Zydis::Zydis)
  set(architecture arch/none.cpp)
else()
  set(architecture arch/filter.cpp arch/x86_64.cpp)
  find_library(seccomp_library seccomp REQUIRED)
  set(libraries Zydis::Zydis ${seccomp_library})

  add_library(rib_watch_agent MODULE agent/calls.cpp agent/hooks.cpp agent/process.cpp agent/replay.cpp agent/x86_64.cpp
              ../profile/preload/exec.cpp)
  rib_preloaded(rib_watch_agent rib_watch)
  set_source_files_properties(agent/calls.cpp PROPERTIES COMPILE_OPTIONS "-mno-sse;-mno-mmx;-fno-builtin;-fno-stack-protector")
  # The SDK's header, which the trashers need, holds code that throws.
  set_source_files_properties(agent/replay.cpp PROPERTIES COMPILE_OPTIONS -fexceptions)
endif()

rib_library(watch
  SOURCES answer.cpp driver.cpp names.cpp shared_arena.cpp watcher.cpp ${architecture}
  USES sdk base platform build store stats run conditions profile report study
  LIBRARIES ${libraries})
if(TARGET rib_watch_agent)
  add_dependencies(rib_watch rib_watch_agent)
endif()
