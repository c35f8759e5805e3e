rib_library(cli
  SOURCES
    ab.cpp
    arguments.cpp
    bench.cpp
    compare.cpp
    doctor.cpp
    explain.cpp
    export.cpp
    list.cpp
    manual.cpp
    merge.cpp
    model.cpp
    planning.cpp
    plot.cpp
    predict.cpp
    probe.cpp
    profile.cpp
    report.cpp
    run.cpp
    sensitivity.cpp
    solve.cpp
    submit.cpp
    summary.cpp
    watch.cpp
  USES sdk base platform counters bridge build plan program runtime store stats run doctor probe conditions profile
       report queueing study ab bench explain sensitivity predict watch
  LIBRARIES Boost::program_options)

add_executable(rib main.cpp)
target_link_libraries(rib PRIVATE rib_cli rib_trashers rib_workloads)
set_target_properties(rib PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
