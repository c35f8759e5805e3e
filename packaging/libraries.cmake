# Installs what `program` needs, other than the C and C++ runtimes, into `libraries`, and the notices into `notices`.
# Those come from the system's packages, so this needs dpkg.
file(GET_RUNTIME_DEPENDENCIES EXECUTABLES ${program} RESOLVED_DEPENDENCIES_VAR needed
     PRE_EXCLUDE_REGEXES "^(ld-linux.*|lib(c|m|dl|rt|pthread|gcc_s|stdc[+][+]))[.]so")
set(root "$ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}")
file(MAKE_DIRECTORY "${root}/${libraries}" "${root}/${notices}")
file(WRITE "${root}/${notices}/README" "The libraries in ${libraries} are unchanged files of these packages.
`apt-get source SOURCE=VERSION` fetches a package's source. Each has its notice here, and common-licenses holds the
texts that the notices refer to.

LIBRARY PACKAGE SOURCE=VERSION
")

foreach(library IN LISTS needed)
  cmake_path(GET library FILENAME name)
  file(REAL_PATH ${library} real)
  file(COPY_FILE ${real} "${root}/${libraries}/${name}")
  # A package may list a file under /lib that lies under /usr/lib.
  string(REGEX REPLACE "^/usr" "" listed ${real})
  execute_process(COMMAND dpkg-query --search "*${listed}" OUTPUT_VARIABLE owner COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX MATCH "^(([^:]+)[^ ]*): " owner "${owner}")
  file(COPY_FILE /usr/share/doc/${CMAKE_MATCH_2}/copyright "${root}/${notices}/${CMAKE_MATCH_2}")
  execute_process(COMMAND dpkg-query --show [[--showformat=${Package} ${source:Package}=${source:Version}]] ${CMAKE_MATCH_1}
                  OUTPUT_VARIABLE origin COMMAND_ERROR_IS_FATAL ANY)
  file(APPEND "${root}/${notices}/README" "${name} ${origin}\n")
endforeach()
file(COPY /usr/share/common-licenses DESTINATION "${root}/${notices}")
