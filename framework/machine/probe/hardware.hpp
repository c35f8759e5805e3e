#pragma once

#include <cstdint>
#include <map>
#include <optional>

#include "machine/probe/search/machine.hpp"
#include "machine/probe/stopwatch.hpp"
#include "machine/probe/tlb_flusher.hpp"
#include "platform/mapping.hpp"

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
  std::unique_ptr<TimedLoop> prepare(const Walk& walk) override;
  std::unique_ptr<TimedLoop> prepare_routine(const Routine& routine) override;
  std::vector<double> ns_per_load(const Reload& reload) override;

 private:
  const Mapping& aliased(std::size_t slot_bytes, std::size_t bytes);

  std::uint64_t most_bytes_;
  std::size_t page_bytes_;
  Stopwatch stopwatch_;
  std::optional<TlbFlusher> flusher_;  ///< made on first use, so that a refusal costs only the DTLBs
  Mapping pool_;
  std::map<std::size_t, Mapping> aliased_;  ///< by the size of a slot
};

}  // namespace rib::probe
