#include "study/explain/places.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <filesystem>
#include <map>
#include <set>
#include <tuple>

#include "base/cache_folder.hpp"
#include "base/files.hpp"
#include "build/symbols.hpp"
#include "report/sheet.hpp"
#include "study/explain/causes.hpp"

namespace rib::explain {
namespace {

using Kind = Selection::Kind;
using trace::line_bytes;

/// The used bytes of some lines, each with the instruction that touched it first.
struct Lines {
  struct Use {
    std::uint64_t bytes = 0;
    std::uint64_t user = 0;
  };

  void add(std::uint64_t line, std::uint64_t bytes, std::uint64_t user) {
    uses.try_emplace(line, Use{0, user}).first->second.bytes |= bytes;
  }
  [[nodiscard]] Extent extent() const {
    constexpr std::uint64_t small_page_bytes = 4096;
    Extent extent{.lines = uses.size()};
    std::uint64_t page = 0;
    for (const auto& [line, use] : uses) {
      extent.pages += std::exchange(page, line / small_page_bytes) != line / small_page_bytes ? 1U : 0U;
      extent.used_bytes += static_cast<std::uint64_t>(std::popcount(use.bytes));
    }
    return extent;
  }

  std::map<std::uint64_t, Use> uses;
};

/// Names the addresses of a footprint.
class Names {
 public:
  explicit Names(const trace::Footprint& footprint) : footprint_(footprint) {}

  const build::Symbol* symbol_at(std::uint64_t address) { return file_at(address).at(address); }
  std::string section_at(std::uint64_t address) { return file_at(address).section_at(address); }
  /// A compiler gives the instructions that follow the meter's own the meter's line, so that is left out.
  std::string source_at(std::uint64_t address) {
    const std::string source = file_at(address).source_at(address);
    return source.find("/rib/arch/") == std::string::npos ? source : "";
  }

 private:
  build::Symbols& file_at(std::uint64_t address) {
    const trace::LoadedFile* const file = footprint_.file_at(address);
    return files_.try_emplace(file, file != nullptr ? file->path : "", file != nullptr ? file->bias : 0)
        .first->second;
  }

  const trace::Footprint& footprint_;
  std::map<const trace::LoadedFile*, build::Symbols> files_;
};

class Grouping {
 public:
  struct Group {
    Place place;
    Lines lines = {};
  };

  explicit Grouping(const trace::Footprint& footprint) : footprint_(footprint), names(footprint) {
    for (const trace::Instruction& instruction : footprint.code) add(instruction);
    for (Group& function : functions) tidy(function.place.selection);
    for (const trace::DataLine& line : footprint.data) add(line);
    for (Group& group : data) tidy(group.place.selection);
  }

 private:
  /// A symbol, or else a name that was made up.
  using Key = std::pair<const build::Symbol*, std::string>;

  [[nodiscard]] std::string library_at(std::uint64_t address) const {
    const trace::LoadedFile* const file = footprint_.file_at(address);
    if (file == nullptr) return "";
    // What RIB has compiled goes by a hash, which would tell the user nothing.
    const bool is_compiled = lies_in(file->path, std::filesystem::weakly_canonical(cache_folder()));
    return is_compiled ? "the plug-in" : std::filesystem::path(file->path).filename().native();
  }

  void extend(Selection& selection, std::uint64_t begin, std::uint64_t end) const {
    const trace::LoadedFile* const file = footprint_.file_at(begin);
    if (file == nullptr) return;
    selection.file = file->path;
    const std::pair range(begin - file->bias, end - file->bias);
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

  /// For what has no symbol: ".got of libc.so.6".
  std::string section_name(std::uint64_t address) {
    const std::string section = names.section_at(address);
    return (section.empty() ? "part" : section) + " of " + library_at(address);
  }

  std::string unnamed_function(const trace::Instruction& instruction) {
    const trace::LoadedFile* const file = footprint_.file_at(instruction.address);
    if (file == nullptr) return "generated code";
    if (instruction.function == 0 || names.section_at(instruction.address) != ".text")
      return section_name(instruction.address);
    return fmt::format("{}+{:#x}", library_at(instruction.address), instruction.function - file->bias);
  }

  void add(const trace::Instruction& instruction) {
    const std::uint64_t address = instruction.address;
    const build::Symbol* const symbol = names.symbol_at(address);
    const std::string unnamed = symbol == nullptr ? unnamed_function(instruction) : "";
    const auto [known, is_new] = function_by_key_.try_emplace({symbol, unnamed}, functions.size());
    if (is_new) {
      functions.push_back({{.name = symbol != nullptr ? symbol->readable() : unnamed,
                            .symbol = symbol != nullptr ? symbol->mangled : "",
                            .library = library_at(address),
                            .selection = {Kind::code}}});
    }
    Group& function = functions[known->second];
    if (function.place.source.empty()) function.place.source = names.source_at(address);
    function_by_instruction_[address] = known->second;
    const std::uint64_t end = address + instruction.bytes;
    // Another run may take another path, so the whole of a function is selected where its ends are known.
    extend(function.place.selection, symbol != nullptr ? symbol->begin : address,
           symbol != nullptr ? symbol->end : end);
    for (std::uint64_t line = address & -line_bytes; line < end; line += line_bytes) {
      for (Lines* const lines : {&function.lines, &all_code})
        lines->add(line, trace::bytes_of(line, address, end), address);
    }
  }

  void add(const trace::DataLine& line) {
    const std::uint64_t address = trace::first_used(line);
    const trace::LoadedFile* const file = footprint_.file_at(address);
    const build::Symbol* const variable = names.symbol_at(address);
    const std::size_t user = function_by_instruction_.at(line.first_user);
    const Kind kind = line.is_stack ? Kind::stack : file == nullptr ? Kind::heap : Kind::data;
    const std::string unnamed = kind == Kind::stack   ? "stack"
                                : kind == Kind::heap  ? "heap used by " + functions[user].place.name
                                : variable == nullptr ? section_name(address)
                                                      : "";
    const auto [known, is_new] = data_by_key_.try_emplace({variable, unnamed}, data.size());
    if (is_new) {
      Place place{.name = unnamed.empty() ? variable->readable() : unnamed,
                  .library = library_at(address),
                  .source = names.source_at(line.first_user)};
      if (place.source.empty()) place.source = functions[user].place.source;
      if (kind == Kind::heap) place.selection = functions[user].place.selection;
      place.selection.kind = kind;
      data.push_back({std::move(place)});
    }
    Group& group = data[known->second];
    if (kind == Kind::data) {
      extend(group.place.selection, variable != nullptr ? variable->begin : address,
             variable != nullptr ? variable->end : line.address + line_bytes);
    }
    for (Lines* const lines : {&group.lines, &all_data}) lines->add(line.address, line.used, line.first_user);
  }

  const trace::Footprint& footprint_;
  std::map<Key, std::size_t> function_by_key_;
  std::map<std::uint64_t, std::size_t> function_by_instruction_;
  std::map<Key, std::size_t> data_by_key_;

 public:
  Names names;
  std::vector<Group> functions;
  std::vector<Group> data;
  Lines all_code;
  Lines all_data;
};

std::vector<Place> measured_out(std::vector<Grouping::Group>& groups) {
  std::vector<Place> places;
  places.reserve(groups.size());
  for (Grouping::Group& group : groups)
    places.emplace_back(std::move(group.place)).extent = group.lines.extent();
  return places;
}

}  // namespace

Places places_of(const trace::Footprint& footprint) {
  Grouping grouping(footprint);
  return {measured_out(grouping.functions), measured_out(grouping.data), grouping.all_code.extent(),
          grouping.all_data.extent()};
}

Table footprint_table(const trace::Footprint& footprint, const std::string& subject) {
  Grouping grouping(footprint);
  Table table{
      .columns = {{"subject"}, {"kind"}, {"name"}, {"library"}, {"address"}, {"used_bytes"}, {"source"}}};
  for (const auto* const groups : {&grouping.functions, &grouping.data}) {
    for (const auto& [place, lines] : *groups) {
      for (const auto& [line, use] : lines.uses) {
        table.rows.push_back({subject, groups == &grouping.data ? "data" : "function", place.name,
                              text_cell(place.library), fmt::format("{:#x}", line),
                              std::int64_t{std::popcount(use.bytes)},
                              text_cell(grouping.names.source_at(use.user))});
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
