#include <cstdint>
#include <rib/workload.hpp>
#include <vector>

#include "platform/chain.hpp"
#include "platform/mapping.hpp"

namespace rib {
namespace {

// Every page is the kernel's page of zeros, so each load needs a translation of its own but finds the same
// line. Pages of their own would trash the caches too, and the two effects could not be told apart.
class TlbChain : public Workload {
 public:
  static Declaration declare() {
    return {.parameters = {count_parameter("pages", 4096, "Pages read in one call").at_most(1 << 24)}};
  }

  static Needs needs(const Setup& setup) {
    const std::uint64_t pages = setup.count("pages");
    return {.memory_bytes = pages * 24,  // the order, and the page tables
            .setup_ns = 1000 * static_cast<double>(pages),
            .call_ns = 15 * static_cast<double>(pages)};
  }

  explicit TlbChain(const Setup& setup) : memory_(Mapping::zero_pages(setup.count("pages") * page_bytes())) {
    const std::uint64_t pages = setup.count("pages");
    for (const std::size_t page : chain_offsets(pages, pages, 1, Pattern::random, setup.seed())) {
      order_.push_back(static_cast<std::uint32_t>(page));
    }
  }

  void run(Meter& meter) override {
    const volatile std::byte* const base = memory_.data();
    const std::size_t stride = stride_;
    meter.interfere();
    meter.start();
    for (const std::uint32_t page : order_) [[maybe_unused]]
      const std::byte zero = base[page * stride];
    meter.stop(order_.size());
  }

 private:
  Mapping memory_;
  std::size_t stride_ = page_bytes();
  std::vector<std::uint32_t> order_;
};

RIB_REGISTER(TlbChain, "tlb-chain",
             "Trashes the data TLBs by reading many pages that all hold the same line");

}  // namespace
}  // namespace rib
