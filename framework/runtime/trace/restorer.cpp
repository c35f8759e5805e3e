#include "runtime/trace/restorer.hpp"

#include <algorithm>
#include <bit>
#include <map>
#include <stdexcept>

#include "platform/arch/core.hpp"
#include "runtime/trace/fault_guard.hpp"

namespace rib::trace {
namespace {

/// A page has as many lines as a word has bits.
constexpr std::uint64_t lines_in_a_page = 64;
constexpr std::uint64_t small_page_bytes = lines_in_a_page * line_bytes;

/// The unused line that lies furthest from the used ones, so that no prefetcher links it with them.
std::uint64_t loneliest_line(std::uint64_t used) {
  for (std::uint64_t wider = used; ~wider != 0; wider |= wider << 1 | wider >> 1) used = wider;
  return static_cast<std::uint64_t>(std::countr_one(used));
}

[[gnu::no_sanitize_address]] void load_each(const std::pmr::vector<std::uint64_t>& lines, bool pulses) {
  for (const std::uint64_t line : lines) {
    [[maybe_unused]] const char byte = *reinterpret_cast<const volatile char*>(line);
    if (pulses) vector_pulse();
  }
}

}  // namespace

Restorer::Restorer(const Footprint& footprint, const Selection& omitted, std::pmr::memory_resource* memory)
    : unused_lines_(memory), full_pages_(memory), returns_(memory), code_(memory), data_(memory) {
  struct Page {
    std::uint64_t used = 0;
    bool is_code = false;
    bool is_wanted = false;
  };
  std::pmr::map<std::uint64_t, Page> pages(memory);
  const auto add = [&](std::uint64_t line, bool is_code, bool is_omitted) {
    Page& page = pages[line & -small_page_bytes];
    const std::uint64_t bit = std::uint64_t{1} << (line % small_page_bytes / line_bytes);
    if (!is_omitted && (page.used & bit) == 0) (is_code ? code_ : data_).push_back(line);
    page = {page.used | bit, page.is_code || is_code, page.is_wanted || !is_omitted};
  };
  for (const Instruction& instruction : footprint.code) {
    add(instruction.address & -line_bytes, true, false);
    add((instruction.address + instruction.bytes - 1) & -line_bytes, true, false);
  }
  for (const DataLine& line : footprint.data) add(line.address, false, footprint.holds(omitted, line));
  for (const auto& [address, page] : pages) {
    if (page.is_wanted) add_page(footprint, address, page.used, page.is_code);
  }
}

[[gnu::no_sanitize_address]] void Restorer::add_page(const Footprint& footprint, std::uint64_t page,
                                                     std::uint64_t used, bool is_code) {
  if (~used == 0) {
    full_pages_.push_back(page + small_page_bytes - line_bytes);
    return;
  }
  unused_lines_.push_back(page + loneliest_line(used) * line_bytes);
  // Only a fetch fills the instruction TLB. Any byte 0xc3 is a return, whatever it was written as part of.
  // The last is taken, since the lines that follow it are fetched too.
  if (!is_code || footprint.file_at(page + small_page_bytes / 2) == nullptr) return;
  for (std::uint64_t at = small_page_bytes; at-- > 0;) {
    constexpr std::uint64_t it_and_the_next_three = 0xf;
    if ((used >> (at / line_bytes) & it_and_the_next_three) != 0) continue;
    if (*reinterpret_cast<const volatile std::uint8_t*>(page + at) != 0xc3) continue;
    returns_.push_back(page + at);
    return;
  }
}

[[gnu::noinline]] void Restorer::touch(const Levelling& levelling) const {
  const Levelling::Depth depth = levelling.depth;
  const bool pulses = has_vector_pulse() && !levelling.lets_sleep;
  // A load would start the prefetchers on the page's other lines. A flush needs the translation, and brings
  // no line. A page with no line to spare gets a hint for one, which does not train them.
  for (const std::uint64_t line : unused_lines_) {
    start_flush(reinterpret_cast<const void*>(line));
    if (pulses) vector_pulse();
  }
  for (const std::uint64_t line : full_pages_) __builtin_prefetch(reinterpret_cast<const void*>(line));
  for (const std::uint64_t address : returns_) reinterpret_cast<void (*)()>(address)();
  // Twice, since a cache may keep only what is used again. The data comes last, to stay in the first cache.
  for (int pass = 0; pass < 2 && depth >= Levelling::Depth::code_lines; ++pass) load_each(code_, pulses);
  for (int pass = 0; pass < 2 && depth >= Levelling::Depth::data; ++pass) load_each(data_, pulses);
  if (pulses) end_vector_pulses();
}

void Restorer::restore(const Levelling& levelling) {
  while (const auto fault = FaultGuard::fault_in([&] { touch(levelling); })) {
    std::size_t dropped = 0;
    for (Addresses* const list : {&unused_lines_, &full_pages_, &returns_, &code_, &data_}) {
      dropped += std::erase_if(*list, [&](std::uint64_t address) {
        return address / small_page_bytes == *fault / small_page_bytes;
      });
    }
    if (dropped == 0) throw std::runtime_error("the call's code changed after it was traced");
  }
}

}  // namespace rib::trace
