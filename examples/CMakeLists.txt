# rib compiles these itself when they are named. Built here too, they get the project's warnings and analysis.
foreach(name hash_table large_code sqlite_query)
  add_library(${name}_object OBJECT ${name}.cpp)
  set_target_properties(${name}_object PROPERTIES POSITION_INDEPENDENT_CODE ON UNITY_BUILD OFF)
  target_link_libraries(${name}_object PUBLIC rib::sdk)
  add_library(${name} MODULE)
  set_target_properties(${name} PROPERTIES PREFIX "")
  target_link_libraries(${name} PRIVATE ${name}_object)
endforeach()
target_link_libraries(sqlite_query PRIVATE SQLite::SQLite3)

rib_add_plugin(suite suite.cpp)
rib_add_plugin(tutorial tutorial/price.cpp)
add_executable(tutorial_shop tutorial/shop.cpp)

add_executable(regions regions.cpp)
target_link_libraries(regions PRIVATE rib::sdk Threads::Threads)

# server/run.sh compiles these itself.
foreach(name clients server turn)
  add_library(server_${name}_object OBJECT server/${name}.cpp)
  target_link_libraries(server_${name}_object PRIVATE rib::sdk)
endforeach()

# Without Abseil, as in a cross build, this one is left out.
find_package(absl QUIET)
if(absl_FOUND)
  add_library(containers MODULE containers.cpp)
  set_target_properties(containers PROPERTIES PREFIX "")
  target_link_libraries(containers PRIVATE rib::sdk absl::flat_hash_map)
endif()
