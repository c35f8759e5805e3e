#include "runtime/trace/footprint.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <span>

#include "runtime/trace/packed.hpp"

namespace rib::trace {

namespace {

bool lies_in(const Footprint& footprint, const Selection& selection, std::uint64_t address) {
  const LoadedFile* const file = footprint.file_at(address);
  if (file == nullptr) return selection.file.empty();
  if (file->path != selection.file) return false;
  const std::uint64_t own = address - file->bias;
  const auto after =
      std::ranges::partition_point(selection.ranges, [&](const auto& range) { return range.second <= own; });
  return after != selection.ranges.end() && after->first <= own;
}

}  // namespace

bool Footprint::holds(const Selection& selection, const DataLine& line) const {
  using Kind = Selection::Kind;
  if (line.is_stack) return selection.kind == Kind::stack;
  if (selection.kind == Kind::data) return lies_in(*this, selection, first_used(line));
  return selection.kind == Kind::heap && file_at(first_used(line)) == nullptr &&
         lies_in(*this, selection, line.first_user);
}

std::uint64_t first_used(const DataLine& line) {
  return line.address + static_cast<std::uint64_t>(std::countr_zero(line.used));
}

std::uint64_t bytes_of(std::uint64_t line, std::uint64_t begin, std::uint64_t end) {
  const std::uint64_t first = std::max(begin, line) - line;
  const std::uint64_t count = std::min(end, line + line_bytes) - line - first;
  return (count == line_bytes ? ~std::uint64_t{0} : (std::uint64_t{1} << count) - 1) << first;
}

std::string encode(const Footprint& footprint) {
  return to_wire({{"facts", packed<Footprint::Facts>({&footprint.facts, 1})},
                  {"code", packed<Instruction>(footprint.code)},
                  {"data", packed<DataLine>(footprint.data)},
                  {"files", footprint.files}});
}

Footprint decode(std::string_view bytes) {
  const nlohmann::json wire = nlohmann::json::from_msgpack(bytes);
  Footprint footprint;
  footprint.facts = unpacked<Footprint::Facts>(wire["facts"]).at(0);
  footprint.code = unpacked<Instruction>(wire["code"]);
  footprint.data = unpacked<DataLine>(wire["data"]);
  footprint.files = wire["files"].get<std::vector<LoadedFile>>();
  return footprint;
}

}  // namespace rib::trace
