# Programs for `rib watch`. They are optimised, as users' programs are.
add_library(rib_watched_late MODULE late.cpp)
add_executable(rib_watched calls.cpp)
target_link_libraries(rib_watched PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
set_target_properties(rib_watched PROPERTIES BUILD_RPATH $ORIGIN)
add_dependencies(rib_e2e_tests rib_watched rib_watched_late)
