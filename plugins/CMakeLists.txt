# FFmpeg is large and slow to load, so only this plug-in links it.
pkg_check_modules(libav QUIET IMPORTED_TARGET libavfilter libavformat libavcodec libswscale libavutil)
if(NOT libav_FOUND)
  message(STATUS "No video plug-in: it needs libavfilter-dev, libavformat-dev, libavcodec-dev and libswscale-dev")
  return()
endif()

# Objects, so that the tests link the very code that the plug-in holds.
add_library(rib_video OBJECT video/clip.cpp video/decoder.cpp video/filter_chain.cpp video/generator.cpp
                             video/pipeline.cpp video/video.cpp)
set_target_properties(rib_video PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden)
target_include_directories(rib_video PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(rib_video PUBLIC rib_sdk PkgConfig::libav Threads::Threads)

add_library(video MODULE)
set_target_properties(video PROPERTIES PREFIX "")
target_link_libraries(video PRIVATE rib_video)
