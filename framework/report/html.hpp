#pragma once

// Pieces of a page. Whatever text they are given stays text.

#include <span>
#include <string>
#include <string_view>

#include "report/table.hpp"

namespace rib {

std::string escape_html(std::string_view text);
/// `<tag>text</tag>`.
std::string html_element(std::string_view tag, std::string_view text);
std::string html_list(std::span<const std::string> items);
/// Without its caption. It scrolls sideways on a narrow screen.
std::string html_table(const Table& table);
/// As an image and not inline, so that nothing in it can act on the page.
std::string html_picture(std::string_view svg, std::string_view description);

}  // namespace rib
