#pragma once

// From the names that the user gave to the functions of each file.

#include <filesystem>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "build/symbols.hpp"
#include "watch/arena.hpp"

namespace rib::watch {

struct Match {
  std::string name;  ///< for people
  std::string library;
  std::vector<std::size_t> patterns;  ///< that it matches
  std::string refusal;                ///< why it cannot be hooked; empty if it can
  Prologue prologue{};
};

/// A C++ name without its parameters, or the return type that a template has.
std::string without_signature(const std::string& readable);

class Names {
 public:
  explicit Names(std::vector<std::string> patterns)
      : patterns_(std::move(patterns)), near_(patterns_.size()) {}

  /// Finds the matches in the program before it starts, and keeps them for `matches_in`. Throws InputError if
  /// they are too many, or if none of its functions could be hooked.
  void read_program(const std::filesystem::path& program);
  std::vector<Match> matches_in(const std::filesystem::path& file);
  [[nodiscard]] const std::vector<std::string>& patterns() const { return patterns_; }
  /// The names in the files so far that are most like one pattern, and do not match it.
  [[nodiscard]] std::vector<std::string> near(std::size_t pattern) const;

 private:
  /// A file's canonical path, and the time of its last change.
  using Version = std::pair<std::filesystem::path, std::filesystem::file_time_type>;

  static Version version_of(const std::filesystem::path& file);
  std::vector<Match> find_matches(const build::Symbols& symbols, const std::string& library);
  void note_if_near(std::size_t pattern, const std::string& name);

  std::vector<std::string> patterns_;
  std::vector<std::vector<std::pair<std::size_t, std::string>>> near_;  ///< with their distances
  Version program_;
  std::vector<Match> in_program_;
};

}  // namespace rib::watch
