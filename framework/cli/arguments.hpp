#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/errors.hpp"
#include "report/table.hpp"

namespace rib {

struct Option {
  std::string name;   ///< without dashes; "output,o" also gives a short one
  std::string value;  ///< its name in the help; empty for a switch
  std::string help;
  bool repeats = false;
  std::string other_name = {};
};

class Arguments;

/// A subcommand, declared in the file that implements it.
struct Command {
  std::string name;
  std::string usage;  ///< what follows the name
  std::string summary;
  std::vector<Option> options;
  std::size_t least_operands = 0;
  std::size_t most_operands = 0;
  int (*run)(const Arguments&) = nullptr;  ///< returns the exit status
  enum class AfterDashes {
    operands,
    program,
    words,           ///< for another command
    compiler_flags,  ///< they count as values of --flags, and so do words such as -O3 and -lz before the
                     ///< dashes
  };
  AfterDashes after_dashes = AfterDashes::operands;
};

inline constexpr std::size_t many_operands = 1'000'000;

inline Option format_option(const std::string& usual = "table") {
  return {"format", "FORMAT", "table, csv, json or markdown (default: " + usual + ")"};
}

/// A command's parsed command line.
class Arguments {
 public:
  /// Throws InputError. Whatever follows `--` is left in `passed_on`.
  Arguments(const Command& command, const std::vector<std::string>& words);

  [[nodiscard]] const std::vector<std::string>& operands() const { return operands_; }
  [[nodiscard]] const std::vector<std::string>& passed_on() const { return passed_on_; }
  [[nodiscard]] bool has(const std::string& option) const { return values_.contains(option); }
  [[nodiscard]] std::vector<std::string> all(const std::string& option) const;
  [[nodiscard]] std::optional<std::string> text(const std::string& option) const;
  [[nodiscard]] Format format(Format usual = Format::table) const {
    return parsed("format", parse_format).value_or(usual);
  }

  /// The option's value as `parse` reads it; its complaints are given the option's name.
  template <class Parse>
  [[nodiscard]] auto parsed(const std::string& option, Parse parse) const
      -> std::optional<decltype(parse(""))> {
    if (!has(option)) return std::nullopt;
    try {
      return parse(*text(option));
    } catch (const InputError& error) {
      throw InputError("--" + option + ": " + error.what());
    }
  }

 private:
  std::vector<std::string> operands_;
  std::vector<std::string> passed_on_;
  std::map<std::string, std::vector<std::string>> values_;
};

std::string help_for(const Command& command);

}  // namespace rib
