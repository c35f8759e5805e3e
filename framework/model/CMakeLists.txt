rib_library(model
  SOURCES curve.cpp response.cpp verdict.cpp
  USES base store analysis)
