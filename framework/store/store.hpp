#pragma once

#include <array>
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

inline constexpr std::int64_t store_format = 3;

/// Results in one SQLite file. Every write is one transaction, and results are only ever added, so readers
/// need no lock between queries.
class Store {
 public:
  /// Throws InputError, and leaves the file as it is, unless it is a whole store of a format that we know.
  /// Format 1 is read through a migrated copy.
  static Store open(const std::filesystem::path& path, MustStop must_stop = {});
  /// The same, but nothing for a file that is missing or empty.
  static std::optional<Store> open_if_any(const std::filesystem::path& path);
  /// For writing. A missing or empty file becomes a new store, an earlier format is migrated in one
  /// transaction, and what `keep_beside` left is taken in.
  static Store open_or_create(const std::filesystem::path& path, MustStop must_stop = {});
  /// For results that met a StoreBusy: lets `write` put them into a small store beside `path`, and says so.
  static void keep_beside(const std::filesystem::path& path, const std::function<void(Store&)>& write);
  /// Throws what `open_or_create` would, and changes nothing.
  static void require_writable(const std::filesystem::path& path);

  struct Ids {
    std::int64_t experiment = 0;
    std::vector<std::int64_t> points;
  };
  /// Adds an experiment, unless that variant is already there, and those of its points that are new.
  Ids add_experiment(const ExperimentRecord& experiment, std::size_t points,
                     const std::function<PointRecord(std::size_t)>& point_at);
  /// Adds finished runs, and what is to be kept for their machine.
  void add_measurements(std::span<const NewMeasurement> measurements, const MachineRecord& machine,
                        const State& remembered);
  void add_answers(std::span<const AnswerRecord> answers);
  /// Replaces an experiment's rows in the `summary` table, or without one those of the probes.
  void set_summary(std::optional<std::int64_t> experiment, std::span<const Column> columns,
                   std::span<const std::vector<Cell>> rows);
  void add_probe(const ProbeRecord& probe);
  /// `samples` hands each of the run's samples to its argument. ProfileStore reads them back.
  void add_profile(const ProfileRun& run, const std::function<void(const RegionSampleVisitor&)>& samples);
  /// Adds what `other` has and this store lacks. Returns how many measurements and profiles that was.
  std::int64_t merge(const std::filesystem::path& other);

  [[nodiscard]] std::vector<ExperimentRecord> experiments() const;
  [[nodiscard]] std::vector<PointRecord> points(const ExperimentRecord& experiment) const;
  /// Measurements have rising ids, so this marks what the store has now. It is 0 for none.
  [[nodiscard]] std::int64_t last_measurement() const;
  /// For each of these points, the runs after that measurement that ended well.
  [[nodiscard]] std::vector<std::uint64_t> finished_runs(std::span<const std::int64_t> points,
                                                         std::int64_t after = 0) const;
  /// Oldest first.
  [[nodiscard]] std::vector<MeasurementRecord> measurements(const PointRecord& point,
                                                            std::int64_t after = 0) const;
  [[nodiscard]] bool has_summary(std::optional<std::int64_t> experiment) const;
  /// Calls `visit` for each sample in order. The store is not locked meanwhile.
  void visit_samples(const SeriesRecord& series, const std::function<void(const Sample&)>& visit) const;
  /// A figure for each sample, NaN where it was not reported; empty if it never was.
  [[nodiscard]] std::vector<double> values(const SeriesRecord& series, const std::string& name) const;
  [[nodiscard]] State state(const std::string& machine) const;
  /// Oldest first.
  [[nodiscard]] std::vector<ProbeRecord> probes() const;
  /// Oldest first.
  [[nodiscard]] std::vector<AnswerRecord> answers() const;

 private:
  friend class ProfileStore;

  explicit Store(Database database) : database_(std::move(database)) {}

  /// These three need a transaction.
  void migrate_from_format_1();
  void migrate_from_format_2();
  void add_profile_tables();
  void take_in_kept_results();
  std::int64_t add_machine(const MachineRecord& machine);
  [[nodiscard]] bool samples_view_covers(const ExperimentRecord& experiment) const;
  void rebuild_samples_view();

  Database database_;
};

/// What each sample is given of its run. A workload's figure of such a name takes its place.
inline constexpr std::array<std::string_view, 4> run_columns = {"started", "flags", "core_ghz",
                                                                "nops_per_ns"};

/// The parameter columns of all these experiments, each once: measure's first, then each interferer's.
std::vector<Column> all_parameters(std::span<const ExperimentRecord> experiments);
std::vector<std::string> all_figures(std::span<const ExperimentRecord> experiments);

}  // namespace rib
