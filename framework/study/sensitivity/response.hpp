#pragma once

// How a workload responds to rising amounts of each kind of trashing.

#include <array>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "machine/conditions/conditions.hpp"
#include "stats/summary.hpp"

namespace rib {

/// The least slowdown that counts as being sensitive.
inline constexpr double notable_slowdown = 1.1;

/// Something that workloads share, and the trasher that takes it away.
struct Resource {
  std::string_view name;
  std::string_view trasher;
  std::string_view parameter;  ///< the trasher's, for the amount
  Column::Unit unit;           ///< bytes, or none for a count of what `parameter` names
};

inline constexpr std::array<Resource, 4> resources = {
    {{"data", "data-chain", "accessed", Column::Unit::bytes},
     {"code", "code-chain", "accessed", Column::Unit::bytes},
     {"TLB", "tlb-chain", "pages", Column::Unit::none},
     {"branch", "branch-chain", "branches", Column::Unit::none}}};

inline constexpr std::size_t data_resource = 0;
inline constexpr std::size_t code_resource = 1;
inline constexpr std::size_t tlb_resource = 2;
inline constexpr std::size_t branch_resource = 3;

template <class T>
using PerResource = std::array<T, resources.size()>;

/// "64 KiB" or "16 pages".
std::string format_amount(const Resource& resource, double amount);

/// The result for one amount of one trasher.
struct Rung {
  double amount = 0;
  PointSummary row;
  double quantum_ns = unknown;  ///< of a program
};

/// One point and phase of the measured workload, under every trasher.
struct Response {
  PerResource<std::vector<Rung>> rungs;  ///< those that gave a slowdown, from the least amount upwards

  std::map<Condition, std::vector<Rung>>
      conditions;  ///< a program may have several, from the shortest quantum upwards
  double warm_ns = unknown;

  /// Without a slowdown if it was not measured.
  [[nodiscard]] PointSummary row_when(Condition condition) const {
    return conditions.contains(condition) ? conditions.at(condition).front().row : PointSummary();
  }
  /// Whether every trasher was measured at two amounts or more.
  [[nodiscard]] bool complete() const;
};

/// What a function's complete response comes to, in plain words, a line each.
std::vector<std::string> describe_response(const Response& response);

}  // namespace rib
