rib_library(model
  SOURCES curve.cpp resource_model.cpp response.cpp verdict.cpp
  USES base store analysis)
