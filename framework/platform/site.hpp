#pragma once

// The parameters by which a workload is told where to run, and what memory to take.

#include <sched.h>

#include <charconv>
#include <optional>
#include <rib/setup.hpp>
#include <string>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "platform/affinity.hpp"
#include "platform/mapping.hpp"

namespace rib {

inline Parameter cpu_parameter() {
  return text_parameter("cpu", "", "The CPU to run on, if not the measuring one");
}
inline Parameter node_parameter() {
  return text_parameter("node", "", "The NUMA node of its memory, if not the nearest");
}
inline Parameter page_size_parameter() {
  return choice_parameter("page_size", {"small", "huge"}, "Huge pages take TLB misses out of the time");
}

/// The number of a CPU or node, if the parameter is given.
inline std::optional<int> site_number(const Setup& setup, const std::string& parameter) {
  const std::string_view text = trim(setup.text(parameter));
  if (text.empty()) return std::nullopt;
  int number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size() || number < 0 || number >= 8192)
    throw InputError(parameter + ": '" + one_line(text) + "' is no number from 0 to 8191");
  return number;
}

/// The parameter `cpu`.
class OwnCpu {
 public:
  OwnCpu() = default;
  explicit OwnCpu(const Setup& setup) : id_(site_number(setup, "cpu")) {
    if (id_ && setup.role() == Role::interfering)
      throw InputError("cpu: an interferer is given its CPU by its placement");
  }

  /// Call it in each sample too, since the harness moves the thread back after the set-up.
  void go_there() const {
    if (id_ && sched_getcpu() != *id_) pin_to(*id_);
  }

 private:
  std::optional<int> id_;
};

/// For `needs`: throws InputError unless `cpu` and `node` can be read.
inline void check_site(const Setup& setup) {
  static_cast<void>(OwnCpu(setup));
  site_number(setup, "node");
}

/// The memory that `size`, `page_size`, `cpu` and `node` ask for.
inline Mapping memory_at_site(const Setup& setup) {
  OwnCpu(setup).go_there();
  const bool huge = setup.text("page_size") == "huge";
  Mapping memory(setup.bytes("size"), huge ? PageSize::huge : PageSize::small, site_number(setup, "node"));
  if (huge && !memory.is_huge()) setup.warn("no-huge-pages");
  return memory;
}

}  // namespace rib
