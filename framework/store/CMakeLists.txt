rib_library(store
  SOURCES database.cpp json.cpp merge.cpp migrate.cpp open.cpp profile_store.cpp read.cpp views.cpp write.cpp
  USES base
  LIBRARIES SQLite::SQLite3 nlohmann_json::nlohmann_json)
file(GLOB scripts CONFIGURE_DEPENDS *.sql migrations/*.sql)
rib_embed(rib_store store_scripts ${scripts})
