rib_library(base SOURCES child.cpp files.cpp output.cpp process.cpp quantile.cpp scratch.cpp secrets.cpp text.cpp units.cpp)
