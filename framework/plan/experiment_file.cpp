#include "plan/experiment_file.hpp"

#include <fmt/core.h>
#include <toml++/toml.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/text.hpp"
#include "plan/sections.hpp"

namespace rib {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t most_interferers = 16;

/// A parsed TOML text, which turns its nodes into settings.
class Document {
 public:
  Document(std::string_view text, std::string name, fs::path folder, bool has_lines)
      : lines_(split(text, '\n')), name_(std::move(name)), folder_(std::move(folder)), has_lines_(has_lines) {
    try {
      root_ = toml::parse(text);
    } catch (const toml::parse_error& error) {
      refuse_syntax(error);
    }
  }

  [[nodiscard]] const toml::table& root() const { return root_; }

  [[nodiscard]] std::string where(const toml::source_region& region) const {
    return has_lines_ ? fmt::format("{}:{}", name_, std::max<toml::source_index>(region.begin.line, 1))
                      : name_;
  }

  [[nodiscard]] Setting setting(std::string_view key, const toml::node& node) const {
    Setting result{name_key(key), where(node.source()), folder_};
    const toml::table* const table = node.as_table();
    if (table != nullptr && table->size() == 1 && name_key(table->cbegin()->first.str()) == "same_as") {
      result.same_as = scalar(result, table->cbegin()->second);
    } else {
      add_items(result, node);
    }
    return result;
  }

  [[nodiscard]] Section section(const std::string& name, const toml::node& node) const {
    Section result{name, where(node.source())};
    const toml::array* const array = node.as_array();
    const toml::table* const table =
        array != nullptr && array->size() == 1 ? (*array)[0].as_table() : node.as_table();
    if (table == nullptr) {
      throw InputError(fmt::format(
          "{}: {} must be one table, with its settings on the lines below its header", result.where, name));
    }
    require_distinct_keys(*table);
    for (const auto& [key, value] : *table) result.settings.push_back(setting(key.str(), value));
    return result;
  }

  void require_distinct_keys(const toml::table& table) const {
    std::set<std::string> seen;
    for (const auto& [key, value] : table) {
      if (seen.insert(name_key(key.str())).second) continue;
      throw InputError(fmt::format("{}: '{}' is given twice, in different spellings; keep one",
                                   where(key.source()), one_line(key.str())));
    }
  }

 private:
  [[nodiscard]] std::string_view line(const toml::source_region& region) const {
    return region.begin.line - 1 < lines_.size() ? std::string_view(lines_[region.begin.line - 1]) : "";
  }

  [[noreturn]] void refuse_syntax(const toml::parse_error& error) const {
    const std::string_view text = trim(line(error.source()));
    const std::string_view cause = error.description();
    const auto has = [](std::string_view whole, std::string_view part) {
      return whole.find(part) < whole.size();
    };
    std::string_view remedy;
    if (has(cause, "utf-8") || has(text, std::string_view("\0", 1))) {
      throw InputError(
          fmt::format("{}: this is not UTF-8 text; save the file as UTF-8", where(error.source())));
    }
    if (has(text, "\u201c") || has(text, "\u201d") || has(text, "\u2018") || has(text, "\u2019")) {
      remedy = "use straight quotes (\"), not typographic ones";
    } else if (has(text, "\r")) {
      remedy = "its lines end in a carriage return alone; save the file with Unix or Windows line ends";
    } else if (has(text, "\u00a0")) {
      remedy = "the line has a no-break space, as web pages leave them; type an ordinary space there";
    } else if (has(cause, "redefine")) {
      remedy = "give each key once; several interferers each begin with [[interfere]]";
    } else if (has(cause, "escape sequence")) {
      remedy = "write a backslash twice, or put the text in single quotes";
    } else if (has(text, "=")) {
      remedy =
          R"(put words and sizes with units in quotes, such as "2MiB"; numbers take a decimal point, not a comma)";
    } else {
      remedy = "a line is a [table], a key = value or a # comment";
    }
    throw InputError(fmt::format("{}: {}\n    {}\n  {}", where(error.source()), one_line(cause),
                                 one_line(text.substr(0, 200)), remedy));
  }

  [[nodiscard]] std::string scalar(const Setting& owner, const toml::node& node) const {
    if (const auto* text = node.as_string()) return text->get();
    if (const auto* integer = node.as_integer()) return std::to_string(integer->get());
    if (const auto* flag = node.as_boolean()) return flag->get() ? "true" : "false";
    if (const auto* number = node.as_floating_point()) {
      // 1.000 keeps its zeros, so that it can be refused where it may mean a thousand.
      const std::string_view whole = line(node.source());
      const std::string_view typed =
          whole.substr(std::min<std::size_t>(node.source().begin.column - 1, whole.size()));
      const std::string thousands = fmt::format("{:.3f}", number->get());
      const bool as_typed = typed.substr(0, typed.find_first_not_of("0123456789.eE")) == thousands;
      return as_typed ? thousands : fmt::format("{}", number->get());
    }
    owner.refuse("expected a number, true, false or text in quotes");
  }

  [[nodiscard]] Range range(const Setting& owner, const toml::table& table) const {
    const std::vector<std::string> known = {"from", "to", "step", "times"};
    require_distinct_keys(table);
    std::map<std::string, std::string> parts;
    for (const auto& [typed, value] : table) {
      const std::string key = name_key(typed.str());
      if (key == "same_as") owner.refuse("same_as stands alone; it cannot be part of a list or range");
      if (std::ranges::count(known, key) == 0) {
        owner.refuse(fmt::format("a range has no '{}'; {}", one_line(key), suggest(key, known)));
      }
      parts[key] = scalar(owner, value);
    }
    if (parts.size() != 3 || !parts.contains("from") || !parts.contains("to")) {
      owner.refuse("a range needs from, to, and either step or times");
    }
    const bool geometric = parts.contains("times");
    return {parts["from"], parts["to"], parts[geometric ? "times" : "step"], geometric};
  }

  void add_items(Setting& owner, const toml::node& node) const {
    if (const toml::array* array = node.as_array()) {
      for (const toml::node& element : *array) add_items(owner, element);
    } else if (const toml::table* table = node.as_table()) {
      owner.items.emplace_back(range(owner, *table));
    } else {
      owner.items.emplace_back(scalar(owner, node));
    }
  }

  std::vector<std::string> lines_;
  std::string name_;
  fs::path folder_;
  bool has_lines_;
  toml::table root_;
};

std::string interferer_name(std::size_t index) { return fmt::format("interfere{}", index + 1); }

Section* named_section(ExperimentFile& file, std::string_view name) {
  for (Section* section : {&file.top, &file.measure, &file.baseline, &file.plot}) {
    if (section->name == name) return section;
  }
  const auto found = std::ranges::find(file.interfere, name, &Section::name);
  return found == file.interfere.end() ? nullptr : &*found;
}

void add_interferers(ExperimentFile& file, const Document& document, const toml::node& node) {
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

/// The shell has usually eaten the quotes of a list or range: puts them back around each bare word.
std::string with_quotes(std::string_view value) {
  constexpr std::string_view punctuation = "[]{},= \t";
  std::string quoted;
  while (!value.empty()) {
    std::size_t length = 1;
    if (value[0] == '"' || value[0] == '\'') {
      length = std::min(value.find(value[0], 1), value.size() - 1) + 1;
    } else if (punctuation.find(value[0]) == std::string_view::npos) {
      length = std::min(value.find_first_of("[]{},="), value.size());
      quoted += fmt::format("'{}'", trim(value.substr(0, length)));
      value.remove_prefix(length);
      continue;
    }
    quoted += value.substr(0, length);
    value.remove_prefix(length);
  }
  return quoted;
}

}  // namespace

void Setting::refuse(std::string_view cause) const {
  throw InputError(fmt::format("{}: {}: {}", where, one_line(key), cause));
}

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

const Setting* Section::find(std::string_view key) const {
  const auto found = std::ranges::find(settings, key, &Setting::key);
  return found == settings.end() ? nullptr : &*found;
}

void Section::allow_only(const std::vector<std::string>& keys, std::string_view what) const {
  for (const Setting& setting : settings) {
    if (std::ranges::count(keys, setting.key) > 0) continue;
    const bool misplaced =
        !name.empty() && (setting.key == "runs" || setting.key == "repeats" || setting.key == "warmup" ||
                          setting.key == "seed" || setting.key == "counters" || setting.key == "realtime");
    throw InputError(fmt::format("{}: '{}' is not {}; {}", setting.where, one_line(setting.key), what,
                                 misplaced ? "move it above the first [table]" : suggest(setting.key, keys)));
  }
}

ExperimentFile parse_experiment_file(Source source) {
  const std::string start = source.name + ":1";
  ExperimentFile file{
      std::move(source), {"", start}, {"measure", start}, {"baseline", start}, {"plot", start}};
  const fs::path folder =
      file.source.path.empty() ? fs::current_path() : fs::absolute(file.source.path).parent_path();
  const Document document(file.source.text, file.source.name, folder, true);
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

std::vector<Section> parse_sections(const Source& source) {
  const Document document(source.text, source.name, fs::absolute(source.path).parent_path(), true);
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

void override_setting(ExperimentFile& file, std::string_view assignment, const std::string& where) {
  const std::size_t equals = assignment.find('=');
  if (equals == std::string_view::npos)
    throw InputError(where + ": write KEY=VALUE, such as measure.size=64KiB");
  const std::string_view address = assignment.substr(0, equals);
  const std::string_view value = trim(assignment.substr(equals + 1));
  const std::size_t dot = address.find('.');
  std::string name = dot == std::string_view::npos ? "" : name_key(address.substr(0, dot));
  const std::string key = name_key(address.substr(dot + 1));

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
    const Document document("value = " + with_quotes(value), where, setting.folder, false);
    setting = document.setting(key, *document.root().get("value"));
  }
  std::erase_if(section->settings, [&](const Setting& old) { return old.key == key; });
  section->settings.push_back(std::move(setting));
  file.overrides.emplace_back(assignment);
}

}  // namespace rib
