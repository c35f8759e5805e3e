#pragma once

#include <map>
#include <optional>
#include <rib/declaration.hpp>
#include <span>
#include <string>
#include <vector>

#include "base/structure.hpp"
#include "plan/protocol.hpp"
#include "plan/workload_type.hpp"

namespace rib {

/// The `placement` of an interferer that takes turns with the measured workload on its CPU.
inline constexpr std::string_view interleaved = "interleaved";

/// A workload with a value for each of its parameters.
struct Stage {
  std::string name;  ///< "measure", "baseline", "interfere1", ...
  Part part = Part::measured;
  const WorkloadType* type = nullptr;
  std::vector<Value> values;
  std::string placement;  ///< empty unless it interferes
  /// By the index of their parameter, the values that depend on the measured LLC, as in "2*LLC".
  std::map<std::size_t, std::string> written;
  std::string title;  ///< if not empty, a failure of its process is told under this name
  /// Other builds of the type, with the code at other addresses. If there are any, the runs take them in
  /// turn.
  std::vector<const WorkloadType*> builds;
  /// If the type iterates and this is above 0, a sample is as many iterations as take about so long.
  std::uint64_t batch_ns = 0;

  [[nodiscard]] bool interferes() const { return part == Part::interferer; }
  [[nodiscard]] bool runs_alongside() const { return interferes() && placement != interleaved; }
  [[nodiscard]] Role role() const { return interferes() ? Role::interfering : Role::measured; }
};

/// A measured stage, whose parameters have their defaults unless they are `given`.
Stage stage_of(const WorkloadType& type, const std::map<std::string, Value>& given = {});

/// The plug-in whose process is one process of a point: that of its first subject with one, or else
/// that of the first interferer with one. Null if all are built in.
const WorkloadType* host_of(std::span<const Stage> stages, const Protocol& protocol, std::size_t process);

/// One combination of a sweep.
struct Point {
  std::vector<Stage> stages;         ///< the measured one, the interferers in order, and then any baseline
  std::optional<Protocol> protocol;  ///< a study may choose the arms
  std::optional<std::uint64_t> repeats;  ///< and give the point another number than its experiment's

  [[nodiscard]] const Stage& measured() const { return stages.front(); }
  /// Adds an interleaved interferer after those that it has.
  void add_interferer(Stage stage);
  /// What a store knows it by: a hash of its workloads' names, their values as written, and a study's
  /// protocol.
  [[nodiscard]] std::uint64_t key() const;
};

}  // namespace rib
