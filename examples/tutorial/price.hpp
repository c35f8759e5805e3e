#pragma once

#include <iomanip>
#include <sstream>
#include <string>

/// "1234.56" for 123456 cents, which must not be negative. It is not inlined, so that rib watch finds it.
[[gnu::noinline]] inline std::string format_price(long cents) {
  std::ostringstream text;
  text << cents / 100 << '.' << std::setw(2) << std::setfill('0') << cents % 100;
  return text.str();
}
