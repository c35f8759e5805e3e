#include "profile/lock_names.hpp"

#include <cxxabi.h>
#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <map>
#include <memory>
#include <set>

#include "base/text.hpp"
#include "profile/elf_file.hpp"

namespace rib::profile {
namespace {

/// A variable with more locks than this is an array of them, and gets one row.
constexpr std::size_t most_members = 16;

std::string readable_symbol(const std::string& symbol) {
  // The compiler's suffixes, such as .cold and .0, and versions. A name like `m` would demangle as a type.
  std::string bare = symbol.substr(0, symbol.find_first_of(".@", 1));
  if (!bare.starts_with("_Z")) return bare;
  const std::unique_ptr<char, decltype(&std::free)> text(
      abi::__cxa_demangle(bare.c_str(), nullptr, nullptr, nullptr), std::free);
  return text ? replace_all(text.get(), "(anonymous namespace)::", "") : bare;
}

class SymbolFinder {
 public:
  /// Null if no symbol covers the address.
  const Symbol* find(const LockPlace& place) {
    const auto [entry, is_new] = files_.try_emplace(place.file);
    try {
      if (is_new) entry->second = ElfFile(place.file).symbols();
    } catch (const std::system_error&) {  // the file has gone, so its addresses must do
    }
    const std::vector<Symbol>& symbols = entry->second;
    const auto after = std::ranges::upper_bound(symbols, place.address, {}, &Symbol::address);
    if (after == symbols.begin()) return nullptr;
    const Symbol& symbol = *std::prev(after);
    return place.address - symbol.address < symbol.bytes ? &symbol : nullptr;
  }

 private:
  std::map<std::string, std::vector<Symbol>> files_;
};

std::string_view words_before(Origin origin) {
  return origin == Origin::lock_made ? "made in " : origin == Origin::lock_taken ? "first taken in " : "";
}

}  // namespace

std::vector<std::string> lock_names(std::span<const LockPlace> places) {
  using Spot = std::pair<std::string, std::uint64_t>;
  SymbolFinder finder;
  std::vector<std::string> names;
  std::map<const Symbol*, std::size_t> members;
  std::map<std::string, std::set<Spot>> namesakes;
  // Two functions or variables of one name, or two places in one function, are told apart by their order.
  const auto spot_of = [&](const LockPlace& place) {
    const Symbol* const symbol = finder.find(place);
    const bool whole = symbol != nullptr && place.origin == Origin::static_lock;
    return Spot(place.file, whole ? symbol->address : place.address);
  };
  for (const LockPlace& place : places) {
    const Symbol* const symbol = finder.find(place);
    ++members[symbol];
    names.push_back(std::string(words_before(place.origin)) +
                    (symbol != nullptr
                         ? readable_symbol(symbol->name)
                         : fmt::format("{}+{:#x}", std::filesystem::path(place.file).filename().native(),
                                       place.address)));
    namesakes[names.back()].insert(spot_of(place));
  }
  for (std::size_t i = 0; i < places.size(); ++i) {
    const std::set<Spot>& spots = namesakes[names[i]];
    const Spot spot = spot_of(places[i]);
    const auto before = std::distance(spots.begin(), spots.find(spot));
    if (places[i].address != spot.second && members[finder.find(places[i])] <= most_members)
      names[i] += fmt::format("+{:#x}", places[i].address - spot.second);
    if (before > 0) names[i] += fmt::format(" #{}", before + 1);
  }
  return names;
}

}  // namespace rib::profile
