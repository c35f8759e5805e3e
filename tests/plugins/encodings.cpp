// Prints the configs of the named events, and the figures derived from them. It is a program of its own
// because libpfm4 reads LIBPFM_FORCE_PMU only once.

#include <iostream>

#include "counters/event.hpp"
#include "counters/request.hpp"
#include "stats/counts.hpp"

int main(int /*count*/, char** arguments) try {
  std::vector<rib::counters::Request> requests;
  add_requests(requests, arguments[1], false);
  std::map<std::string, double> counts;
  for (const rib::counters::Request& request : requests) {
    counts[request.quantity] = 1;
    for (const auto& part : rib::counters::find_event(request.name).parts)
      std::cout << std::hex << part.config << ' ';
  }
  for (const auto& [name, value] : rib::derive_figures(counts)) std::cout << name << ' ';
} catch (const std::exception& error) {
  std::cout << error.what();
}
