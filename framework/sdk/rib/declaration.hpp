#pragma once

#include <cstdint>
#include <limits>
#include <string>
#include <utility>
#include <variant>
#include <vector>

namespace rib {

inline constexpr std::uint64_t KiB = 1024;
inline constexpr std::uint64_t MiB = 1024 * KiB;
inline constexpr std::uint64_t GiB = 1024 * MiB;

/// A parameter's value: a size or count, a number, a flag, or text (also choices and paths).
using Value = std::variant<std::uint64_t, double, bool, std::string>;

/// One row of a workload's parameter table. Make it with the functions below.
struct Parameter {
  enum class Type { size, count, number, flag, choice, text, input_path, output_path };

  std::string name;  ///< lower-case letters, digits and underscores
  Type type = Type::count;
  Value default_value;
  std::string help;
  std::vector<std::string> choices = {};
  std::uint64_t least = 0;
  std::uint64_t most = std::numeric_limits<std::int64_t>::max();
  std::string follows = {};
  std::string yields_to = {};

  /// A size or count outside these bounds is an error in the experiment file.
  [[nodiscard]] Parameter at_least(std::uint64_t bound) && {
    least = bound;
    return std::move(*this);
  }
  [[nodiscard]] Parameter at_most(std::uint64_t bound) && {
    most = bound;
    return std::move(*this);
  }
  /// When this parameter is left out and `other` is given, it takes the value of `other`.
  [[nodiscard]] Parameter defaults_to(std::string other) && {
    follows = std::move(other);
    return std::move(*this);
  }
  /// This parameter has no effect once `other` is set, so results then leave its column empty.
  [[nodiscard]] Parameter ignored_with(std::string other) && {
    yields_to = std::move(other);
    return std::move(*this);
  }
};

/// Bytes; the experiment file may use units and cache names.
inline Parameter size_parameter(std::string name, std::uint64_t default_bytes, std::string help) {
  return {std::move(name), Parameter::Type::size, default_bytes, std::move(help)};
}
inline Parameter count_parameter(std::string name, std::uint64_t default_count, std::string help) {
  return {std::move(name), Parameter::Type::count, default_count, std::move(help)};
}
inline Parameter number_parameter(std::string name, double default_number, std::string help) {
  return {std::move(name), Parameter::Type::number, default_number, std::move(help)};
}
inline Parameter flag_parameter(std::string name, bool default_flag, std::string help) {
  return {std::move(name), Parameter::Type::flag, default_flag, std::move(help)};
}
/// The first choice is the default.
inline Parameter choice_parameter(std::string name, std::vector<std::string> choices, std::string help) {
  std::string first = choices.at(0);
  return {std::move(name), Parameter::Type::choice, std::move(first), std::move(help), std::move(choices)};
}
inline Parameter text_parameter(std::string name, std::string default_text, std::string help) {
  return {std::move(name), Parameter::Type::text, std::move(default_text), std::move(help)};
}
/// A file that must be readable; empty by default. Results for different contents are kept apart.
inline Parameter input_parameter(std::string name, std::string help) {
  return {std::move(name), Parameter::Type::input_path, std::string(), std::move(help)};
}
/// A file that the workload writes; empty by default.
inline Parameter output_parameter(std::string name, std::string help) {
  return {std::move(name), Parameter::Type::output_path, std::string(), std::move(help)};
}

/// An extra number that a workload reports for a sample. It becomes a column, so put the unit in its name.
struct Figure {
  std::string name;
  std::string help;
};

/// What a workload's optional `static rib::Declaration declare()` returns. Validation and `rib list`
/// both come from it.
struct Declaration {
  std::vector<Parameter> parameters = {};
  std::vector<std::string> phases = {};  ///< none means one phase, "main"
  std::vector<Figure> figures = {};
  std::string library_version = {};  ///< of a measured shared library; versions are kept apart in results
};

}  // namespace rib
