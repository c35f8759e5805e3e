#pragma once

// What is stored with an answer so that it can be shown again.

#include <optional>
#include <span>
#include <vector>

#include "report/chart.hpp"
#include "report/table.hpp"
#include "store/records.hpp"

namespace rib {

void attach_pictures(AnswerRecord& answer, std::span<const Chart> charts);
std::vector<Chart> pictures_of(const AnswerRecord& answer);

/// The table that people were shown.
void attach_readable(AnswerRecord& answer, const Table& table);
/// Empty for an answer of store format 2, which has only its rows for programs.
std::optional<Table> readable_of(const AnswerRecord& answer);

}  // namespace rib
