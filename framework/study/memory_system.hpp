#pragma once

// What `rib probe --memory` has the lab measure. Each point is one that an experiment file could hold.

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "machine/probe/result.hpp"
#include "platform/pairs.hpp"
#include "study/lab.hpp"

namespace rib {

class MemorySystem {
 public:
  /// Every pair of 16 CPUs, and of 4 nodes.
  static constexpr std::size_t most_cpu_pairs = 120;
  static constexpr std::size_t most_node_pairs = 16;

  /// `result` holds the geometry. No point takes more memory than `most_bytes`.
  MemorySystem(Lab& lab, probe::Result& result, std::uint64_t most_bytes, std::vector<CpuPair> cpus,
               const std::vector<NodePair>& nodes);

  void ask();
  /// Adds findings and curves to the result, from whatever has been measured. The rest gets `why_unmeasured`.
  void answer(const std::string& why_unmeasured);

 private:
  using Values = std::map<std::string, Value>;
  using Figure = std::function<double(const RunResult&)>;

  /// A point, or why there is none.
  struct Reading {
    std::optional<Lab::Handle> point;
    std::string reason = {};
    bool needs_huge_pages = false;
  };
  /// A chase beside streams on all the other cores.
  struct Load {
    std::string_view quantity;
    std::string_view curve;
    double write_share = 0;
    Reading full = {};
    std::vector<Reading> limited = {};
  };

  Reading add(const std::string& experiment, Point point, std::uint64_t repeats);
  [[nodiscard]] Point chase(Values values) const;
  [[nodiscard]] Point far_chase(Values values = {}) const;
  [[nodiscard]] Point stream(Values values, std::size_t threads = 1) const;
  Reading beside_streams(const std::string& experiment, Point point, Values streams, std::uint64_t repeats);
  void add_first_points();
  void add_nodes_and_rates();
  void add_smaller_chains();
  void measure(std::uint64_t runs_of_each_pair);

  /// Of each run that counts. If none does, `reason` says why.
  std::vector<double> values_of(const Reading& reading, const Figure& figure, std::string& reason) const;
  [[nodiscard]] double value_of(const Reading& reading, const Figure& figure) const;
  void report(std::string quantity, std::string unit, const std::vector<double>& values,
              const std::string& reason, bool is_range = false);
  void report(std::string quantity, std::string unit, const Reading& reading, const Figure& figure);
  void answer_latencies();
  void answer_loads();
  void answer_pairs();

  Lab& lab_;
  probe::Result& result_;
  std::uint64_t most_bytes_;
  std::uint64_t line_bytes_;
  std::uint64_t streamed_bytes_;  ///< by all cores together
  std::string why_unmeasured_;

  std::map<std::uint64_t, Reading> small_pages_, huge_pages_;  ///< by size
  std::vector<std::pair<std::string, Reading>> bandwidths_;
  std::vector<Load> loads_;
  std::vector<std::pair<CpuPair, Reading>> cpu_pairs_;
  struct NodeReadings {
    NodePair pair;
    Reading latency = {};
    Reading bandwidth = {};
  };
  std::vector<NodeReadings> node_pairs_;
};

}  // namespace rib
