#include "workloads/lzw/compressor.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <limits>

namespace rib::lzw {
namespace {

constexpr unsigned clear_code = 256;
constexpr unsigned first_code = 257;
constexpr unsigned block_mode = 0x80;
constexpr std::uint64_t check_every_bytes = 10'000;
// Decoders disagree about a full table of 9-bit codes, so that one is cleared just before it fills.
constexpr unsigned nine_bit_limit = 511;
constexpr std::size_t unlimited = std::numeric_limits<std::size_t>::max();

/// Appends a code, low bit first. The bits from `position` to the end of its byte must be zero, and are so
/// again afterwards.
void pack(char* output, std::size_t position, unsigned code) {
  static_assert(std::endian::native == std::endian::little);
  char* const at = output + position / 8;
  const std::uint32_t word = static_cast<unsigned char>(*at) | code << position % 8;
  std::memcpy(at, &word, sizeof word);
}

}  // namespace

Compressor::Compressor(unsigned maxbits)
    : maxbits_(maxbits), memory_(Dictionary::bytes(maxbits)), dictionary_(memory_, maxbits) {}

void Compressor::begin() {
  const std::array<unsigned char, 4> header = {0x1f, 0x9d, static_cast<unsigned char>(block_mode | maxbits_)};
  std::memcpy(output_.data(), header.data(), header.size());
  output_bits_ = 3 * 8;
  dropped_bytes_ = input_bytes_ = codes_sent_ = 0;
  next_check_bytes_ = check_every_bytes;
  pending_.reset();
  forget();
}

std::size_t Compressor::consume(std::string_view input) {
  std::size_t taken = 0;
  if (!pending_ && !input.empty()) {
    pending_ = Dictionary::single(static_cast<unsigned char>(input[taken++]));
    ++input_bytes_;
  }
  while (taken < input.size() && !output_full()) {
    taken += next_code_ < 1U << maxbits_ ? learn(input.substr(taken)) : coast(input.substr(taken));
  }
  return taken;
}

/// The inner loop. It returns when the input ends, or straight after a code: the one that fills the output,
/// the last of `most_codes`, or the first that is sent with `enough_bytes` taken.
template <bool Learning>
std::size_t Compressor::match(std::string_view input, std::size_t most_codes, std::size_t enough_bytes) {
  // Copies, because a store through `output` could change any member as far as the compiler knows.
  const Dictionary dictionary = dictionary_;
  const unsigned width = width_;
  char* const output = output_.data();
  const std::size_t last_bit =
      std::min(8 * buffer_bytes, output_bits_ + std::min(most_codes, buffer_bytes) * width);
  std::size_t bits = output_bits_;
  unsigned next_code = next_code_;
  Dictionary::Slot string = *pending_;

  std::size_t taken = 0;
  while (taken < input.size()) {
    const auto byte = static_cast<unsigned char>(input[taken++]);
    const Dictionary::Place longer = dictionary.find(string, byte);
    if (dictionary.holds(longer)) {
      string = longer.slot;
      continue;
    }
    pack(output, bits, dictionary.code(string));
    bits += width;
    if constexpr (Learning) dictionary.add(longer, next_code++);
    string = Dictionary::single(byte);
    if (bits >= last_bit || taken >= enough_bytes) break;
  }

  codes_sent_ += (bits - output_bits_) / width;
  output_bits_ = bits;
  next_code_ = next_code;
  pending_ = string;
  input_bytes_ += taken;
  return taken;
}

/// While the table has room. A decoder learns each string one code later, so codes widen one code late too.
/// Every width holds a multiple of eight codes, so widening needs no padding.
std::size_t Compressor::learn(std::string_view input) {
  const unsigned widen_at = (1U << width_) + 1;
  const unsigned full_at = maxbits_ == fewest_bits ? nine_bit_limit : 1U << maxbits_;
  const std::size_t taken = match<true>(input, std::min(widen_at, full_at) - next_code_, unlimited);
  if (next_code_ == widen_at) ++width_;
  if (next_code_ == full_at && (maxbits_ == fewest_bits || ratio_fell())) send_clear();
  return taken;
}

/// With a full table, which is kept for as long as it suits the input.
std::size_t Compressor::coast(std::string_view input) {
  const std::size_t taken =
      match<false>(input, unlimited, next_check_bytes_ - std::min(next_check_bytes_, input_bytes_));
  // A longer string that is pending would be lost with the table.
  if (dictionary_.is_single(*pending_) && ratio_fell()) send_clear();
  return taken;
}

/// Looks only if a check is due. The ratio is that of the whole stream, in steps of 1/256 so that a slight
/// fall does not cost the table. From 8 MiB on it is rounded as ncompress rounds it: one CLEAR placed
/// differently moves all later ones, and the size with them by several percent either way.
bool Compressor::ratio_fell() {
  if (input_bytes_ < next_check_bytes_) return false;
  next_check_bytes_ = input_bytes_ + check_every_bytes;
  const std::uint64_t ratio = input_bytes_ < 1U << 23
                                  ? input_bytes_ * 256 / compressed_bytes()
                                  : input_bytes_ / std::max<std::uint64_t>(compressed_bytes() / 256, 1);
  best_ratio_ = std::max(best_ratio_, ratio);
  return ratio < best_ratio_;
}

void Compressor::put(unsigned code) {
  pack(output_.data(), output_bits_, code);
  output_bits_ += width_;
  ++codes_sent_;
}

void Compressor::send_clear() {
  put(clear_code);
  while (codes_sent_ % 8 != 0) put(0);  // decoders read codes in groups of eight, and drop the rest of this
  forget();
}

void Compressor::forget() {
  dictionary_.clear();
  width_ = fewest_bits;
  next_code_ = first_code;
  best_ratio_ = 0;
}

void Compressor::finish() {
  if (pending_) put(dictionary_.code(*pending_));
  output_bits_ = (output_bits_ + 7) / 8 * 8;
}

std::string_view Compressor::output() const {
  return {output_.data(), std::min(output_bits_ / 8, buffer_bytes)};
}

void Compressor::drop_output() {
  const std::size_t bytes = output().size();
  dropped_bytes_ += bytes;
  output_bits_ -= 8 * bytes;
  std::memmove(output_.data(), output_.data() + bytes, output_bits_ / 8 + 1);
}

}  // namespace rib::lzw
