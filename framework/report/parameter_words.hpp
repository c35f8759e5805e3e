#pragma once

// Parameters as a picture or a sentence calls them: "data trashed" for interfere1.accessed.

#include <span>
#include <string>

#include "stats/summary.hpp"

namespace rib {

/// No two parameters of an experiment get the same words.
std::string words_for(const ExperimentSummary& summary, std::size_t parameter);
/// "size 4 KiB, data trashed 64 KiB".
std::string values_in_words(const ExperimentSummary& summary, const PointSummary& row,
                            std::span<const std::size_t> parameters);

}  // namespace rib
