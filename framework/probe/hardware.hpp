#pragma once

#include <cstdint>
#include <map>

#include "platform/mapping.hpp"
#include "probe/search/machine.hpp"

namespace rib::probe {

/// The core that the calling thread runs on, which should be pinned to it. It uses small pages only.
class Hardware : public Machine {
 public:
  /// The pool will not grow beyond `most_bytes`.
  explicit Hardware(std::uint64_t most_bytes);

  [[nodiscard]] std::size_t page_bytes() const override { return page_bytes_; }
  double now_ns() override;
  Pace pace() override;
  void reserve(std::size_t bytes) override;
  std::unique_ptr<Trial> prepare(const Walk& walk) override;
  double ns_per_load(const Reload& reload) override;

  /// Turns ticks into time, without what reading the timer adds.
  struct Stopwatch {
    double ticks_per_ns = 0;
    double floor_ticks = 0;

    template <class Body>
    double ns(const Body& body) const;
  };

 private:
  const Mapping& aliased(std::size_t slot_bytes, std::size_t bytes);

  std::uint64_t most_bytes_;
  std::size_t page_bytes_;
  Stopwatch stopwatch_;
  Mapping spare_;  ///< only there to have its protection changed
  Mapping pool_;
  std::map<std::size_t, Mapping> aliased_;  ///< by the size of a slot
};

}  // namespace rib::probe
