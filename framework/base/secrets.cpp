#include "base/secrets.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "base/hash.hpp"
#include "base/text.hpp"

namespace rib {
namespace {

constexpr std::string_view digest_mark = "digest:";
constexpr std::string_view ends_of_a_word = " \t\r\n;|&<>()";

bool is_of_name(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_' || letter == '-' ||
         letter == '.';
}

bool is_quote(char letter) { return letter == '\'' || letter == '"'; }

/// The shell's word with which the text begins. `open` is the quote that it stands in, if any.
std::string_view word_at(std::string_view text, char open) {
  std::size_t end = 0;
  for (char quote = 0; end < text.size(); ++end) {
    const char letter = text[end];
    if (letter == '\\' && quote != '\'' && open != '\'') {
      ++end;
    } else if (quote != 0) {
      quote = letter == quote ? '\0' : quote;
    } else if (letter == open || ends_of_a_word.find(letter) != std::string_view::npos) {
      break;
    } else if (is_quote(letter)) {
      quote = letter;
    }
  }
  return text.substr(0, end);
}

/// Of what follows a name. If the name begins a quotation, the value is the rest of that.
std::string_view value_after(std::string_view name, std::string_view rest, char open, bool begins_quote) {
  if (rest.starts_with("://")) {
    const std::string_view authority = rest.substr(3, rest.find_first_of("/ \t\n'\"", 3) - 3);
    const std::size_t colon = authority.find(':');
    const std::size_t at = authority.rfind('@');
    return colon < at && at != std::string_view::npos ? authority.substr(colon + 1, at - colon - 1) : "";
  }
  if (rest.empty() || !is_secret_name(name)) return {};
  const bool is_option = name.starts_with('-') && rest.front() == ' ';
  if (!is_option && rest.front() != '=' && !(begins_quote && rest.starts_with(": "))) return {};
  const std::string_view value =
      rest.substr(rest.front() == '=' ? 1 : std::min(rest.find_first_not_of(' ', 1), rest.size()));
  if (is_option && value.starts_with("--")) return {};
  return begins_quote ? value.substr(0, value.find(open)) : word_at(value, open);
}

bool is_reference(std::string_view value) {
  if (value.starts_with('"')) value.remove_prefix(1);
  const auto names_variable = [&](char letter) {
    return std::isupper(static_cast<unsigned char>(letter)) != 0 ||
           std::string_view("_{}\"").find(letter) != std::string_view::npos;
  };
  return value.starts_with('$') ? std::ranges::all_of(value.substr(1), names_variable)
                                : value.starts_with('{') && value.find('}') + 1 == value.size() &&
                                      std::ranges::all_of(value.substr(1, value.size() - 2), is_of_name);
}

}  // namespace

std::string digest_for(std::string_view value) {
  if (value.starts_with(digest_mark) && value.size() == digest_mark.size() + 8) return std::string(value);
  const std::uint64_t hash = Hash().add(value).value();
  return fmt::format("{}{:08x}", digest_mark, (hash ^ hash >> 32) & 0xffff'ffff);
}

bool is_secret_name(std::string_view name) {
  std::vector<std::string> words = split(replace_all(name_key(name), ".", "_"), '_');
  std::erase(words, "");
  const auto is_telling = [](const std::string& word) {
    for (const char* const end : {"password", "passwd", "passphrase", "requirepass", "secret", "token",
                                  "credential", "credentials", "apikey", "authorization", "cookie"}) {
      if (word.ends_with(end)) return true;
    }
    return word == "auth";
  };
  // Alone, these are ordinary words, as in sort --key.
  const bool ends_tellingly =
      words.size() > 1 && (words.back() == "key" || words.back() == "pass" || words.back() == "pwd");
  return ends_tellingly || std::ranges::any_of(words, is_telling);
}

std::vector<std::string_view> secrets_in(std::string_view line) {
  std::vector<std::string_view> found;
  char open = 0;
  for (std::size_t at = 0; at < line.size();) {
    if (!is_of_name(line[at])) {
      if (is_quote(line[at]) && (open == 0 || open == line[at])) open = open == 0 ? line[at] : '\0';
      ++at;
      continue;
    }
    const std::string_view name(line.begin() + at,
                                std::find_if_not(line.begin() + at, line.end(), is_of_name));
    const std::string_view value =
        value_after(name, line.substr(at + name.size()), open, open != 0 && line[at - 1] == open);
    at = value.empty() ? at + name.size()
                       : static_cast<std::size_t>(value.data() - line.data()) + value.size();
    if (!value.empty()) found.push_back(value);
  }
  return found;
}

std::string hide_secrets(std::string_view line) {
  std::string hidden;
  const char* rest = line.data();
  for (const std::string_view secret : secrets_in(line)) {
    if (is_reference(secret)) continue;
    hidden.append(rest, secret.data()).append(digest_for(secret));
    rest = secret.data() + secret.size();
  }
  return hidden.append(rest, line.data() + line.size());
}

std::vector<std::string> hide_secrets(std::span<const std::string> words) {
  const auto is_secret = [](std::string_view name) {
    return std::ranges::all_of(name, is_of_name) && is_secret_name(name);
  };
  std::vector<std::string> hidden;
  for (std::size_t i = 0; i < words.size(); ++i) {
    const std::string& word = words[i];
    const std::size_t sign = std::min(word.find('='), word.find(": "));
    if (i > 0 && words[i - 1].starts_with('-') && is_secret(words[i - 1]) && !word.starts_with("--")) {
      hidden.push_back(digest_for(word));
    } else if (sign != std::string::npos && is_secret(word.substr(0, sign))) {
      hidden.push_back(word.substr(0, sign + 1) + digest_for(word.substr(sign + 1)));
    } else {
      hidden.push_back(hide_secrets(word));
    }
  }
  return hidden;
}

}  // namespace rib
