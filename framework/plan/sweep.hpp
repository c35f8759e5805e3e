#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/hash.hpp"
#include "plan/axis.hpp"
#include "plan/experiment_file.hpp"
#include "plan/point.hpp"
#include "plan/registry.hpp"
#include "platform/topology.hpp"

namespace rib {

/// Every combination of an experiment's values. Points are computed when asked for, so that a million cost
/// no more memory than their axes.
class Sweep {
 public:
  Sweep(const ExperimentFile& file, Registry& registry, std::span<const Cache> caches);
  /// The points that a study lists.
  explicit Sweep(std::vector<Point> points) : listed_(std::move(points)), size_(listed_.size()) {}

  [[nodiscard]] std::size_t size() const { return size_; }
  /// The last parameter of the last stage changes fastest.
  [[nodiscard]] Point at(std::size_t index) const;

  /// Adds what tells it from other sweeps. Sizes that name the LLC count as they were written. A study's list
  /// adds nothing, so that it can grow.
  void identify(Hash& hash) const;
  /// Whether its points depend on the measured LLC.
  [[nodiscard]] bool depends_on_llc() const;

  /// For messages: the place in the file that gives a stage's parameter its value, or else the stage's own.
  [[nodiscard]] std::string where(std::string_view stage, std::string_view key = {}) const;

 private:
  /// One parameter of one workload: its values, or the parameter whose value it takes.
  struct Slot {
    Parameter parameter;
    std::vector<AxisValue> values;
    std::size_t source_table = 0;
    std::string source_key;
    std::optional<Setting> setting;

    [[nodiscard]] bool depends_on_llc() const {
      return parameter.type == Parameter::Type::size && source_key.empty() && setting && names_llc(*setting);
    }
  };
  /// One of the workloads that a table lists.
  struct Option {
    const WorkloadType* type = nullptr;
    std::vector<Slot> slots;
    std::size_t size = 1;
  };
  struct Table {
    std::string name;
    std::string where;
    std::vector<Option> options;
    std::size_t size = 0;
    bool interferes = false;
  };

  /// `baseline` is null for an interferer.
  void add_table(const Section& section, const Section* baseline, Registry& registry,
                 std::span<const Cache> caches);
  void add_baseline(const Section& section, std::span<const Cache> caches);
  void fill_slot(Slot& slot, const Setting& setting, std::span<const Cache> caches) const;
  void check_links() const;
  static const Slot* find_slot(const Option& option, std::string_view key);

  std::vector<Point> listed_;
  std::vector<std::string> table_names_;
  std::vector<Table> tables_;
  std::size_t size_ = 1;
  bool has_baseline_ = false;
};

}  // namespace rib
