# A program of its own, so that the other tests do not load FFmpeg.
add_executable(rib_video_tests video_test.cpp)
target_link_libraries(rib_video_tests PRIVATE rib_test_support rib_video)
add_dependencies(rib_video_tests rib video)
catch_discover_tests(rib_video_tests PROPERTIES LABELS video)
add_dependencies(rib_e2e_tests video)  # the manual names it
