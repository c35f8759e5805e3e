#include "runtime/trace/tracer.hpp"

#include <algorithm>
#include <span>

#include "base/hash.hpp"

namespace rib::trace {
namespace {

/// The footprint is whole when so many calls in a row add nothing to it.
constexpr std::size_t confirming_calls = 3;
/// After the second call, further ones are traced for at most this long.
constexpr double longest_union_ns = 0.15e9;

}  // namespace

void Tracer::prepare() { footprint_.files = loaded_files(); }

detail::Counters* Tracer::next_call() {
  if (stepper_) {
    add_call();
    stepper_.reset();
  } else {
    start_ = tick();
  }
  if (!wants_call()) {
    finish();
    return nullptr;
  }
  steps_.entries.clear();
  steps_.executed = steps_.system_calls = 0;
  steps_.deadline = start_ + static_cast<Ticks>(most_ns_ * ticks_per_ns_);
  constexpr std::uint64_t callers_frames = 16 * 1024;
  steps_.stack_top = reinterpret_cast<std::uint64_t>(__builtin_frame_address(0)) + callers_frames;
  return &stepper_.emplace(steps_);
}

bool Tracer::wants_call() const {
  const Footprint::Facts& facts = footprint_.facts;
  if (facts.calls == 0) return true;
  if (stops_at_one_ || facts.end != End::complete || steps_.end != End::complete) return false;
  // A second call is worth much more than later ones, since it shows whether calls differ.
  if (facts.calls == 1) return elapsed_ns() < most_ns_ / 4;
  const bool is_confirmed = novelties_.size() > confirming_calls &&
                            std::ranges::all_of(std::span(novelties_).last(confirming_calls),
                                                [](const Novelty& one) { return one.new_lines == 0; });
  return !is_confirmed && elapsed_ns() < std::min(longest_union_ns, most_ns_ / 2);
}

void Tracer::add_access(const Steps::Entry& entry, std::uint64_t user, Novelty& novelty) {
  const std::uint64_t call = footprint_.facts.calls;
  const std::uint64_t end = entry.address + entry.bytes;
  for (std::uint64_t line = entry.address & -line_bytes; line < end; line += line_bytes) {
    if (footprint_.data.size() == most_lines) {
      steps_.end = End::too_long;
      return;
    }
    const auto [known, is_new] = data_lines_.try_emplace(line, Seen{footprint_.data.size()});
    if (is_new) footprint_.data.push_back({line, 0, user, entry.kind == Steps::Entry::Kind::stack});
    footprint_.data[known->second.place].used |= bytes_of(line, entry.address, end);
    novelty.new_lines += is_new ? 1 : 0;
    novelty.lines += std::exchange(known->second.call, call) != call ? 1U : 0U;
  }
}

void Tracer::add_call() {
  Footprint::Facts& facts = footprint_.facts;
  // Part of a later call says nothing that a whole earlier one has not said better.
  if (facts.calls > 0 && steps_.end == End::out_of_time) return;
  ++facts.calls;
  Novelty novelty;
  Hash path;
  std::uint64_t user = 0;
  for (const Steps::Entry& entry : steps_.entries) {
    if (entry.kind != Steps::Entry::Kind::instruction) {
      add_access(entry, user, novelty);
      continue;
    }
    user = entry.address;
    path.add(user);
    if (instructions_.insert(user).second) footprint_.code.push_back({user, entry.bytes, entry.is_branch});
    const auto [known, is_new] = code_lines_.try_emplace(user & -line_bytes);
    novelty.new_lines += is_new ? 1 : 0;
    novelty.lines += std::exchange(known->second, facts.calls) != facts.calls ? 1U : 0U;
  }
  novelties_.push_back(novelty);
  facts.has_one_path &= std::exchange(path_, path.value()) == path.value() || facts.calls == 1;
  facts.end = steps_.end;
  facts.executed = std::max(facts.executed, steps_.executed);
  facts.system_calls = std::max(facts.system_calls, steps_.system_calls);
  facts.vector_bytes = steps_.vector_bytes;
}

void Tracer::finish() {
  footprint_.facts.tracing_ns = elapsed_ns();
  if (novelties_.size() < 2) return;
  // Each of the latest calls was a new call to the union before it.
  Novelty latest;
  for (const Novelty& one : std::span(novelties_).last(std::max<std::size_t>(novelties_.size() / 4, 1))) {
    latest.lines += one.lines;
    latest.new_lines += one.new_lines;
  }
  footprint_.facts.coverage = 1 - static_cast<double>(latest.new_lines) /
                                      static_cast<double>(std::max<std::uint64_t>(latest.lines, 1));
}

std::string Tracer::report(std::uint64_t other_threads) {
  footprint_.facts.other_threads = other_threads;
  for (Instruction& instruction : footprint_.code) instruction.function = function_at(instruction.address);
  return encode(footprint_);
}

}  // namespace rib::trace
