rib_library(queueing
  SOURCES model_families.cpp model_file.cpp models.cpp network_file.cpp queueing.cpp resource_model.cpp solutions.cpp
  USES base plan store stats report
  LIBRARIES nlohmann_json::nlohmann_json)
