rib_library(base SOURCES files.cpp process.cpp text.cpp units.cpp)
