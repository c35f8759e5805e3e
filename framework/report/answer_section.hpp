#pragma once

#include <span>
#include <vector>

#include "report/html.hpp"
#include "report/page_summary.hpp"

namespace rib {

/// A section for each question, which shows its latest answer and holds the earlier ones. `answers` are in
/// the order of time.
std::vector<PageSection> answer_sections(std::span<const AnswerRecord> answers, Painter& painter);

}  // namespace rib
