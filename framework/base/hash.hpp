#pragma once

#include <cstdint>
#include <string_view>

namespace rib {

/// 64-bit FNV-1a. Stores keep these values, so unlike std::hash it is the same in every build.
class Hash {
 public:
  Hash& add_bytes(std::string_view bytes) {
    for (const char byte : bytes) mix(static_cast<unsigned char>(byte));
    return *this;
  }
  Hash& add(std::uint64_t number) {
    for (int shift = 0; shift < 64; shift += 8) mix(number >> shift & 0xff);
    return *this;
  }
  /// Adds the length too, so that "ab", "c" differs from "a", "bc".
  Hash& add(std::string_view text) { return add(text.size()).add_bytes(text); }

  [[nodiscard]] std::uint64_t value() const { return state_; }

 private:
  void mix(std::uint64_t byte) { state_ = (state_ ^ byte) * 0x100000001b3; }

  std::uint64_t state_ = 0xcbf29ce484222325;
};

}  // namespace rib
