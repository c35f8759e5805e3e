#pragma once

#include <span>
#include <string>

#include "report/headline.hpp"

namespace rib {

/// A part of a report.
struct PageSection {
  std::string kind;  ///< such as a study's name
  std::string title;
  Headline headline;
  std::string html;  ///< what follows its title
};

/// The gates that did not pass, the failures, the largest findings, the contents, and then the sections
/// themselves.
std::string html_sections(std::span<const PageSection> sections);

}  // namespace rib
