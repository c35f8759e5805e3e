#pragma once

// What on this machine would disturb a measurement. Nothing here changes a setting.

#include <filesystem>
#include <span>
#include <string>
#include <vector>

namespace rib::doctor {

/// A setting in /proc or /sys that root could write.
struct Change {
  std::filesystem::path file;
  std::string wanted;
  std::string present;
};

struct Diagnosis {
  enum class Status { ok, warning, unknown };

  std::string check;
  Status status = Status::unknown;
  std::string found;
  std::string remedy = {};
  std::vector<Change> changes = {};
};

/// What the system says about `cpu` and its surroundings. Tests pass another `root`.
std::vector<Diagnosis> check_settings(int cpu, const std::filesystem::path& root = "/");

/// The times for which a spinning thread was kept from running.
struct Jitter {
  double watched_ns = 0;
  std::vector<double> gaps_ns;
};
Jitter measure_jitter(double ticks_per_ns);
Diagnosis judge(const Jitter& jitter);

/// The time of a load in a warm chain, after the thread has spun for a while without touching memory.
struct Reload {
  double wait_ns = 0;
  double load_ns = 0;
};
/// The first has no wait.
std::vector<Reload> measure_decay(std::size_t chain_bytes, double ticks_per_ns);
Diagnosis judge(std::span<const Reload> decay);

/// A shell script that makes the findings' changes when given "apply", and takes them back when given "undo".
std::string remedy_script(std::span<const Diagnosis> findings);

}  // namespace rib::doctor
