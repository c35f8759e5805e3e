#pragma once

// What a command shows beside its tables.

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "report/chart.hpp"
#include "report/table.hpp"

namespace rib {

/// A line each, on standard error.
void print_notes(const std::vector<std::string>& notes);
/// An answer in words: for people below the table, and for programs on standard error.
void print_sentences(const std::vector<std::string>& sentences, Format format, std::ostream& out);

/// Where and how a study draws.
struct Pictures {
  std::filesystem::path folder;
  std::string format;
  bool are_asked_for = false;

  /// Says where they are. A failure is only a warning, since the figures stand without a picture.
  void draw(std::span<const Chart> charts) const;
};

}  // namespace rib
