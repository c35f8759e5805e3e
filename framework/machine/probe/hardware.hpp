#pragma once

#include <cstdint>
#include <functional>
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
  /// Neither the pool nor a revisit takes more than `most_bytes`. `revisit` is lent by a layer that can run
  /// trashers.
  Hardware(std::uint64_t most_bytes, std::function<Revisit(std::uint64_t)> revisit);

  [[nodiscard]] std::size_t page_bytes() const override { return page_bytes_; }
  double now_ns() override;
  Pace pace() override;
  void reserve(std::size_t bytes) override;
  std::unique_ptr<TimedLoop> prepare(const Walk& walk) override;
  std::unique_ptr<TimedLoop> prepare_routine(const Routine& routine) override;
  std::vector<double> ns_per_load(const Reload& reload) override;
  Revisit revisit(std::uint64_t bytes) override;

 private:
  void require_memory(std::uint64_t bytes) const;
  const Mapping& aliased(std::size_t slot_bytes, std::size_t bytes);

  std::uint64_t most_bytes_;
  std::function<Revisit(std::uint64_t)> revisit_;
  std::size_t page_bytes_;
  Stopwatch stopwatch_;
  std::optional<TlbFlusher> flusher_;  ///< made on first use, so that a refusal costs only the DTLBs
  Mapping pool_;
  std::size_t reloads_ = 0;
  std::map<std::size_t, Mapping> aliased_;  ///< by the size of a slot
};

}  // namespace rib::probe
