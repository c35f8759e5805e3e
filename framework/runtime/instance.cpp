#include "runtime/instance.hpp"

#include "base/errors.hpp"
#include "runtime/level_memory.hpp"
#include "runtime/neighbour_program.hpp"

namespace rib {
namespace {

const bridge::Offer& load_in_own_mode(const WorkloadType& type) {
  try {
    const bridge::Offer& offer = load_offer(type);
    fesetmode(&offer.mode);
    return offer;
  } catch (const InputError& error) {
    throw std::runtime_error("the plug-in " + type.plugin + " " + error.what());
  }
}

}  // namespace

Instance::Instance(const Stage& stage, std::uint64_t seed, detail::Host& host, double ticks_per_ns,
                   bool levels_memory, bool is_long)
    : name_(stage.type->name), ledger_(stage.type->declaration, ticks_per_ns) {
  if (is_command(*stage.type)) {
    workload_ = std::make_unique<NeighbourProgram>(stage, host);
    fegetmode(&mode_);
    return;
  }
  const KeptFloatMode callers;
  const bridge::Offer& offer = load_in_own_mode(*stage.type);
  if (levels_memory) {
    if (!stage.type->plugin.empty()) copy_loaded_pages();
    level_heap(seed);
  }
  bridge::Made made = offer.create({stage.type->declaration, stage.values, stage.role(), seed, host},
                                   {static_cast<double>(stage.batch_ns), is_long});
  workload_ = std::move(made.workload);
  finish_ = std::move(made.finish);
  restart_ = std::move(made.restart);
  length_ = made.length;
  fegetmode(&mode_);
}

void Instance::restart() {
  const KeptFloatMode callers;
  fesetmode(&mode_);
  if (restart_) restart_();
  fegetmode(&mode_);
}

std::string Instance::finish() {
  const KeptFloatMode callers;
  fesetmode(&mode_);
  return finish_ ? std::exchange(finish_, {})() : "";
}

}  // namespace rib
