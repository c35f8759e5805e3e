#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "workloads/lzw/dictionary.hpp"

namespace rib::lzw {

inline constexpr unsigned fewest_bits = 9;
inline constexpr unsigned most_bits = 16;
inline constexpr std::size_t buffer_bytes = 8192;

/// Turns bytes into the .Z format of compress(1). It does no I/O, so that its caller can time it alone.
class Compressor {
 public:
  explicit Compressor(unsigned maxbits);

  /// Starts a new stream.
  void begin();
  /// Takes bytes until they run out or the output is full, and returns how many it took.
  std::size_t consume(std::string_view input);
  /// Ends the stream.
  void finish();

  [[nodiscard]] bool output_full() const { return output_bits_ >= 8 * buffer_bytes; }
  /// What to write next: `buffer_bytes` if the output is full, or the rest after `finish`.
  [[nodiscard]] std::string_view output() const;
  /// Call it when `output` has been written.
  void drop_output();
  [[nodiscard]] std::uint64_t compressed_bytes() const { return dropped_bytes_ + output_bits_ / 8; }

 private:
  template <bool Learning>
  std::size_t match(std::string_view input, std::size_t most_codes, std::size_t enough_bytes);
  std::size_t learn(std::string_view input);
  std::size_t coast(std::string_view input);
  [[nodiscard]] bool ratio_fell();
  void put(unsigned code);
  void send_clear();
  void forget();

  unsigned maxbits_;
  Mapping memory_;
  Dictionary dictionary_;
  std::optional<Dictionary::Slot> pending_;  ///< the string that has been read but has sent no code yet
  unsigned width_ = fewest_bits;
  unsigned next_code_ = 0;
  std::uint64_t codes_sent_ = 0;
  std::uint64_t input_bytes_ = 0;
  std::uint64_t next_check_bytes_ = 0;
  std::uint64_t best_ratio_ = 0;
  std::uint64_t dropped_bytes_ = 0;
  std::size_t output_bits_ = 0;
  std::array<char, buffer_bytes + 64> output_{};  // the last code, a CLEAR and its padding may overshoot
};

}  // namespace rib::lzw
