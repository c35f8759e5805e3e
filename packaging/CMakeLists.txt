# What `cmake --install` and `cpack` give.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME rib)

# rib finds its plug-ins beside itself, as in the build folder, so the command is a link to a folder of its own.
set(home lib/rib)
install(TARGETS rib DESTINATION ${home})
# Only the archive has libraries there. The older kind of run path also serves the libraries that those need.
set_target_properties(rib PROPERTIES INSTALL_RPATH $ORIGIN/lib)
target_link_options(rib PRIVATE LINKER:--disable-new-dtags)
install(CODE "set(program \"$<TARGET_FILE:rib>\")
              set(libraries ${home}/lib)
              set(notices ${CMAKE_INSTALL_DATADIR}/rib/notices)
              include(\"${CMAKE_CURRENT_SOURCE_DIR}/libraries.cmake\")" COMPONENT libraries EXCLUDE_FROM_ALL)
file(RELATIVE_PATH link ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_PREFIX}/${home}/rib)
file(CREATE_LINK ${link} ${CMAKE_CURRENT_BINARY_DIR}/rib SYMBOLIC)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/rib TYPE BIN)
install(TARGETS rib_preload DESTINATION ${home}/plugins)
if(TARGET rib_watch_agent)
  install(TARGETS rib_watch_agent DESTINATION ${home}/plugins)
endif()
if(TARGET video)
  install(TARGETS video DESTINATION ${home}/plugins COMPONENT video)
endif()

set(package ${CMAKE_INSTALL_DATADIR}/cmake/rib)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/framework/sdk/rib TYPE INCLUDE)
install(TARGETS rib_sdk EXPORT rib INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(EXPORT rib NAMESPACE rib:: FILE rib-targets.cmake DESTINATION ${package})
configure_package_config_file(rib-config.cmake.in rib-config.cmake INSTALL_DESTINATION ${package}
                              PATH_VARS CMAKE_INSTALL_INCLUDEDIR)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/rib-config.cmake ${PROJECT_SOURCE_DIR}/framework/sdk/rib-plugin.cmake
        DESTINATION ${package})
# Any newer version, since a plug-in's source keeps compiling.
write_basic_package_version_file(rib-config-version.cmake COMPATIBILITY AnyNewerVersion ARCH_INDEPENDENT)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/rib-config-version.cmake DESTINATION ${package})

# rib holds the experiments and the plot template; these copies are for reading and changing. The folders keep
# their places, so that the manual's links work.
foreach(folder docs examples experiments plots results)
  install(DIRECTORY ${PROJECT_SOURCE_DIR}/${folder} DESTINATION ${CMAKE_INSTALL_DATADIR}/rib FILES_MATCHING
          REGEX "\\.(c|cpp|csv|gp|hpp|md|png|py|rs|toml|yml)$" REGEX "/results/[^.]*$|/rust/target$" EXCLUDE)
endforeach()
install(PROGRAMS ${PROJECT_SOURCE_DIR}/examples/watch-redis.sh DESTINATION ${CMAKE_INSTALL_DATADIR}/rib/examples)
install(PROGRAMS ${PROJECT_SOURCE_DIR}/examples/server/run.sh DESTINATION ${CMAKE_INSTALL_DATADIR}/rib/examples/server)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/framework/sdk/rust DESTINATION ${CMAKE_INSTALL_DATADIR}/rib/framework/sdk
        FILES_MATCHING REGEX "\\.(rs|toml)$" REGEX "/rust/target$" EXCLUDE)
install(FILES ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/CHANGELOG.md ${PROJECT_SOURCE_DIR}/action.yml
        DESTINATION ${CMAKE_INSTALL_DATADIR}/rib)

add_custom_command(OUTPUT rib.1 COMMAND rib --manual > rib.1 DEPENDS rib)
add_custom_target(manual_page ALL DEPENDS rib.1)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/rib.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES completion.sh DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME rib)

# The video plug-in is a package apart, since FFmpeg brings about 200 MB.
set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PROJECT_CONFIG_FILE ${CMAKE_CURRENT_SOURCE_DIR}/components.cmake)
set(CPACK_PACKAGE_FILE_NAME rib-${PROJECT_VERSION}-linux-${RIB_ARCH})
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "RIB's maintainers")
set(CPACK_PACKAGE_DESCRIPTION "RIB times code while other work takes its caches, TLBs and branch predictors.")
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_RIB_PACKAGE_NAME rib)
set(CPACK_DEBIAN_RIB_PACKAGE_DEPENDS "gnuplot-nox | gnuplot, fonts-dejavu-core, g++ | c++-compiler")
set(CPACK_DEBIAN_VIDEO_PACKAGE_DEPENDS "rib (= ${PROJECT_VERSION})")
include(CPack)
