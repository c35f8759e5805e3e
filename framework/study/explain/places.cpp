#include "study/explain/places.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <map>
#include <tuple>

#include "report/sheet.hpp"
#include "study/explain/causes.hpp"

namespace rib::explain {
namespace {

using Kind = Selection::Kind;
using trace::line_bytes;

/// Some lines, by their addresses.
struct Lines {
  void add(std::uint64_t line, std::uint64_t bytes, std::uint64_t user) {
    uses.try_emplace(line, UsedLine{line, 0, user}).first->second.bytes |= bytes;
  }
  void add(const trace::Instruction& instruction) {
    const std::uint64_t end = instruction.address + instruction.bytes;
    for (std::uint64_t line = instruction.address & -line_bytes; line < end; line += line_bytes)
      add(line, trace::bytes_of(line, instruction.address, end), instruction.address);
    branches += instruction.is_branch ? 1 : 0;
  }
  [[nodiscard]] Extent extent() const {
    constexpr std::uint64_t small_page_bytes = 4096;
    Extent extent{.lines = uses.size(), .branches = branches};
    std::uint64_t page = 0;
    for (const auto& [line, use] : uses) {
      extent.pages += std::exchange(page, line / small_page_bytes) != line / small_page_bytes ? 1U : 0U;
      extent.used_bytes += static_cast<std::uint64_t>(std::popcount(use.bytes));
    }
    return extent;
  }

  std::map<std::uint64_t, UsedLine> uses;
  std::uint64_t branches = 0;
};

class Grouping {
 public:
  struct Group {
    Place place;
    Lines lines = {};
  };

  Grouping(const trace::Footprint& footprint, Names& names) : footprint_(footprint), names_(names) {
    for (const trace::Instruction& instruction : footprint.code) add(instruction);
    for (Group& function : functions) tidy(function.place.selection);
    for (const trace::DataLine& line : footprint.data) add(line);
    for (Group& group : data) tidy(group.place.selection);
  }

 private:
  /// A symbol, or else a name that was made up.
  using Key = std::pair<const build::Symbol*, std::string>;

  [[nodiscard]] Site site_of(std::uint64_t address) const { return {footprint_.file_at(address), address}; }

  /// Another run may take another path, so the whole of a symbol is selected where its ends are known.
  static void extend(Selection& selection, Site site, const build::Symbol* symbol, std::uint64_t bytes) {
    if (site.file == nullptr) return;
    selection.file = site.file->path;
    const auto range = symbol != nullptr ? std::pair(symbol->begin, symbol->end)
                                         : std::pair(site.offset(), site.offset() + bytes);
    if (selection.ranges.empty() || selection.ranges.back() != range) selection.ranges.push_back(range);
  }

  static void tidy(Selection& selection) {
    std::ranges::sort(selection.ranges);
    std::vector<std::pair<std::uint64_t, std::uint64_t>> merged;
    for (const auto& [begin, end] : selection.ranges) {
      if (merged.empty() || begin > merged.back().second) merged.emplace_back(begin, end);
      merged.back().second = std::max(merged.back().second, end);
    }
    selection.ranges = std::move(merged);
  }

  void add(const trace::Instruction& instruction) {
    const Site site = site_of(instruction.address);
    const build::Symbol* const symbol = names_.symbol_at(site);
    const std::string unnamed = symbol == nullptr ? names_.function_name(site, instruction.function) : "";
    const auto [known, is_new] = function_by_key_.try_emplace({symbol, unnamed}, functions.size());
    if (is_new) {
      functions.push_back({{.name = names_.function_name(site, instruction.function),
                            .symbol = symbol != nullptr ? symbol->mangled : "",
                            .library = names_.library_at(site),
                            .selection = {Kind::heap}}});
    }
    Group& function = functions[known->second];
    if (function.place.source.empty()) function.place.source = names_.source_at(site);
    function_by_instruction_[site.address] = known->second;
    extend(function.place.selection, site, symbol, instruction.bytes);
    function.lines.add(instruction);
  }

  void add(const trace::DataLine& line) {
    const Site site = site_of(trace::first_used(line));
    const build::Symbol* const variable = names_.symbol_at(site);
    const Place& user = functions[function_by_instruction_.at(line.first_user)].place;
    const Kind kind = line.is_stack ? Kind::stack : site.file == nullptr ? Kind::heap : Kind::data;
    const std::string unnamed = kind == Kind::stack   ? "stack"
                                : kind == Kind::heap  ? "heap used by " + user.name
                                : variable == nullptr ? names_.section_name(site)
                                                      : "";
    const auto [known, is_new] = data_by_key_.try_emplace({variable, unnamed}, data.size());
    if (is_new) {
      Place place{.name = unnamed.empty() ? variable->readable() : unnamed,
                  .library = names_.library_at(site),
                  .source = names_.source_at(site_of(line.first_user)),
                  .selection = kind == Kind::heap ? user.selection : Selection{kind}};
      if (place.source.empty()) place.source = user.source;
      data.push_back({std::move(place)});
    }
    Group& group = data[known->second];
    if (kind == Kind::data)
      extend(group.place.selection, site, variable, line.address + line_bytes - site.address);
    for (Lines* const lines : {&group.lines, &all_data}) lines->add(line.address, line.used, line.first_user);
  }

  const trace::Footprint& footprint_;
  Names& names_;
  std::map<Key, std::size_t> function_by_key_;
  std::map<std::uint64_t, std::size_t> function_by_instruction_;
  std::map<Key, std::size_t> data_by_key_;

 public:
  std::vector<Group> functions;
  std::vector<Group> data;
  Lines all_data;
};

std::vector<Place> measured_out(std::vector<Grouping::Group>& groups) {
  std::vector<Place> places;
  places.reserve(groups.size());
  for (Grouping::Group& group : groups) {
    Place& place = places.emplace_back(std::move(group.place));
    place.extent = group.lines.extent();
    place.used_lines.reserve(group.lines.uses.size());
    for (const auto& [address, line] : group.lines.uses) place.used_lines.push_back(line);
  }
  return places;
}

}  // namespace

Extent extent_of(std::span<const trace::Instruction> code) {
  Lines lines;
  for (const trace::Instruction& instruction : code) lines.add(instruction);
  return lines.extent();
}

Places places_of(const trace::Footprint& footprint, Names& names) {
  Grouping grouping(footprint, names);
  return {measured_out(grouping.functions), measured_out(grouping.data), extent_of(footprint.code),
          grouping.all_data.extent()};
}

Table footprint_table(const Places& places, const trace::Footprint& footprint, Names& names,
                      const std::string& subject) {
  Table table{
      .columns = {{"subject"}, {"kind"}, {"name"}, {"library"}, {"address"}, {"used_bytes"}, {"source"}}};
  for (const auto* const some : {&places.functions, &places.data}) {
    for (const Place& place : *some) {
      for (const UsedLine& line : place.used_lines) {
        table.rows.push_back({subject, some == &places.data ? "data" : "function", place.name,
                              text_cell(place.library), fmt::format("{:#x}", line.address),
                              std::int64_t{std::popcount(line.bytes)},
                              text_cell(names.source_at({footprint.file_at(line.user), line.user}))});
      }
    }
  }
  return table;
}

void rank(std::vector<Place*>& places) {
  std::ranges::stable_sort(places, std::greater(), [](const Place* place) {
    // A cost that may be noise decides nothing, and the size then does. A page's translation takes a few
    // loads.
    return std::tuple(place->extra_ns.known(), is_shown(place->extra_ns) ? place->extra_ns.value : 0,
                      place->extent.lines + 2 * place->extent.pages);
  });
}

}  // namespace rib::explain
