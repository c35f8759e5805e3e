#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "platform/mapping.hpp"

namespace rib::lzw {

/// The strings that have a code: an open-addressed hash table, at most a quarter full. This is a view of
/// the table's memory, small enough for a loop to hold in registers.
///
/// A string is known by its slot, not by its code. The slot of the next longer string then follows by
/// arithmetic alone, and the processor need not wait for one load before it starts the next.
class Dictionary {
 public:
  using Slot = std::uint32_t;
  using Code = std::uint16_t;

  /// Where a string is, or would go.
  struct Place {
    Slot slot;
    unsigned tag;
  };

  static std::size_t bytes(unsigned maxbits) { return sizeof(Entry) << slot_bits(maxbits); }

  /// `memory` holds `bytes(maxbits)`. Call `clear` before use.
  Dictionary(const Mapping& memory, unsigned maxbits)
      : entries_(memory.as<Entry>().data()), mask_((Slot{1} << slot_bits(maxbits)) - 1) {}

  /// Leaves only the strings of one byte.
  void clear() const {
    std::fill_n(entries_, mask_ + 1, Entry{});
    for (unsigned byte = 0; byte < 256; ++byte)
      entries_[single(byte)] = {single_tag, static_cast<Code>(byte)};
  }

  /// Spaced out, so that searches meet no long run of them. The smallest table has 2,048 slots.
  [[nodiscard]] static Slot single(unsigned byte) { return byte * 8; }
  [[nodiscard]] bool is_single(Slot string) const { return entries_[string].tag == single_tag; }
  [[nodiscard]] Code code(Slot string) const { return entries_[string].code; }

  /// Looks for the string that is `prefix` followed by `byte`. For one byte no two prefixes have the same
  /// first slot, so the byte and the number of steps from that slot identify the string: they are its tag.
  [[nodiscard]] Place find(Slot prefix, unsigned byte) const {
    Place place{.slot = (prefix * 9 + byte * 0x9e3779b1) & mask_, .tag = one_step + byte};
    while (!holds(place) && entries_[place.slot].tag != vacant_tag) [[unlikely]] {
      place = {.slot = (place.slot + 1) & mask_, .tag = place.tag + one_step};
    }
    return place;
  }
  [[nodiscard]] bool holds(const Place& place) const { return entries_[place.slot].tag == place.tag; }

  /// A string too many steps away for a tag is dropped, which only leaves its code unused.
  void add(const Place& place, unsigned code) const {
    if (place.tag > UINT16_MAX) return;
    entries_[place.slot] = {static_cast<std::uint16_t>(place.tag), static_cast<Code>(code)};
  }

 private:
  static constexpr std::uint16_t vacant_tag = 0;
  static constexpr std::uint16_t single_tag = 1;
  static constexpr unsigned one_step = 256;

  struct Entry {
    std::uint16_t tag = vacant_tag;
    Code code = 0;
  };

  // Collisions are mispredicted branches. At half full they cost a sixth of the speed.
  static unsigned slot_bits(unsigned maxbits) { return maxbits + 2; }

  Entry* entries_;
  Slot mask_;
};

}  // namespace rib::lzw
