#pragma once

// Settings as they were typed, in their tables.

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "base/errors.hpp"
#include "base/text.hpp"

namespace rib {

struct Range {
  std::string from;
  std::string to;
  std::string by;
  bool geometric = false;  ///< `by` is `times`, not `step`
};

/// One `key = value`.
struct Setting {
  std::string key;               ///< as `name_key` gives it
  std::string where;             ///< "file:line", or the --set that gave it
  std::filesystem::path folder;  ///< what its paths are relative to
  std::vector<std::variant<std::string, Range>> items;
  std::optional<std::string> same_as;

  [[noreturn]] void refuse(std::string_view cause) const {
    throw InputError(fmt::format("{}: {}: {}", where, one_line(key), cause));
  }
  /// The items of a setting that cannot be swept over a range.
  [[nodiscard]] std::vector<std::string> texts() const;
  [[nodiscard]] std::string text() const;

  /// Calls `read`, and adds this setting's place to any complaint.
  template <class Read>
  auto reading(Read read) const {
    try {
      return read();
    } catch (const InputError& error) {
      refuse(error.what());
    }
  }
};

/// As `name_key`, but the NAME of env.NAME stays as it was typed.
std::string setting_key(std::string_view typed);

struct Section {
  std::string name;  ///< "measure", "interfere1", ...; empty for the top level
  std::string where;
  std::vector<Setting> settings;

  [[nodiscard]] const Setting* find(std::string_view key) const {
    const auto found = std::ranges::find(settings, key, &Setting::key);
    return found == settings.end() ? nullptr : &*found;
  }
  /// The key's one value as `parse` reads it, or else `usual`.
  template <class Parse>
  [[nodiscard]] auto value(std::string_view key, Parse parse, decltype(parse("")) usual) const {
    const Setting* const setting = find(key);
    if (setting == nullptr) return usual;
    const std::string text = setting->text();
    return setting->reading([&] { return parse(text); });
  }
  /// Throws InputError, with a suggestion, for the first other key.
  void allow_only(const std::vector<std::string>& keys, std::string_view what) const;
};

/// A file's text, and where it came from.
struct Source {
  std::string name;            ///< for messages: the path as typed, or a shipped name
  std::filesystem::path path;  ///< empty for a shipped experiment
  std::string text;
  bool optional = false;  ///< not asked for by name, so a machine that cannot run it goes on without it
};

/// Reads another kind of file with the syntax and messages of experiment files: first its top level, then
/// each table, and each element of an array of tables, under that table's name.
std::vector<Section> parse_sections(const Source& source);

}  // namespace rib
