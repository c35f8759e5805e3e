#include "cli/arguments.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/program_options/options_description.hpp>
#include <boost/program_options/parsers.hpp>
#include <sstream>
#include <utility>

#include "base/text.hpp"

namespace rib {
namespace {

namespace po = boost::program_options;

po::options_description describe(const Command& command) {
  po::options_description description(100);
  for (const Option& option : command.options) {
    if (option.value.empty()) {
      description.add_options()(option.name.c_str(), option.help.c_str());
    } else {
      description.add_options()(option.name.c_str(), po::value<std::string>()->value_name(option.value),
                                option.help.c_str());
    }
  }
  description.add_options()("help,h", "show this help");
  return description;
}

std::string long_name(const Option& option) { return option.name.substr(0, option.name.find(',')); }

std::vector<po::option> parse(const Command& command, const std::vector<std::string>& words) {
  // No abbreviations: a script that used one would break when a later release adds an option.
  const int style = po::command_line_style::default_style & ~po::command_line_style::allow_guessing;
  const po::options_description description = describe(command);
  try {
    return po::command_line_parser(words).options(description).style(style).run().options;
  } catch (const po::unknown_option& error) {
    std::vector<std::string> known = {"--help"};
    for (const Option& option : command.options) known.push_back("--" + long_name(option));
    const std::string typed = error.get_option_name().substr(0, error.get_option_name().find('='));
    const bool takes_program = command.after_dashes == Command::AfterDashes::program;
    throw InputError(fmt::format("rib {} has no option {}; {}{}", command.name, typed, suggest(typed, known),
                                 takes_program ? "\nA program and its options go after --" : ""));
  } catch (const po::error& error) {
    throw InputError(error.what());
  }
}

/// Moves the words that are plainly the compiler's out of a command line.
std::vector<std::string> take_compiler_flags(const Command& command, std::vector<std::string>& words) {
  const auto takes_value = [&](const std::string& word) {
    return word == "-o" || std::ranges::any_of(command.options, [&](const Option& option) {
             return !option.value.empty() && word == "--" + long_name(option);
           });
  };
  const auto is_flag = [](const std::string& word) {
    return word.size() > 1 && word[0] == '-' &&
           (std::string_view("DILOUWfgilmw").find(word[1]) != std::string_view::npos || word == "-pthread" ||
            word.starts_with("-std"));
  };
  const std::vector<std::string> split_flags = {"-D", "-I",       "-L",      "-U",
                                                "-l", "-include", "-iquote", "-isystem"};
  std::vector<std::string> flags;
  std::vector<std::string> rest;
  for (std::size_t i = 0; i < words.size(); ++i) {
    std::vector<std::string>& side = is_flag(words[i]) ? flags : rest;
    side.push_back(words[i]);
    const bool has_value = takes_value(words[i]) || std::ranges::count(split_flags, words[i]) > 0;
    if (has_value && i + 1 < words.size()) side.push_back(words[++i]);
  }
  words = std::move(rest);
  return flags;
}

}  // namespace

Arguments::Arguments(const Command& command, const std::vector<std::string>& words) {
  const bool passes_on = command.after_dashes != Command::AfterDashes::operands;
  const auto end = passes_on ? std::ranges::find(words, "--") : words.end();
  if (end != words.end()) passed_on_.assign(end + 1, words.end());

  std::vector<std::string> own(words.begin(), end);
  for (const Option& option : command.options) {
    const std::string other = "--" + option.other_name;
    for (std::string& word : own) {
      if (!option.other_name.empty() && word.substr(0, word.find('=')) == other)
        word.replace(2, option.other_name.size(), option.name);
    }
  }
  std::vector<std::string> flags;
  if (command.after_dashes == Command::AfterDashes::compiler_flags) {
    flags = take_compiler_flags(command, own);
    std::ranges::move(std::exchange(passed_on_, {}), std::back_inserter(flags));
  }
  for (const po::option& given : parse(command, own)) {
    std::vector<std::string>& values = given.string_key.empty() ? operands_ : values_[given.string_key];
    values.insert(values.end(), given.value.begin(), given.value.end());
  }
  for (const std::string& flag : flags) values_["flags"].push_back(shell_word(flag));
  if (has("help")) return;
  for (const Option& option : command.options) {
    if (!option.repeats && all(long_name(option)).size() > 1)
      throw InputError(fmt::format("--{} is given twice", long_name(option)));
  }
  if (operands_.size() < command.least_operands || operands_.size() > command.most_operands) {
    throw InputError(fmt::format("usage: rib {} {}", command.name, command.usage));
  }
}

std::vector<std::string> Arguments::all(const std::string& option) const {
  return has(option) ? values_.at(option) : std::vector<std::string>();
}

std::optional<std::string> Arguments::text(const std::string& option) const {
  return all(option).empty() ? std::nullopt : std::optional(all(option).back());
}

std::string help_for(const Command& command) {
  std::ostringstream help;
  help << fmt::format("Usage: rib {} {}\n\n{}.\n\n", command.name, command.usage, command.summary)
       << describe(command);
  return help.str();
}

}  // namespace rib
