#pragma once

// What an experiment asks to count, and how that is shared out over passes.

#include <cstddef>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace rib::counters {

/// The event exists, but this machine cannot or may not count it. The message has the remedy.
class Unavailable : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The first two leave a choice; the others are what a pass uses, cheapest first.
enum class Backend { automatic, perf, perf_user, perf_read, papi };

/// Throws InputError.
Backend parse_backend(std::string_view name);
std::string name_of(Backend backend);

struct Request {
  std::string name;       ///< as given, which is its column
  std::string quantity;   ///< what derived figures know it as, such as "cycles:u"; else empty
  bool optional = false;  ///< left uncounted where it is unavailable
};

/// Events that the machine counts all at once.
struct Pass {
  Backend backend = Backend::perf_read;
  std::vector<std::string> names;
};

struct Arrangement {
  std::vector<Pass> passes;
  std::vector<std::string> warnings;
};

/// Adds the events of a comma-separated list. Throws InputError for one that is misspelt.
void add_requests(std::vector<Request>& requests, std::string_view names, bool optional);

/// Tries every event on `cpu`, and packs them into passes that need no multiplexing. Throws Unavailable.
Arrangement arrange(std::span<const Request> requests, Backend backend, int cpu);

}  // namespace rib::counters
