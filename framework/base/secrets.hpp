#pragma once

// Stores and reports are sent on, so what looks like a secret goes into them only as a digest.

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace rib {

/// Such as "digest:1a2b3c4d". It tells values apart, and is too short to give one back. A digest is its own.
std::string digest_for(std::string_view value);
/// Whether a variable or option of this name holds a password, a token or a key.
bool is_secret_name(std::string_view name);

/// The parts of a line that are values of such names, as in NAME=VALUE, --NAME VALUE and 'NAME: VALUE', or
/// the password of a URL.
std::vector<std::string_view> secrets_in(std::string_view line);
/// With a digest for each of those, unless it only names a variable.
std::string hide_secrets(std::string_view line);
/// The same for the words of a command.
std::vector<std::string> hide_secrets(std::span<const std::string> words);

}  // namespace rib
