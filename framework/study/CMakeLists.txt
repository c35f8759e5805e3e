rib_library(study
  SOURCES catalogue.cpp driver.cpp dry_run.cpp goals.cpp lab.cpp memory_system.cpp planning.cpp probing.cpp program.cpp sizing.cpp subject.cpp
          sweeps.cpp
  USES sdk base platform counters bridge build plan runtime trace store stats run probe conditions report)

# A library for each question, of every source in its folder.
function(rib_study name)
  file(GLOB sources CONFIGURE_DEPENDS ${name}/*.cpp)
  rib_library(${name} SOURCES ${sources} USES study ${ARGN})
endfunction()
rib_study(ab)
rib_study(bench)
rib_study(explain)
rib_study(sensitivity explain)
rib_study(predict sensitivity)
