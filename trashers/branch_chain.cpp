#include <cstdint>
#include <rib/workload.hpp>

#include "platform/branches.hpp"

namespace rib {
namespace {

// A predictor makes a new entry when it has guessed wrong, so branches that cannot be learnt push out the
// histories of others. They are one loop and read no data, which leaves the caches alone.
class BranchChain : public Workload {
 public:
  static Declaration declare() {
    return {.parameters = {count_parameter("branches", 16384, "Branches in one call").at_most(1 << 30)}};
  }

  static Needs needs(const Setup& setup) {
    return {.call_ns = 4 * static_cast<double>(setup.count("branches"))};
  }

  explicit BranchChain(const Setup& setup) : branches_(setup.count("branches")), state_(setup.seed()) {}

  void run(Meter& meter) override {
    meter.interfere();
    meter.start();
    state_ = branch_at_random(state_, branches_);
    meter.stop(branches_);
  }

 private:
  std::uint64_t branches_;
  std::uint64_t state_;
};

RIB_REGISTER(BranchChain, "branch-chain",
             "Trashes the history of the branch predictors by branching on fresh random bits");

}  // namespace
}  // namespace rib
