#include "workloads/files/contents.hpp"

#include <cstring>
#include <random>
#include <rib/declaration.hpp>

#include "workloads/files/file_system.hpp"
#include "workloads/files/io_buffer.hpp"

namespace rib::files {
namespace {

// Longer than the pieces that file systems compress.
constexpr std::uint64_t period_bytes = 256 * KiB;

}  // namespace

Contents::Contents(std::uint64_t longest_block_bytes, std::uint64_t seed)
    : random_(io_buffer(period_bytes + longest_block_bytes + sector_bytes)), edition_(seed) {
  const std::span<std::uint64_t> words = random_.as<std::uint64_t>();
  constexpr std::size_t period_words = period_bytes / sizeof(std::uint64_t);
  std::mt19937_64 random(seed);
  for (std::size_t i = 0; i < words.size(); ++i)
    words[i] = i < period_words ? random() : words[i - period_words];
}

std::string_view Contents::of(const Block& block) {
  const std::uint64_t origin = block.offset - block.offset % period_bytes;
  const std::uint64_t identity = Hash().add(edition_).add(block.file).value();
  const std::uint64_t end = block.offset + block.bytes;
  for (std::uint64_t sector = block.offset - block.offset % sector_bytes; sector < end;
       sector += sector_bytes) {
    const std::uint64_t stamp = identity + sector;
    std::memcpy(random_.data() + (sector - origin), &stamp, sizeof stamp);
  }
  return {random_.as<char>().data() + (block.offset - origin), block.bytes};
}

}  // namespace rib::files
