#pragma once

#include <sys/types.h>

#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "base/process.hpp"
#include "tests/support/temporary_folder.hpp"

namespace rib::test {

using Words = std::vector<std::string>;
using CsvRow = std::map<std::string, std::string>;

std::filesystem::path build_folder();
std::filesystem::path source_folder();
/// The workloads of tests/plugins/subjects.cpp.
std::string test_plugin();
/// What a compiler needs to find the SDK's headers, between spaces.
std::string sdk_flags();

std::vector<CsvRow> parse_csv(std::string_view text);
/// Polls until `condition` holds. Throws after a minute, which only a fault can take.
void wait_until(const std::function<bool()>& condition);

/// A folder in which the built `rib` is run, with a cache folder of its own.
class Session {
 public:
  /// `environment` holds NAME=VALUE; `wrapper` is a command that runs rib, such as taskset.
  [[nodiscard]] ProcessResult rib(const Words& arguments, const Words& environment = {},
                                  const Words& wrapper = {}) const;
  /// The output of a command with `--format csv`. Throws unless it succeeds.
  [[nodiscard]] std::vector<CsvRow> rows(Words arguments, const Words& environment = {}) const;
  /// The first column of a query's first row.
  [[nodiscard]] std::string query(const std::string& store, const std::string& sql) const;

  /// Starts rib without waiting, and returns its id for `kill` and `wait_for`.
  [[nodiscard]] pid_t start(const Words& arguments) const;
  /// The exit status, or 128 plus the signal.
  static int wait_for(pid_t process);

  /// Runs a line of /bin/sh in the folder. Throws unless it succeeds.
  void shell(const std::string& line) const;
  void write(const std::string& name, std::string_view text) const;
  [[nodiscard]] std::filesystem::path path(const std::string& name = "") const {
    return folder_.path() / name;
  }
  [[nodiscard]] std::filesystem::path cache() const { return cache_.path() / "rib"; }
  [[nodiscard]] bool has(const std::string& name) const { return std::filesystem::exists(path(name)); }

 private:
  [[nodiscard]] Words command(const Words& arguments, const Words& environment, const Words& wrapper) const;

  TemporaryFolder folder_{build_folder()};  // the system's own may be tmpfs
  TemporaryFolder cache_;
};

}  // namespace rib::test
