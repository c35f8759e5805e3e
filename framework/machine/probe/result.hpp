#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace rib::probe {

/// One quantity. It is undetermined exactly when `measured` is empty.
struct Property {
  std::string quantity;
  std::string unit;
  std::optional<double> measured;
  std::optional<double> low;  ///< a time's quartiles, or the ends of a range
  std::optional<double> high;
  std::optional<double> cycles;    ///< a time in core cycles
  std::optional<double> declared;  ///< filled in only after the search has ended
  std::string reason;              ///< why it is undetermined, or how it contradicts `declared`
  bool is_range = false;           ///< the truth lies, or moves, between `low` and `high`

  bool operator==(const Property&) const = default;
};

/// Is told all that one part of a probe has found so far, whenever that changes. It may be empty.
using Listener = std::function<void(std::span<const Property>)>;

/// Evidence: core cycles for one step of a walk, against the walk's extent.
struct Curve {
  struct Point {
    double extent = 0;
    double cycles = 0;
    bool operator==(const Point&) const = default;
  };
  std::string name;
  std::vector<Point> points;

  bool operator==(const Curve&) const = default;
};

/// The names of the curves, each with what its extent counts.
namespace curve {
inline constexpr std::string_view data_size = "data_size";          // bytes
inline constexpr std::string_view data_pages = "data_pages";        // pages, a line in each
inline constexpr std::string_view dense_pages = "dense_pages";      // pages, a word in each
inline constexpr std::string_view code_size = "code_size";          // bytes
inline constexpr std::string_view code_pages = "code_pages";        // pages, a jump in each
inline constexpr std::string_view block_pages = "block_pages";      // pages, a fenced block in each
inline constexpr std::string_view jump_row = "jump_row";            // jumps
inline constexpr std::string_view branch_period = "branch_period";  // branches
inline constexpr std::string_view nop_gap = "nop_gap";              // instructions from one load to another
inline constexpr std::string_view zeroing_gap = "zeroing_gap";      // the same
inline constexpr std::string_view fetch_size = "fetch_size";        // bytes; a step is 64 of them
}  // namespace curve

struct Result {
  std::vector<Property> findings;
  std::vector<Curve> curves;
  double duration_ns = 0;
  double quiet_share = 0;  ///< of the checks for another thread on the core
  double core_ghz = 0;

  /// Null if there is no such quantity.
  [[nodiscard]] const Property* find(std::string_view quantity) const {
    for (const Property& finding : findings) {
      if (finding.quantity == quantity) return &finding;
    }
    return nullptr;
  }
  bool operator==(const Result&) const = default;
};

}  // namespace rib::probe
