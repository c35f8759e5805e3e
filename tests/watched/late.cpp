// A library that calls.cpp loads while it runs.

#include <cstdint>

extern "C" std::uint64_t loaded_late(std::uint64_t value) {
  for (int i = 0; i < 100; ++i) value = value * 31 + (value >> 7);
  return value;
}
