#pragma once

#include <string>

/// "1234.56" for 123456 cents, which must not be negative. It is not inlined, so that rib watch finds it.
[[gnu::noinline]] inline std::string format_price(long cents) {
  return std::to_string(cents / 100) + (cents % 100 < 10 ? ".0" : ".") + std::to_string(cents % 100);
}
