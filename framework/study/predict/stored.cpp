#include "study/predict/stored.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "stats/bias.hpp"
#include "stats/flags.hpp"

namespace rib::prediction {
namespace {

bool has_flag(const Pair& pair, std::string_view name) {
  return std::ranges::count(pair.prediction.flags, name) > 0;
}

// Shared code makes errors of its own kind, so such pairs neither teach nor are taught.
void correct(std::map<Gallery::Key, Pair>& pairs) {
  std::map<std::pair<std::size_t, std::string>, std::size_t> victims;
  std::vector<Inference> inferences;
  std::vector<Prediction*> predictions;
  for (auto& [key, pair] : pairs) {
    if (!pair.prediction.slowdown.known() || has_flag(pair, flag::shared_code)) continue;
    const auto& [victim, phase, neighbour] = key;
    inferences.push_back({victims.try_emplace({victim, phase}, victims.size()).first->second, neighbour,
                          pair.prediction.slowdown, pair.measured.value});
    predictions.push_back(&pair.prediction);
  }
  remove_bias(inferences);
  for (std::size_t i = 0; i < inferences.size(); ++i) {
    const Estimate& slowdown = predictions[i]->slowdown = inferences[i].slowdown;
    std::erase(predictions[i]->flags, flag::poor_fit);
    if (slowdown.high > poor_fit_reach * slowdown.value) predictions[i]->flags.emplace_back(flag::poor_fit);
  }
}

}  // namespace

std::size_t Gallery::add(Portrait portrait) {
  const auto [known, is_new] = places_.try_emplace({portrait.name, portrait.key}, all_.size());
  if (is_new) {
    if (const int namesakes = ++uses_[portrait.name]; namesakes > 1)
      portrait.name += fmt::format(" #{}", namesakes);
    all_.push_back(std::move(portrait));
    return known->second;
  }
  Portrait& kept = all_[known->second];
  std::ranges::move(portrait.measured, std::back_inserter(kept.measured));
  if (std::isfinite(portrait.warm_ns)) kept.warm_ns = portrait.warm_ns;
  if (portrait.as_victim.empty() && portrait.as_neighbour.empty()) return known->second;
  kept.code_lines = std::move(portrait.code_lines);
  kept.generated_lines = portrait.generated_lines;
  if (!portrait.as_victim.empty()) kept.as_victim = std::move(portrait.as_victim);
  if (!portrait.as_neighbour.empty()) {
    kept.as_neighbour = std::move(portrait.as_neighbour);
    kept.amounts = portrait.amounts;
  }
  return known->second;
}

std::map<Gallery::Key, Pair> Gallery::inferred_pairs() const {
  std::map<Key, Pair> found;
  for (std::size_t v = 0; v < all_.size(); ++v) {
    for (const VictimModel& model : all_[v].as_victim) {
      for (std::size_t n = 0; n < all_.size(); ++n) {
        if (all_[n].as_neighbour.empty()) continue;
        const Disturbance& disturbance = all_[n].as_neighbour.front();
        found[{v, model.phase, n}] = {
            .prediction = predict(model, disturbance, shared_code_of(all_[v], all_[n])),
            .amounts = all_[n].amounts,
            .interfere_ns = disturbance.ns};
      }
    }
  }
  return found;
}

std::map<Gallery::Key, Pair> Gallery::pairs(const std::string& machine, bool validates) const {
  std::map<Key, Pair> found = inferred_pairs();
  std::map<Key, const MeasuredPair*> latest;
  for (std::size_t v = 0; v < all_.size(); ++v) {
    for (const MeasuredPair& one : all_[v].measured) {
      const auto neighbour = places_.find({one.neighbour, one.neighbour_key});
      if (neighbour != places_.end()) latest[{v, one.phase, neighbour->second}] = &one;
    }
  }
  for (const auto& [key, one] : latest) found[key].measured = one->slowdown;
  correct(found);
  for (auto& [key, pair] : found) {
    const auto& [victim, phase, neighbour] = key;
    pair.machine = machine;
    pair.victim = victim_name(all_[victim].name, phase);
    pair.neighbour = all_[neighbour].name;
    pair.neighbour_ns = all_[neighbour].warm_ns;
    if (!latest.contains(key) || (validates && pair.prediction.slowdown.known())) continue;
    const MeasuredPair& one = *latest.at(key);
    // The resource is the inference's, so it stands only where that was about right.
    const Estimate& inferred = pair.prediction.slowdown;
    const bool was_right = inferred.low <= one.slowdown.value && one.slowdown.value <= inferred.high;
    pair.prediction = {one.slowdown, was_right ? pair.prediction.resource : "", one.flags};
    pair.interfere_ns = one.interfere_ns;
    pair.is_measured = true;
  }
  return found;
}

std::string gallery_name(const MachineRecord& machine, bool awake) {
  return machine.name + (awake ? " (awake)" : "");
}

std::map<std::string, Gallery> galleries_in(std::span<const AnswerRecord> answers) {
  std::map<std::string, Gallery> galleries;
  for (const AnswerRecord& answer : answers) {
    if (!answer.attachments.contains(portraits_attachment)) continue;
    for (Portrait& portrait : decode_portraits(answer.attachments.at(portraits_attachment))) {
      Gallery& gallery = galleries[gallery_name(answer.machine, portrait.awake)];
      gallery.add(std::move(portrait));
    }
  }
  return galleries;
}

StoredPairs pairs_in(std::span<const AnswerRecord> answers) {
  StoredPairs stored;
  std::vector<std::string> machines;
  for (const auto& [machine, gallery] : galleries_in(answers)) {
    for (auto& [key, pair] : gallery.pairs(machine)) stored.pairs.push_back(std::move(pair));
    machines.push_back(machine);
  }
  if (machines.size() > 1) {
    stored.notes.push_back(one_line(fmt::format(
        "rib: warning: the workloads were measured on {}; each is paired only with those of its own machine",
        join(machines, ", "))));
  }
  return stored;
}

}  // namespace rib::prediction
