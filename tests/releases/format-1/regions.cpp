// A program with regions, in each of the forms that <rib/region.hpp> had with store format 1.

#include <rib/region.hpp>
#include <string>

int main() {
  RIB_REGION("macro");
  RIB_REGION("macro again");
  for (int pass = 0; pass < 3; ++pass) {
    const rib::Region by_pointer("pointer");
    const rib::Region by_string(std::string("string"));
  }
}
