#pragma once

#include <cstdint>
#include <memory_resource>
#include <vector>

#include "plan/levelling.hpp"
#include "runtime/trace/footprint.hpp"

namespace rib::trace {

/// Brings a footprint back into the core without running the call. It uses no memory but `memory`.
class Restorer {
 public:
  Restorer(const Footprint& footprint, const Selection& omitted, std::pmr::memory_resource* memory);

  /// Restores the translations, and at the depths that ask for it the data and the code. A page that the call
  /// has since unmapped is dropped, for which the FaultGuard must be installed.
  void restore(const Levelling& levelling);

 private:
  using Addresses = std::pmr::vector<std::uint64_t>;

  void add_page(const Footprint& footprint, std::uint64_t page, std::uint64_t used, bool is_code);
  void touch(const Levelling& levelling) const;

  Addresses unused_lines_;  ///< one of each page that has any
  Addresses full_pages_;
  Addresses returns_;  ///< an instruction that returns at once, in each page of code that has one to spare
  Addresses code_;
  Addresses data_;
};

}  // namespace rib::trace
