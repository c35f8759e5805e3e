#include "plan/sections.hpp"

#include "plan/toml_document.hpp"

namespace rib {

std::vector<std::string> Setting::texts() const {
  if (same_as) refuse("cannot be same_as another setting");
  std::vector<std::string> result;
  for (const auto& item : items) {
    if (!std::holds_alternative<std::string>(item)) refuse("cannot be a range");
    result.push_back(std::get<std::string>(item));
  }
  return result;
}

std::string Setting::text() const {
  if (texts().size() != 1) refuse("takes one value, not a list");
  return texts().front();
}

std::string setting_key(std::string_view typed) {
  const std::string key = name_key(typed);
  return key.starts_with("env.") ? "env" + std::string(trim(typed.substr(typed.find('.')))) : key;
}

void Section::allow_only(const std::vector<std::string>& keys, std::string_view what) const {
  for (const Setting& setting : settings) {
    if (std::ranges::count(keys, setting.key) > 0) continue;
    const bool misplaced =
        !name.empty() && (setting.key == "runs" || setting.key == "repeats" || setting.key == "warmup" ||
                          setting.key == "seed" || setting.key == "counters" || setting.key == "realtime");
    const std::string remedy = setting.where.starts_with("--set")
                                   ? "it belongs to the whole experiment; see --help"
                                   : "move it above the first [table]";
    throw InputError(fmt::format("{}: '{}' is not {}; {}", setting.where, one_line(setting.key), what,
                                 misplaced ? remedy : suggest(setting.key, keys)));
  }
}

std::vector<Section> parse_sections(const Source& source) {
  const TomlDocument document(source.text, source.name, std::filesystem::absolute(source.path).parent_path(),
                              true);
  document.require_distinct_keys(document.root());
  std::vector<Section> sections = {{"", source.name + ":1"}};
  for (const auto& [typed, node] : document.root()) {
    const std::string key = name_key(typed.str());
    if (node.is_array_of_tables() && !(*node.as_array())[0].as_table()->is_inline()) {
      for (const toml::node& table : *node.as_array()) sections.push_back(document.section(key, table));
    } else if (node.is_table() && !node.as_table()->is_inline()) {
      sections.push_back(document.section(key, node));
    } else {
      sections.front().settings.push_back(document.setting(key, node));
    }
  }
  return sections;
}

}  // namespace rib
