#include "plan/experiment_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "base/output.hpp"
#include "base/text.hpp"
#include "plan/toml_document.hpp"

namespace rib {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t most_interferers = 16;

std::string interferer_name(std::size_t index) { return fmt::format("interfere{}", index + 1); }

Section* named_section(ExperimentFile& file, std::string_view name) {
  for (Section* section : {&file.top, &file.measure, &file.baseline, &file.plot}) {
    if (section->name == name) return section;
  }
  const auto found = std::ranges::find(file.interfere, name, &Section::name);
  return found == file.interfere.end() ? nullptr : &*found;
}

void add_interferers(ExperimentFile& file, const TomlDocument& document, const toml::node& node) {
  const toml::array* const array = node.as_array();
  const std::size_t count = array != nullptr ? array->size() : 1;
  if (count > most_interferers) {
    throw InputError(fmt::format("{}: at most {} workloads can interfere", document.where(node.source()),
                                 most_interferers));
  }
  for (std::size_t i = 0; i < count; ++i) {
    file.interfere.push_back(document.section(interferer_name(i), array != nullptr ? (*array)[i] : node));
  }
}

bool is_digit(char letter) { return std::isdigit(static_cast<unsigned char>(letter)) != 0; }

/// Whether a bare word is a number with a leading zero, which a file refuses: [1,024] may mean 1024. With a
/// unit, as in [1,024KiB], it must follow the digits and the comma directly, since it could be a file's name.
bool has_leading_zero(std::string_view word, std::string_view before) {
  if (word.size() < 2 || word[0] != '0' || !is_digit(word[1])) return false;
  const bool follows_number =
      before.size() > 1 && before.back() == ',' && is_digit(before[before.size() - 2]);
  return follows_number || word.find_first_not_of("0123456789._") == std::string_view::npos;
}

/// The shell has usually eaten the quotes of a list or range: puts them back around each bare word.
std::string with_quotes(const std::string_view whole, const Setting& setting) {
  constexpr std::string_view punctuation = "[]{},= \t";
  std::string_view value = whole;
  std::string quoted;
  while (!value.empty()) {
    std::size_t length = 1;
    if (value[0] == '"' || value[0] == '\'') {
      length = std::min(value.find(value[0], 1), value.size() - 1) + 1;
    } else if (punctuation.find(value[0]) == std::string_view::npos) {
      length = std::min(value.find_first_of("[]{},="), value.size());
      const std::string_view word = trim(value.substr(0, length));
      if (has_leading_zero(word, whole.substr(0, whole.size() - value.size()))) {
        setting.refuse(fmt::format(
            "'{}' has a leading zero; write numbers with no thousands separator (1024), and text in quotes",
            one_line(word.substr(0, 80))));
      }
      quoted += fmt::format("'{}'", word);
      value.remove_prefix(length);
      continue;
    }
    quoted += value.substr(0, length);
    value.remove_prefix(length);
  }
  return quoted;
}

}  // namespace

ExperimentFile parse_experiment_file(Source source) {
  if (!source.path.empty()) declare_input(source.path);
  const std::string start = source.name + ":1";
  ExperimentFile file{
      std::move(source), {"", start}, {"measure", start}, {"baseline", start}, {"plot", start}};
  const fs::path folder =
      file.source.path.empty() ? fs::current_path() : fs::absolute(file.source.path).parent_path();
  const TomlDocument document(file.source.text, file.source.name, folder, true);
  document.require_distinct_keys(document.root());
  for (const auto& [typed, node] : document.root()) {
    const std::string key = name_key(typed.str());
    if (key == "interfere") {
      add_interferers(file, document, node);
    } else if (Section* section = key.empty() ? nullptr : named_section(file, key)) {
      *section = document.section(key, node);
    } else if ((node.is_table() && !node.as_table()->is_inline()) || node.is_array_of_tables()) {
      const std::vector<std::string> tables = {"measure", "interfere", "baseline", "plot"};
      throw InputError(fmt::format("{}: there is no table [{}]; {}", document.where(node.source()),
                                   one_line(key), suggest(key, tables)));
    } else {
      file.top.settings.push_back(document.setting(key, node));
    }
  }
  return file;
}

void override_setting(ExperimentFile& file, std::string_view assignment, const std::string& where) {
  const std::size_t equals = assignment.find('=');
  if (equals == std::string_view::npos)
    throw InputError(where + ": write KEY=VALUE, such as measure.size=64KiB");
  const std::string_view address = assignment.substr(0, equals);
  const std::string_view value = trim(assignment.substr(equals + 1));
  const std::size_t dot = address.find('.');
  std::string name = dot == std::string_view::npos ? "" : name_key(address.substr(0, dot));
  const std::string key = setting_key(address.substr(dot + 1));

  if (name == "interfere" && file.interfere.size() <= 1) name = interferer_name(0);
  if (name == interferer_name(file.interfere.size()) && key == "workload" &&
      file.interfere.size() < most_interferers) {
    file.interfere.push_back({name, where});
  }
  Section* const section = named_section(file, name);
  if (section == nullptr) {
    throw InputError(
        fmt::format("{}: {} has no '{}'; it has measure, baseline, plot and {}, numbered from interfere1",
                    where, file.source.name, one_line(name), counted(file.interfere.size(), "interferer")));
  }

  Setting setting{key, where, fs::current_path(), {std::string(value)}};
  if (value.find_first_of("[{\"'") == 0) {
    const TomlDocument document("value = " + with_quotes(value, setting), where, setting.folder, false);
    setting = document.setting(key, *document.root().get("value"));
  }
  std::erase_if(section->settings, [&](const Setting& old) { return old.key == key; });
  section->settings.push_back(std::move(setting));
  file.overrides.emplace_back(assignment);
}

}  // namespace rib
