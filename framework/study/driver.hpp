#pragma once

// A study says what it wants to know, and turns the results into answers. The driver does the rest.

#include <filesystem>
#include <iostream>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "report/print.hpp"
#include "study/lab.hpp"

namespace rib {

/// What a study found out about one subject.
struct Answer {
  std::string subject;
  std::vector<std::string> sentences;
  Table rows;            ///< for programs
  Table readable;        ///< for people
  std::size_t lead = 0;  ///< so many of the sentences stand above that table, after its title
  std::vector<Chart> charts;
  std::map<std::string, std::string> attachments;
};

struct Findings {
  std::vector<Answer> answers;
  std::optional<Table> rows;            ///< what programs are given, if not the rows of the only answer
  std::optional<std::string> document;  ///< or this, in the place of a table
  std::vector<std::string> notes;       ///< for standard error
  std::map<std::filesystem::path, std::string> files;
  bool draws_unasked = true;
  int status = 0;
};

class Study {
 public:
  virtual ~Study() = default;

  /// Gives the lab points and goals, has them measured, and may look at the results and ask for more.
  virtual void ask() = 0;
  /// For a dry run, in which `ask` ends at its first `measure`: adds the points that would probably follow.
  virtual void foresee() {}
  /// From whatever has been measured, since the budget or a signal may have cut `ask` short.
  virtual Findings answer() = 0;
};

/// Where answers go.
struct Output {
  Format format = Format::table;
  Pictures pictures;
};

void print_findings(const Findings& findings, Format format, std::ostream& out = std::cout);
/// As the store keeps them.
std::vector<AnswerRecord> records_of(const std::string& command, const Findings& findings,
                                     const MachineRecord& machine, const std::string& started);

/// Runs the study, and prints, stores and draws its answers. Returns the exit status. After a signal it does
/// so with what is known, and then throws Stopped.
int drive(const std::string& command, Study& study, Lab& lab, const Output& output);

/// Lists the points, with their memory and estimated time.
void print_dry_run(const Agenda& agenda, const Runs& wanted, const BatchOptions& options, Format format);

}  // namespace rib
