rib_library(doctor
  SOURCES disturbances.cpp script.cpp settings.cpp
  USES sdk base platform counters)
