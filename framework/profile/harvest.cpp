#include "profile/harvest.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <span>

#include "profile/arena_bounds.hpp"
#include "profile/lock_names.hpp"
#include "profile/warnings.hpp"

namespace rib::profile {
namespace {

double as_double(std::uint64_t number) { return static_cast<double>(number); }

std::string region_name(const Arena& arena, NameId id) {
  return id == other_regions ? "(other regions)" : text_of(arena, arena.names[id]);
}

/// As it stands in the source: __pread64_chk is pread.
std::string source_name(std::string_view symbol) {
  if (symbol.starts_with("__")) symbol.remove_prefix(2);
  for (const std::string_view suffix : {"_chk", "_2", "64"}) {
    if (symbol.ends_with(suffix)) symbol.remove_suffix(suffix.size());
  }
  return std::string(symbol);
}

/// Kind, name and group.
using Label = std::tuple<std::string_view, std::string, std::string>;

/// One for each id; without a kind if it stands for no entry.
std::vector<Label> labels_of(const Arena& arena) {
  std::vector<Label> labels;
  labels.reserve(name_count(arena));
  for (const FunctionName& function : functions)
    labels.emplace_back(profile_kind::call, source_name(function.symbol), function.group);
  labels.resize(name_count(arena));
  labels[other_locks] = {profile_kind::lock, "(other locks)", ""};
  std::vector<LockPlace> places;
  std::vector<NameId> lock_ids;
  for (NameId id = other_regions; id < labels.size(); ++id) {
    const Name& name = arena.names[id];
    if (name.origin == Origin::region) {
      labels[id] = {profile_kind::region, region_name(arena, id), ""};
    } else if (name.origin <= Origin::lock_taken) {
      places.push_back({name.origin, text_of(arena, name), name.address});
      lock_ids.push_back(id);
    }
  }
  const std::vector<std::string> names = lock_names(places);
  for (std::size_t i = 0; i < names.size(); ++i)
    labels[lock_ids[i]] = {profile_kind::lock, names[i],
                           arena.names[lock_ids[i]].read_write ? "rwlock" : "mutex"};
  return labels;
}

/// Calls `visit(id, thread, words)` for each sample that was completed.
template <class Visit>
void visit_sample_words(const Arena& arena, std::size_t counters, Visit visit) {
  const std::size_t stride = sample_word::counts + std::min(counters, most_counters);
  const std::size_t end = std::min<std::size_t>(arena.used_sample_words, most_sample_words);
  for (std::size_t at = 0; at + stride <= end; at += stride) {
    const std::span words(&arena.sample_words[at], stride);
    const auto id = static_cast<NameId>(words[sample_word::owner]);
    if (id >= other_regions && id < most_names) visit(id, words[sample_word::owner] >> 32, words);
  }
}

/// All that threads recorded under one label.
struct Sum {
  Tally tally = {};
  std::uint64_t locks = 0;
  std::uint64_t samples = 0;

  void add(const Tally& part) {
    for (const auto field :
         {&Tally::count, &Tally::spans, &Tally::ticks, &Tally::contended, &Tally::wait_ticks, &Tally::failed,
          &Tally::condition_waits, &Tally::condition_ticks, &Tally::untimed, &Tally::clocked, &Tally::counted,
          &Tally::long_spans, &Tally::recursive})
      tally.*field += part.*field;
    tally.longest = std::max(tally.longest, part.longest);
    tally.longest_wait = std::max(tally.longest_wait, part.longest_wait);
    tally.cpu_ns += part.cpu_ns;
    tally.user_ns += part.user_ns;
    tally.overhead_ns += part.overhead_ns;
    for (std::size_t i = 0; i < most_counters; ++i) tally.counts[i] += part.counts[i];
    for (std::size_t i = 0; i < buckets; ++i) {
      tally.histogram[i] += part.histogram[i];
      tally.wait_histogram[i] += part.wait_histogram[i];
    }
  }
};

std::vector<double> trimmed(const Histogram& histogram) {
  std::vector<double> counts(histogram.begin(), histogram.end());
  while (!counts.empty() && counts.back() == 0) counts.pop_back();
  return counts;
}

void add_lock_figures(const Sum& sum, double ns_per_tick, ProfileEntry& entry) {
  const Tally& tally = sum.tally;
  entry.figures.insert({{"wait_ns", as_double(tally.wait_ticks) * ns_per_tick},
                        {"hold_ns", as_double(tally.ticks) * ns_per_tick},
                        {"longest_wait_ns", as_double(tally.longest_wait) * ns_per_tick},
                        {"contended", as_double(tally.contended)},
                        {"failed", as_double(tally.failed)},
                        {"untimed", as_double(tally.untimed)},
                        {"condition_waits", as_double(tally.condition_waits)},
                        {"condition_ns", as_double(tally.condition_ticks) * ns_per_tick}});
  if (!entry.group.empty()) entry.figures["locks"] = as_double(sum.locks);
  entry.wait_histogram = trimmed(tally.wait_histogram);
}

/// The sampled user time may be off by our own system call in each long span, which is one of the two that
/// `clock_ns` times, and by the share of the CPU time that the kernel's ticks missed.
void add_mode_figures(const Tally& tally, const Arena& arena, const ProfileRun& run,
                      ProfileFigures& figures) {
  const double missed =
      arena.checked_cpu_ns > 0 ? std::abs(1 - arena.sampled_cpu_ns / arena.checked_cpu_ns) : 0;
  figures["sampled_user_ns"] = tally.user_ns;
  figures["sampling_bias_ns"] =
      as_double(tally.long_spans) * run.figures.at("clock_ns") / 2 + missed * tally.cpu_ns;
}

ProfileEntry entry_of(const Label& label, const Sum& sum, const Arena& arena, const ProfileRun& run) {
  const Settings& settings = arena.settings;
  const auto& [kind, name, group] = label;
  const Tally& tally = sum.tally;
  ProfileEntry entry{
      .kind = std::string(kind), .name = name, .group = group, .histogram = trimmed(tally.histogram)};
  ProfileFigures& figures = entry.figures;
  figures = {{"count", as_double(tally.count)},
             {"total_ns", as_double(tally.ticks + tally.wait_ticks) * settings.ns_per_tick},
             {"longest_ns", as_double(tally.longest) * settings.ns_per_tick}};
  const auto add_floor = [&](const std::string& column) {
    const auto floor = run.floors.find(entry.kind);
    if (floor != run.floors.end() && floor->second.contains(column))
      figures[column] = floor->second.at(column) * as_double(tally.spans);
  };
  add_floor("floor_ns");
  if (kind == profile_kind::lock) add_lock_figures(sum, settings.ns_per_tick, entry);
  if (kind == profile_kind::region) {
    figures["dropped"] = as_double(tally.count - std::min(tally.count, sum.samples));
    figures["recursive"] = as_double(tally.recursive);
  }
  if (kind == profile_kind::call)
    figures["unfinished"] = as_double(tally.count - std::min(tally.count, tally.spans));
  if (kind == profile_kind::lock && !settings.lock_counters) return entry;

  // A total of some of the spans would pass for the total of all.
  figures["uncounted"] =
      as_double(tally.spans - std::min(tally.spans, run.counters.empty() ? tally.clocked : tally.counted));
  if (tally.clocked >= tally.spans) {
    figures["cpu_ns"] = tally.cpu_ns;
    figures["overhead_ns"] = tally.overhead_ns;
    if (kind == profile_kind::call) add_mode_figures(tally, arena, run, figures);
  }
  for (std::size_t i = 0; i < run.counters.size() && tally.counted >= tally.spans; ++i) {
    figures[run.counters[i]] = as_double(tally.counts[i]);
    add_floor(run.counters[i] + "_bracket");
  }
  return entry;
}

}  // namespace

void harvest_floors(const Arena& arena, ProfileRun& run) {
  const Settings& settings = arena.settings;
  const auto ns_each = [&](Ticks ticks) { return as_double(ticks) * settings.ns_per_tick / floor_events; };
  const auto add = [&](std::string_view kind, const Floor& floor) {
    ProfileFigures& figures = run.floors[std::string(kind)];
    figures = {{"floor_ns", ns_each(floor.shown_ticks)}, {"cost_ns", ns_each(floor.cost_ticks)}};
    for (std::size_t i = 0; i < run.counters.size() && floor.counted; ++i)
      figures[run.counters[i] + "_bracket"] = as_double(floor.counts[i]) / floor_events;
  };
  add(profile_kind::region, arena.region_floor);
  if (settings.locks) add(profile_kind::lock, arena.lock_floor);
  if (settings.calls) add(profile_kind::call, arena.call_floor);
  run.figures["clock_ns"] = ns_each(arena.clock_ticks);
}

void harvest(Arena& arena, ProfileRun& run) {
  const std::vector<Label> labels = labels_of(arena);
  std::map<Label, Sum> sums;
  std::vector<Sum*> sum_of;
  for (NameId id = 0; id < labels.size(); ++id) {
    sum_of.push_back(&sums[labels[id]]);
    sum_of.back()->locks += arena.names[id].locks;
  }
  // The last chunk begins at `used_tallies`.
  const std::size_t tallies = std::min<std::size_t>(arena.used_tallies + tallies_a_chunk, most_tallies);
  for (const Tally& tally : std::span(arena.tallies).first(tallies)) {
    if (tally.name < sum_of.size()) sum_of[tally.name]->add(tally);
  }
  visit_sample_words(arena, run.counters.size(), [&](NameId id, auto, auto) {
    if (id < sum_of.size()) ++sum_of[id]->samples;
  });
  for (const auto& [label, sum] : sums) {
    if (!std::get<0>(label).empty() && sum.tally.count + sum.tally.failed + sum.tally.spans > 0)
      run.entries.push_back(entry_of(label, sum, arena, run));
  }
  double& overhead_ns = run.figures["overhead_ns"];
  for (const Slot& slot : std::span(arena.slots).first(slot_count(arena))) overhead_ns += slot.overhead_ns;
  run.figures["processes"] = arena.processes;
  run.figures["threads"] = arena.threads;
  add_warnings(arena, run);
}

void harvest_samples(const Arena& arena, Ticks started, const RegionSampleVisitor& visit) {
  const auto known = [](std::uint64_t word) {
    return word != sample_word::unknown ? as_double(word) : std::numeric_limits<double>::quiet_NaN();
  };
  const double ns_per_tick = arena.settings.ns_per_tick;
  visit_sample_words(arena, arena.settings.counters, [&](NameId id, std::uint64_t thread, auto words) {
    RegionSample sample{.name = region_name(arena, id),
                        .thread = static_cast<std::int64_t>(thread),
                        .start_ns = as_double(words[sample_word::start] - started) * ns_per_tick,
                        .ns = as_double(words[sample_word::ticks]) * ns_per_tick,
                        .cpu_ns = known(words[sample_word::cpu_ns])};
    for (const std::uint64_t count : words.subspan(sample_word::counts))
      sample.counts.push_back(known(count));
    visit(sample);
  });
}

}  // namespace rib::profile
