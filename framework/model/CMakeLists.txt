rib_library(model
  SOURCES curve.cpp prediction.cpp resource_model.cpp response.cpp verdict.cpp
  USES base store analysis)
