rib_library(base SOURCES files.cpp process.cpp quantile.cpp text.cpp units.cpp)
