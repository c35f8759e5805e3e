#include "profile/lock_names.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <set>

#include "base/text.hpp"
#include "build/symbols.hpp"
#include "profile/arch/call_target.hpp"

namespace rib::profile {
namespace {

/// A variable with more locks than this is an array of them, and gets one row.
constexpr std::size_t most_members = 16;

struct Symbol {
  std::uint64_t address = 0;
  std::uint64_t bytes = 0;
  std::string name;
};

std::string readable_symbol(build::Symbol symbol) {
  // The compiler's suffixes, such as .cold and .0, and versions.
  symbol.mangled.erase(std::min(symbol.mangled.find_first_of(".@", 1), symbol.mangled.size()));
  return replace_all(symbol.readable(), "(anonymous namespace)::", "");
}

/// The symbols of one file. Places are numbered by all that the file holds, and not by those that a run came
/// to, so that a name means the same lock in every run.
class SymbolFinder {
 public:
  explicit SymbolFinder(const std::string& path) : file_(path) {
    for (const build::Symbol& one : file_.all()) {
      if (file_.at(one.begin) == &one)
        symbols_.push_back({one.begin, one.end - one.begin, readable_symbol(one)});
    }
  }

  /// Null if no symbol covers the address.
  [[nodiscard]] const Symbol* find(std::uint64_t address) const {
    const auto after = std::ranges::upper_bound(symbols_, address, {}, &Symbol::address);
    if (after == symbols_.begin()) return nullptr;
    const Symbol& symbol = *std::prev(after);
    return address - symbol.address < symbol.bytes ? &symbol : nullptr;
  }

  /// How many variables of this name come before it.
  [[nodiscard]] std::ptrdiff_t namesakes_before(const Symbol& variable) const {
    return std::ranges::count(symbols_.data(), &variable, variable.name, &Symbol::name);
  }

  /// How many calls to the same place come before the one at `address`, in functions of this name.
  [[nodiscard]] std::ptrdiff_t calls_before(const Symbol& function, std::uint64_t address) const {
    std::vector<std::uint64_t> targets;  // as if a call ended at every byte
    for (const Symbol& part : std::span(symbols_.data(), &function + 1)) {
      if (part.name != function.name) continue;
      const std::string_view code = file_.bytes_at(part.address).substr(0, part.bytes);
      std::int32_t last_bytes = 0;
      for (std::size_t end = sizeof last_bytes; end <= code.size() && part.address + end <= address + 1;
           ++end) {
        std::memcpy(&last_bytes, &code[end - sizeof last_bytes], sizeof last_bytes);
        targets.push_back(call_target(last_bytes, part.address + end));
      }
    }
    return targets.empty() ? 0 : std::ranges::count(targets, targets.back()) - 1;
  }

 private:
  build::Symbols file_;
  std::vector<Symbol> symbols_;
};

std::string_view words_before(Origin origin) {
  return origin == Origin::lock_made ? "made in " : origin == Origin::lock_taken ? "first taken in " : "";
}

}  // namespace

std::vector<std::string> lock_names(std::span<const LockPlace> places) {
  const auto file_name = [](const LockPlace& place) {
    return std::filesystem::path(place.file).filename().native();
  };
  std::map<std::string, SymbolFinder> finders;
  std::map<const Symbol*, std::size_t> members;
  std::map<std::string, std::set<std::string>> files_with;
  for (const LockPlace& place : places) {
    const Symbol* const symbol =
        finders.try_emplace(place.file, place.file).first->second.find(place.address);
    ++members[symbol];
    if (symbol != nullptr) files_with[symbol->name].insert(file_name(place));
  }
  std::vector<std::string> names;
  for (const LockPlace& place : places) {
    const SymbolFinder& finder = finders.at(place.file);
    const Symbol* const symbol = finder.find(place.address);
    std::string& name = names.emplace_back(words_before(place.origin));
    if (symbol == nullptr) {
      name += fmt::format("{}+{:#x}", file_name(place), place.address);
      continue;
    }
    name += symbol->name;
    const bool is_variable = place.origin == Origin::static_lock;
    if (is_variable && place.address != symbol->address && members[symbol] <= most_members)
      name += fmt::format("+{:#x}", place.address - symbol->address);
    const auto before =
        is_variable ? finder.namesakes_before(*symbol) : finder.calls_before(*symbol, place.address);
    if (before > 0) name += fmt::format(" #{}", before + 1);
    if (files_with[symbol->name].size() > 1) name += fmt::format(" [{}]", file_name(place));
  }
  return names;
}

}  // namespace rib::profile
