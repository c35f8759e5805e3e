#pragma once

// How what was traced or sampled crosses to the supervisor. Both ends are one program, so records cross as
// they lie in memory.

#include <algorithm>
#include <memory_resource>
#include <span>
#include <vector>

#include "plan/wire.hpp"
#include "runtime/trace/loaded_files.hpp"

namespace rib::trace {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LoadedFile, path, bias, begin, end)  // NOLINT: the library's macro

template <class Record>
nlohmann::json packed(std::span<const Record> records) {
  const auto* const bytes = reinterpret_cast<const std::uint8_t*>(records.data());
  return nlohmann::json::binary(std::vector(bytes, bytes + records.size_bytes()));
}

template <class Record>
std::pmr::vector<Record> unpacked(const nlohmann::json& wire) {
  const std::vector<std::uint8_t>& bytes = wire.get_binary();
  std::pmr::vector<Record> records(bytes.size() / sizeof(Record));
  std::ranges::copy(bytes, reinterpret_cast<std::uint8_t*>(records.data()));
  return records;
}

}  // namespace rib::trace
