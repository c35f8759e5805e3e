#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "store/database.hpp"
#include "store/profile_records.hpp"
#include "store/records.hpp"

namespace rib {

inline constexpr std::int64_t store_format = 1;

/// Results in one SQLite file. Every write is one transaction, and results are only ever added, so readers
/// need no lock between queries.
class Store {
 public:
  /// Throws InputError, and leaves the file as it is, unless it is a whole store of a format that we know.
  static Store open(const std::filesystem::path& path);
  /// The same, but a missing or empty file becomes a new store.
  static Store open_or_create(const std::filesystem::path& path);
  /// Throws what `open_or_create` would, and changes nothing.
  static void require_writable(const std::filesystem::path& path);

  /// Throws InputError if writing other text to `path` would destroy a store.
  static void require_none_at(const std::filesystem::path& path);

  /// Adds an experiment with its points, unless that variant is already there, and returns its id.
  std::int64_t add_experiment(const ExperimentRecord& experiment, std::size_t points,
                              const std::function<PointRecord(std::size_t)>& point_at);
  /// Adds all that one worker did, and what its workloads asked to keep.
  void add_unit(std::int64_t experiment, const WorkerRecord& worker,
                std::span<const NewMeasurement> measurements, const State& remembered);
  void add_probe(const ProbeRecord& probe);
  /// `samples` hands each of the run's samples to its argument. ProfileStore reads them back.
  void add_profile(const ProfileRun& run, const std::function<void(const RegionSampleVisitor&)>& samples);
  /// Adds what `other` has and this store lacks. Returns how many measurements and profiles that was.
  std::int64_t merge(const std::filesystem::path& other);

  [[nodiscard]] std::vector<ExperimentRecord> experiments() const;
  [[nodiscard]] std::vector<PointRecord> points(const ExperimentRecord& experiment) const;
  /// For each of an experiment's points, the runs that ended well.
  [[nodiscard]] std::vector<std::uint64_t> finished_runs(std::int64_t experiment) const;
  /// Oldest first.
  [[nodiscard]] std::vector<MeasurementRecord> measurements(const PointRecord& point) const;
  /// Calls `visit` for each sample in order. The store is not locked meanwhile.
  void visit_samples(const SeriesRecord& series, const std::function<void(const Sample&)>& visit) const;
  /// A figure for each sample, NaN where it was not reported; empty if it never was.
  [[nodiscard]] std::vector<double> values(const SeriesRecord& series, const std::string& name) const;
  [[nodiscard]] State state(const std::string& machine) const;
  /// Oldest first.
  [[nodiscard]] std::vector<ProbeRecord> probes() const;

 private:
  friend class ProfileStore;

  explicit Store(Database database) : database_(std::move(database)) {}

  std::int64_t add_machine(const MachineRecord& machine);
  [[nodiscard]] bool samples_view_covers(const ExperimentRecord& experiment) const;
  void rebuild_samples_view();

  Database database_;
};

/// The parameter columns of all these experiments, each once: measure's first, then each interferer's.
std::vector<Column> all_parameters(std::span<const ExperimentRecord> experiments);
std::vector<std::string> all_figures(std::span<const ExperimentRecord> experiments);

}  // namespace rib
