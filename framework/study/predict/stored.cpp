#include "study/predict/stored.hpp"

#include <fmt/format.h>

#include <map>

#include "base/text.hpp"

namespace rib::prediction {
namespace {

/// The portraits of one machine, in the order in which they were first measured.
class Gallery {
 public:
  void add(Portrait portrait) {
    const auto [known, is_new] = places_.try_emplace({portrait.name, portrait.key}, all_.size());
    if (const int namesakes = is_new ? ++uses_[portrait.name] : 1; namesakes > 1)
      portrait.name += fmt::format(" #{}", namesakes);
    if (is_new) return all_.push_back(std::move(portrait));
    Portrait& kept = all_[known->second];
    kept.code_lines = std::move(portrait.code_lines);
    kept.generated_lines = portrait.generated_lines;
    if (!portrait.as_victim.empty()) kept.as_victim = std::move(portrait.as_victim);
    if (portrait.as_neighbour.empty()) return;
    kept.as_neighbour = std::move(portrait.as_neighbour);
    kept.amounts = portrait.amounts;
    kept.warm_ns = portrait.warm_ns;
  }

  void add_pairs(std::vector<Pair>& pairs, const std::string& machine) const {
    for (const Portrait& victim : all_) {
      for (std::size_t phase = 0; phase < victim.as_victim.size(); ++phase) {
        for (const Portrait& neighbour : all_) {
          if (!neighbour.as_neighbour.empty()) pairs.push_back(pair_of(victim, phase, neighbour, machine));
        }
      }
    }
  }

 private:
  std::vector<Portrait> all_;
  std::map<std::pair<std::string, std::uint64_t>, std::size_t> places_;
  std::map<std::string, int> uses_;
};

}  // namespace

StoredPairs pairs_in(std::span<const AnswerRecord> answers) {
  std::map<std::string, Gallery> galleries;
  for (const AnswerRecord& answer : answers) {
    if (!answer.attachments.contains(portraits_attachment)) continue;
    for (Portrait& portrait : decode_portraits(answer.attachments.at(portraits_attachment))) {
      Gallery& gallery = galleries[answer.machine.name + (portrait.awake ? " (awake)" : "")];
      gallery.add(std::move(portrait));
    }
  }
  StoredPairs stored;
  std::vector<std::string> machines;
  for (const auto& [machine, gallery] : galleries) {
    gallery.add_pairs(stored.pairs, machine);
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
