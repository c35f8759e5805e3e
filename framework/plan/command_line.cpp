#include "plan/command_line.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <optional>

#include "base/errors.hpp"
#include "base/files.hpp"
#include "base/text.hpp"

namespace rib {
namespace {

bool holds(std::string_view letters, char letter) { return letters.find(letter) != std::string_view::npos; }

bool consists_of(std::string_view text, std::string_view others) {
  return !text.empty() && std::ranges::all_of(text, [&](char letter) {
    return std::isalnum(static_cast<unsigned char>(letter)) != 0 || holds(others, letter);
  });
}

/// The NAME of a {NAME} that begins at `at`; otherwise empty.
std::string_view placeholder_at(std::string_view text, std::size_t at) {
  if (text[at] != '{' || (at > 0 && text[at - 1] == '$')) return {};
  const std::size_t end = text.find_first_of("{}", at + 1);
  if (end == std::string_view::npos || text[end] != '}') return {};
  const std::string_view name = text.substr(at + 1, end - at - 1);
  return consists_of(name, "_-") ? name : std::string_view();
}

/// Inside quotes it may be another language's, as in awk '{print}'. Outside them it is a slip.
void require_known(std::string_view name, const Placeholders& values) {
  if (name.empty() || values.contains(name_key(name))) return;
  std::vector<std::string> known;
  known.reserve(values.size());
  for (const auto& entry : values) known.push_back(entry.first);
  throw InputError(fmt::format("{{{}}} is not in the table vars; {} (put it in quotes to keep the braces)",
                               name, suggest(name, known)));
}

[[noreturn]] void refuse_without_shell(std::string_view what, std::string_view quotes) {
  throw InputError(
      fmt::format("only a shell understands '{}'; set shell = true (on the command line, --shell), or put it "
                  "in {}",
                  one_line(what), quotes));
}

/// The variable or substitution with which the text begins; otherwise empty.
std::string_view substitution_at(std::string_view text) {
  if (text.starts_with('`')) return text.substr(0, 1);
  if (text.size() < 2 || text[0] != '$') return {};
  if (holds("({@*#?$!-", text[1])) return text.substr(0, 2);
  std::size_t end = 1;
  while (consists_of(text.substr(end, 1), "_")) ++end;
  return text.substr(0, end > 1 ? end : 0);
}

class LineSplitter {
 public:
  LineSplitter(std::string_view line, const Placeholders& values) : line_(line), values_(values) {}

  std::vector<std::string> words() && {
    for (; at_ < line_.size(); ++at_) quote_ != 0 ? take_quoted() : take_bare();
    if (quote_ != 0) throw InputError(fmt::format("the quote {} is never closed", quote_));
    end_word();
    return std::move(words_);
  }

 private:
  [[nodiscard]] char next() const { return at_ + 1 < line_.size() ? line_[at_ + 1] : '\0'; }

  void add(std::string_view text) {
    word_ += text;
    is_in_word_ = true;
  }

  void end_word() {
    if (std::exchange(is_in_word_, false)) words_.push_back(fill_in(std::exchange(word_, {}), values_));
  }

  void take_escaped() {
    if (line_[++at_] != '\n') add(line_.substr(at_, 1));
  }

  void take_quoted() {
    if (line_[at_] == quote_) {
      quote_ = 0;
    } else if (quote_ == '"' && line_[at_] == '\\' && holds("\"\\$`\n", next())) {
      take_escaped();
    } else {
      const std::string_view substitution = substitution_at(line_.substr(at_));
      if (quote_ == '"' && !substitution.empty()) refuse_without_shell(substitution, "single quotes");
      add(line_.substr(at_, 1));
    }
  }

  /// Of what stands at this place, outside quotes.
  void require_no_expansion() const {
    const std::string_view rest = line_.substr(at_);
    const std::string_view rest_of_word = rest.substr(0, rest.find_first_of(" \t\r\n"));
    const char letter = rest.front();
    if (!substitution_at(rest).empty()) refuse_without_shell(substitution_at(rest), "single quotes");
    if (rest.starts_with("$'")) refuse_without_shell("$", "single quotes");
    const bool is_in_assignment = is_assignment(word_);
    // A shell matches no file names in the assignments before the program.
    const bool is_pattern = (holds("*?", letter) || (letter == '[' && holds(rest_of_word, ']'))) &&
                            !(is_in_assignment && std::ranges::all_of(words_, is_assignment));
    const bool is_home =
        letter == '~' && (is_in_word_ ? line_[at_ - 1] == '=' || (is_in_assignment && line_[at_ - 1] == ':')
                                      : !rest.starts_with("~/"));
    if (holds("|&;<>", letter) || is_pattern || is_home) refuse_without_shell(rest.substr(0, 1), "quotes");
    const std::string_view braces = rest_of_word.substr(0, rest_of_word.find('}') + 1);
    if (letter == '{' && (holds(braces, ',') || braces.find("..") != std::string_view::npos)) {
      throw InputError(
          fmt::format("some shells would expand '{}', though not the /bin/sh of --shell; write it out, or "
                      "put it in quotes",
                      one_line(braces)));
    }
  }

  void take_bare() {
    const char letter = line_[at_];
    const std::string_view rest = line_.substr(at_);
    require_no_expansion();
    if (rest.starts_with("\u201c") || rest.starts_with("\u2018"))
      throw InputError("use straight quotes, not typographic ones");
    if (holds(" \t\r\n", letter)) {
      end_word();
    } else if (letter == '\\' && next() != '\0') {
      take_escaped();
    } else if (letter == '\'' || letter == '"') {
      quote_ = letter;
      add("");
    } else if (letter == '#' && !is_in_word_) {
      at_ = std::min(line_.find('\n', at_), line_.size());
    } else if (rest.starts_with("~/") && !is_in_word_) {
      add(typed_path("", "~/").native());
      ++at_;
    } else {
      require_known(placeholder_at(line_, at_), values_);
      add(rest.substr(0, 1));
    }
  }

  std::string_view line_;
  const Placeholders& values_;
  std::size_t at_ = 0;
  char quote_ = 0;
  bool is_in_word_ = false;
  std::string word_;
  std::vector<std::string> words_;
};

/// Follows which quotes and parentheses are open in a shell's line, with the innermost last.
void follow_quotes(std::string& open, char letter, char previous) {
  const char inner = open.back();
  if (inner == '#' || inner == '\'') {
    if (letter == (inner == '#' ? '\n' : '\'')) open.pop_back();
  } else if (letter == (inner == '(' ? ')' : inner) && open.size() > 1) {
    open.pop_back();
  } else if (letter == '`' || (letter == '(' && previous == '$') ||
             (inner != '"' && (holds("'\"(", letter) || (letter == '#' && holds(" \t\n", previous))))) {
    open += letter;
  }
}

}  // namespace

std::string fill_in(std::string_view text, const Placeholders& values) {
  std::string filled;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const std::string_view name = placeholder_at(text, at);
    const auto value = name.empty() ? values.end() : values.find(name_key(name));
    if (value == values.end()) {
      filled += text[at];
    } else {
      filled += value->second;
      at += name.size() + 1;
    }
  }
  return filled;
}

std::vector<std::string> split_line(std::string_view line, const Placeholders& values) {
  return LineSplitter(line, values).words();
}

// A value that a shell could misread is passed as an argument, and the line gets a variable in its place.
std::vector<std::string> shell_command(std::string_view line, const Placeholders& values) {
  std::vector<std::string> arguments;
  std::string assignments;
  std::string script;
  std::string open = "(";
  for (std::size_t at = 0; at < line.size(); ++at) {
    const char inner = open.back();
    const std::string_view name = placeholder_at(line, at);
    const auto value = name.empty() ? values.end() : values.find(name_key(name));
    if (value != values.end()) {
      at += name.size() + 1;
      if (consists_of(value->second, "_./:,+@%-")) {
        script += value->second;
        continue;
      }
      arguments.push_back(value->second);
      assignments += fmt::format("rib_value_{0}=${{{0}}}; ", arguments.size());
      const std::string variable = fmt::format("${{rib_value_{}}}", arguments.size());
      script += inner == '"' ? variable : fmt::format("{0}\"{1}\"{0}", inner == '\'' ? "'" : "", variable);
    } else if (line[at] == '\\' && inner != '\'' && inner != '#') {
      script += line.substr(at++, 2);
    } else {
      follow_quotes(open, line[at], at > 0 ? line[at - 1] : ' ');
      script += line[at];
    }
  }
  if (!assignments.empty()) assignments += "set --; ";
  arguments.insert(arguments.begin(), {"/bin/sh", "-c", assignments + script, "sh"});
  return arguments;
}

std::vector<std::vector<std::string>> simple_commands(std::string_view line) {
  std::vector<std::vector<std::string>> commands(1);
  std::string word;
  const auto end_word = [&] {
    if (!word.empty()) commands.back().push_back(std::exchange(word, {}));
  };
  char quote = 0;
  for (std::size_t at = 0; at < line.size(); ++at) {
    const char letter = line[at];
    if (letter == '\\' && quote != '\'' && at + 1 < line.size()) {
      if (line[++at] != '\n') word += line[at];
    } else if (quote != 0 ? letter == quote : holds("'\"", letter)) {
      quote = quote != 0 ? '\0' : letter;
    } else if (quote == 0 && letter == '#' && word.empty()) {
      at = std::min(line.find('\n', at), line.size()) - 1;
    } else if (quote != 0 || !holds(" \t\r<>|&;()`\n", letter)) {
      word += letter;
    } else {
      end_word();
      if (holds("<>", letter)) commands.back().emplace_back(1, letter);
      if (holds("|&;()`\n", letter)) commands.emplace_back();
    }
  }
  end_word();
  return commands;
}

bool is_assignment(std::string_view word) {
  const std::size_t equals = word.find('=');
  return equals != std::string_view::npos && consists_of(word.substr(0, equals), "_");
}

}  // namespace rib
