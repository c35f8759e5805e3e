// For cachegrind: alternates a data chain with a 64 KiB chase. Arguments: accessed bytes, lanes, rounds.

#include <cstdlib>

#include "tests/support/instance.hpp"

int main(int argc, char** argv) {
  if (argc != 4) return 2;
  const auto argument = [&](int index) { return std::strtoul(argv[index], nullptr, 10); };
  rib::test::Instance trasher(
      "data-chain", {{"allocated", 4 * rib::MiB}, {"accessed", argument(1)}, {"lanes", argument(2)}});
  rib::test::Instance victim("pointer-chase", {{"size", 64 * rib::KiB}});
  for (auto left = argument(3); left > 0; --left) {
    trasher.run();
    victim.run();
  }
}
