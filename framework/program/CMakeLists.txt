rib_library(program
  SOURCES backstop.cpp copy.cpp keeper.cpp process_tree.cpp written_files.cpp
  USES sdk base platform point
  INCLUDES plan
  LIBRARIES nlohmann_json::nlohmann_json Threads::Threads)
