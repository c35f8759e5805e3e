#pragma once

// A probe as the store keeps it. docs/probe.md describes the format.

#include <string>

#include "machine/probe/result.hpp"

namespace rib::probe {

std::string to_document(const Result& result);
/// Throws InputError if the text is no such document.
Result from_document(const std::string& text);

}  // namespace rib::probe
