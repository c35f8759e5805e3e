#include "plan/secrets.hpp"

#include <fmt/format.h>
#include <toml++/toml.h>

#include <algorithm>
#include <sstream>

#include "base/secrets.hpp"
#include "base/text.hpp"
#include "plan/command.hpp"
#include "plan/command_line.hpp"

namespace rib {
namespace {

std::string as_text(const Value& value) {
  return std::visit([](const auto& plain) { return fmt::format("{}", plain); }, value);
}

std::string without_quotes(std::string_view text) {
  const bool is_quoted =
      text.size() > 1 && (text.front() == '\'' || text.front() == '"') && text.back() == text.front();
  return std::string(is_quoted ? text.substr(1, text.size() - 2) : text);
}

/// NAME=VALUE words, without their values.
std::string hide_values(const std::string& assignments) {
  std::vector<std::string> words;
  for (const std::vector<std::string>& some : simple_commands(assignments)) {
    for (const std::string& word : some)
      words.push_back(word.substr(0, word.find('=') + 1) + digest_for(word.substr(word.find('=') + 1)));
  }
  return join(words, " ");
}

/// `key` is such as "line", "env" or "env.NAME".
std::string shown_text(const std::string& key, const std::string& text, bool is_swept) {
  const std::string table = name_key(key.substr(0, key.find('.')));
  if (key.find('.') == std::string::npos)
    return table == "env" && !is_swept ? hide_values(text) : hide_secrets(text);
  const bool is_hidden = is_secret_name(key.substr(key.find('.') + 1)) || (table == "env" && !is_swept);
  return is_hidden ? digest_for(text) : hide_secrets(text);
}

/// Whether it is a variable that some secret is made of, as in --password={word}.
bool fills_secret(const Stage& stage, const std::string& key) {
  constexpr std::string_view vars = "vars.";
  for (std::size_t i = 0; key.starts_with(vars) && i < stage.values.size(); ++i) {
    const std::string text = stage.type->declaration.parameters[i].name + "=" + as_text(stage.values[i]);
    for (const std::string_view secret : secrets_in(text)) {
      if (fill_in(secret, {{key.substr(vars.size()), ""}}) != secret) return true;
    }
  }
  return false;
}

/// Returns whether it has changed anything.
bool hide_in(toml::node& node, const std::string& key, bool is_swept) {
  bool has_changed = false;
  const auto hide = [&](toml::node& inner, const std::string& its_key, bool in_sweep, auto replace) {
    if (!inner.is_value()) {
      has_changed |= hide_in(inner, its_key, in_sweep);
      return;
    }
    std::ostringstream printed;
    inner.visit([&](const auto& value) { printed << value; });
    const std::string text = inner.value_exact<std::string>().value_or(printed.str());
    const std::string shown = shown_text(its_key, text, in_sweep);
    if (shown != text) replace(shown);
    has_changed |= shown != text;
  };
  if (toml::array* const array = node.as_array()) {
    for (std::size_t i = 0; i < array->size(); ++i) {
      hide((*array)[i], key, array->size() > 1 && !array->is_array_of_tables(),
           [&](const std::string& shown) {
             array->replace(array->cbegin() + static_cast<std::ptrdiff_t>(i), shown);
           });
    }
  } else if (toml::table* const table = node.as_table()) {
    // A table in the place of a value is a range, or same_as.
    const bool holds_names = name_key(key) == "env" || name_key(key) == "vars";
    if (key.find('.') != std::string::npos) return false;
    for (auto entry = table->begin(); entry != table->end(); ++entry) {
      const std::string name(entry->first.str());
      hide(entry->second, holds_names ? fmt::format("{}.{}", key, name) : name, is_swept,
           [&](const std::string& shown) { table->insert_or_assign(name, shown); });
    }
  }
  return has_changed;
}

}  // namespace

Value shown_value(const Stage& stage, std::size_t parameter) {
  const Value& value = stage.values[parameter];
  if (!is_command(*stage.type)) {
    const Parameter& declared = stage.type->declaration.parameters[parameter];
    const bool is_secret = declared.type == Parameter::Type::text && value != declared.default_value &&
                           is_secret_name(declared.name);
    return is_secret ? digest_for(as_text(value)) : value;
  }
  const std::string& key = stage.type->declaration.parameters[parameter].name;
  const std::string text = as_text(value);
  const std::string shown =
      fills_secret(stage, key) ? digest_for(text) : shown_text(key, text, stage.type->swept.contains(key));
  return shown == text ? value : shown;
}

std::string hashed_text(const std::string& key, const Value& value) {
  const std::string text = as_text(value);
  // Any variable may fill a secret.
  return key.starts_with("vars.") || is_secret_name(key) ? digest_for(text) : shown_text(key, text, false);
}

std::string without_secrets_of(std::span<const Stage> stages, std::string text) {
  constexpr std::size_t fewest_letters = 6;
  for (const Stage& stage : stages) {
    for (std::size_t i = 0; i < stage.values.size(); ++i) {
      if (shown_value(stage, i) == stage.values[i]) continue;
      const std::string whole = as_text(stage.values[i]);
      std::vector<std::string> hidden;
      if (shown_value(stage, i) == Value(digest_for(whole))) hidden.push_back(whole);
      for (const std::string_view secret : secrets_in(whole)) hidden.push_back(without_quotes(secret));
      for (const auto& words :
           simple_commands(stage.type->declaration.parameters[i].name == "env" ? whole : "")) {
        for (const std::string& word : words) hidden.push_back(word.substr(word.find('=') + 1));
      }
      for (const std::string& value : hidden) {
        if (value.size() >= fewest_letters && value.front() != '{')
          text = replace_all(text, value, digest_for(value));
      }
    }
  }
  return text;
}

std::string shown_file(const std::string& text) {
  toml::table root = toml::parse(text);
  if (!hide_in(root, "", false)) return hide_secrets(text);
  std::ostringstream written;
  written << root;
  return written.str();
}

std::string shown_assignment(const std::string& assignment) {
  const std::string address = assignment.substr(0, assignment.find('='));
  const std::string value = assignment.substr(address.size() + 1);
  const std::string key = address.substr(address.find('.') + 1);
  return address + "=" +
         shown_text(key, value, trim(value).starts_with('[') && value.find(',') != std::string::npos);
}

}  // namespace rib
