// Also built by a test, as C++11 and position-dependent.

#include <cstdio>
#include <rib/region.hpp>

int main() {
  RIB_REGION("whole");
  std::puts("ran");
}
