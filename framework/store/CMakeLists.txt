rib_library(store
  SOURCES database.cpp json.cpp merge.cpp open.cpp read.cpp samples_view.cpp write.cpp
  USES base
  LIBRARIES SQLite::SQLite3 nlohmann_json::nlohmann_json)
rib_embed(rib_store store_scripts ${CMAKE_CURRENT_SOURCE_DIR}/merge.sql ${CMAKE_CURRENT_SOURCE_DIR}/schema.sql)
