#pragma once

// From a line as it was typed to the arguments of a process. A value never passes through the splitting or
// through a shell's parser, so it stays one argument and stays text.

#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace rib {

/// What each {NAME} stands for, by the `name_key` of NAME.
using Placeholders = std::map<std::string, std::string>;

/// Replaces the {NAME}s that it knows. Other braces, and those of ${NAME}, stay.
std::string fill_in(std::string_view text, const Placeholders& values);

/// The words of a line, with a shell's quotes, backslashes, comments and leading `~/`, and then filled in.
/// Throws InputError for an open quote, an unknown {NAME} outside quotes, and what only a shell can do or
/// would expand.
std::vector<std::string> split_line(std::string_view line, const Placeholders& values);

/// The arguments that have /bin/sh run the line.
std::vector<std::string> shell_command(std::string_view line, const Placeholders& values);

/// The words of each simple command in a shell's line, as far as that can be told without running it. Nothing
/// is expanded, and each `<` or `>` is a word.
std::vector<std::vector<std::string>> simple_commands(std::string_view line);

/// Whether a word has the form NAME=VALUE.
bool is_assignment(std::string_view word);

}  // namespace rib
