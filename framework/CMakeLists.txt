add_subdirectory(sdk)
add_subdirectory(base)
add_subdirectory(platform)
