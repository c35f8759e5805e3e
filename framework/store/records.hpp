#pragma once

// What a store holds, as plain values. docs/formats.md describes the fields.

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "base/structure.hpp"

namespace rib {

/// One value in a table; `std::monostate` is unknown.
using Cell = std::variant<std::monostate, std::int64_t, double, bool, std::string>;

inline std::optional<double> number_in(const Cell& cell) {
  if (const auto* whole = std::get_if<std::int64_t>(&cell)) return static_cast<double>(*whole);
  if (const auto* number = std::get_if<double>(&cell)) return *number;
  return std::nullopt;
}

struct Column {
  /// How a cell is shown to people. Programs get the plain value.
  enum class Unit { none, bytes, ns, ratio };

  std::string name;
  Unit unit = Unit::none;
  // These three are set for a parameter, whose name joins the first two.
  std::string stage = {};
  std::string key = {};
  Part part = Part::none;
};

inline Column parameter_column(const std::string& stage, const std::string& key, Part part,
                               Column::Unit unit = Column::Unit::none) {
  return {stage + "." + key, unit, stage, key, part};
}

struct MachineRecord {
  struct Cache {
    std::string name;
    std::int64_t bytes = 0;
    std::int64_t ways = 0;
    std::int64_t line_bytes = 0;
    std::string shared_by;
  };

  std::string name;  ///< the host, and a hash of the hardware
  std::string cpu_model;
  std::string core_type;
  std::string architecture;
  std::int64_t page_bytes = 0;
  std::vector<Cache> caches;
};

/// An event that an experiment asked to count.
struct CounterRecord {
  std::string name;       ///< as given
  std::string quantity;   ///< what derived figures know it as, such as "cycles:u"; else empty
  std::int64_t pass = 0;  ///< from 2; 0 if it was optional and the machine could not count it
  std::string backend;
};

/// An experiment as it was resolved on one machine.
struct ExperimentRecord {
  std::int64_t id = 0;
  MachineRecord machine;
  std::string name;
  std::string variant;
  std::string purpose;
  std::string expect;
  std::string published;
  std::string source;                  ///< the file's text
  std::vector<std::string> overrides;  ///< KEY=VALUE, from the command line
  std::int64_t repeats = 0;
  std::int64_t warmup = 0;
  std::int64_t seed = 0;
  std::vector<Column> parameters;
  std::vector<std::string> figures;         ///< all that samples have values of, counts included
  std::map<std::string, std::string> plot;  ///< "x", "series" and "y", where the file gives them
  std::vector<CounterRecord> counters;
  bool realtime = false;
  bool awake = false;
  std::int64_t cpus = 0;                      ///< 0 if the file did not say
  std::map<std::string, std::string> inputs;  ///< a hash of the contents of each file that a parameter names
  Origin origin = Origin::user;
  bool is_batched = false;          ///< each arm sized its own samples, so slowdowns are per operation
  std::vector<BuildRecord> builds;  ///< of its plug-ins
};

struct PointRecord {
  std::int64_t id = 0;
  std::vector<Cell> parameters;  ///< one for each of the experiment's
  std::vector<std::string> phases;
  std::string skip_reason;
  std::string key;                             ///< the same for the same parameters as written
  std::map<std::string, std::string> written;  ///< by column, the sizes that name the LLC, such as "2*LLC"
};

/// One process.
struct WorkerRecord {
  std::string uid;
  std::string started;  ///< UTC, ISO 8601
  std::string release;
  std::string kernel;
  std::int64_t cpu = 0;
  std::string huge_page_policy;
  double ticks_per_ns = 1;
  double step_ticks = 0;
  double floor_ticks = 0;
};

namespace status {
inline constexpr std::string_view ok = "ok";
inline constexpr std::string_view skipped = "skipped";
inline constexpr std::string_view failed = "failed";
}  // namespace status

/// The flags of a measurement that is skipped because a benchmark reported an error.
inline constexpr std::string_view error_flag = "error";

inline std::string_view status_of(const Failure& failure) {
  return failure.kind == Failure::Kind::none     ? status::ok
         : failure.kind == Failure::Kind::failed ? status::failed
                                                 : status::skipped;
}

/// The samples of one phase and arm in one run of one point.
struct SeriesRecord {
  std::int64_t id = 0;
  std::int64_t pass = 1;
  std::string phase;
  std::string arm;
  std::int64_t samples = 0;
  std::int64_t segments = 1;  ///< timed ones, in the last sample
};

/// One run of one point.
struct MeasurementRecord {
  std::int64_t run = 0;
  std::int64_t seed = 0;
  std::string status;
  std::string reason;
  std::string flags;       ///< separated by spaces
  std::string other_cpus;  ///< that the workload or a co-runner had, separated by spaces
  Circumstances circumstances;
  WorkerRecord worker;
  std::vector<SeriesRecord> series;
};

struct Sample {
  std::int64_t ticks = 0;
  std::int64_t operations = 0;
  std::int64_t interfere_ticks = 0;
};

/// A series to be stored, still in the worker's buffer. Sample i begins at `words[i * stride]`: its ticks,
/// operations and interference ticks, then the bits of a double for each figure (NaN if not reported).
struct NewSeries {
  SeriesRecord record;
  std::span<const std::uint64_t> words;
  std::size_t stride = 0;
  std::vector<std::string> figures;
};

struct NewMeasurement {
  std::int64_t point = 0;    ///< its id
  MeasurementRecord record;  ///< the store gives the run its number
  std::vector<NewSeries> series;
};

/// What a study concluded about one subject.
struct AnswerRecord {
  std::string uid;
  MachineRecord machine;
  std::string started;
  std::string study;  ///< the command, such as "sensitivity"
  std::string subject;
  std::vector<std::string> sentences;  ///< for people
  std::vector<Column> columns;         ///< for programs, with the rows
  std::vector<std::vector<Cell>> rows;
  std::map<std::string, std::string> attachments;  ///< such as its pictures, each as JSON
};

struct ProbeRecord {
  std::string uid;
  MachineRecord machine;
  std::string started;
  std::string document;  ///< JSON
};

}  // namespace rib
