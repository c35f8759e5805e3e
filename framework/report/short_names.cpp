#include "report/short_names.hpp"

#include <algorithm>
#include <set>

namespace rib {
namespace {

constexpr std::string_view ellipsis = "...";

/// The whole characters that lie within `reach` bytes of one of the places.
std::string kept_around(const std::string& name, const std::set<std::size_t>& places, std::size_t reach) {
  const auto is_inside_character = [&](std::size_t at) {
    return at < name.size() && (name[at] & 0xc0) == 0x80;
  };
  std::string kept;
  std::size_t done = 0;
  for (const std::size_t place : places) {
    std::size_t begin = place - std::min(place, reach);
    std::size_t end = std::min(place + reach + 1, name.size());
    while (begin > 0 && is_inside_character(begin)) --begin;
    while (is_inside_character(end)) ++end;
    if (begin > done + ellipsis.size()) {
      kept += ellipsis;
      done = begin;
    }
    kept += name.substr(done, end - done);
    done = end;
  }
  return kept;
}

}  // namespace

std::vector<std::string> shortened_apart(std::span<const std::string> names, std::size_t most_bytes) {
  std::vector<std::string> all(names.begin(), names.end());
  for (std::string& name : all) {
    if (name.size() <= most_bytes) continue;
    std::set<std::size_t> places = {0, name.size() - 1};
    for (const std::string& other : names) {
      const auto fork = static_cast<std::size_t>(std::ranges::mismatch(name, other).in1 - name.begin());
      places.insert(std::min(fork, name.size() - 1));
    }
    std::size_t reach = most_bytes / 2;
    while (reach > 0 && kept_around(name, places, reach).size() > most_bytes) --reach;
    name = kept_around(name, places, reach);
  }
  return all;
}

}  // namespace rib
