#pragma once

// What of a command's parameters may be shown and stored. A value of `env` is given only as a digest unless
// it is swept, and one whose name says that it is secret always is.

#include <span>
#include <string>
#include <vector>

#include "plan/point.hpp"

namespace rib {

/// The value of one of the stage's parameters, with digests in the place of what is hidden.
Value shown_value(const Stage& stage, std::size_t parameter);
/// What stands for a parameter's value in a hash that is stored. It tells values apart, and says no more of a
/// secret than its digest does.
std::string hashed_text(const std::string& key, const Value& value);
/// For text in which they may turn up, such as a program's errors. Values of a few letters are left, since
/// any text holds those.
std::string without_secrets_of(std::span<const Stage> stages, std::string text);
/// The text of an experiment file. If anything in it is hidden, it is written anew, without its comments.
std::string shown_file(const std::string& text);
/// KEY=VALUE, as given to --set.
std::string shown_assignment(const std::string& assignment);

}  // namespace rib
