#pragma once

// Portraits are kept with a prediction's answer, so that stores can be merged to add workloads.

#include <map>
#include <tuple>
#include <vector>

#include "study/predict/pairs.hpp"

namespace rib::prediction {

inline constexpr const char* portraits_attachment = "portraits";

/// The portraits of one machine, measured in one way. The latest counts, in each part.
class Gallery {
 public:
  /// The places of the victim and the neighbour, with the victim's phase between them.
  using Key = std::tuple<std::size_t, std::string, std::size_t>;

  /// Returns its place. They are in the order in which they were first measured.
  std::size_t add(Portrait portrait);
  /// Those that were measured or can be inferred. A measurement takes the place of the inference, unless that
  /// is to be validated.
  [[nodiscard]] std::map<Key, Pair> pairs(const std::string& machine, bool validates = false) const;

 private:
  [[nodiscard]] std::map<Key, Pair> inferred_pairs() const;

  std::vector<Portrait> all_;
  std::map<std::pair<std::string, std::uint64_t>, std::size_t> places_;
  std::map<std::string, int> uses_;
};

/// By the name that `gallery_name` gives.
std::map<std::string, Gallery> galleries_in(std::span<const AnswerRecord> answers);
std::string gallery_name(const MachineRecord& machine, bool awake);

struct StoredPairs {
  std::vector<Pair> pairs;
  std::vector<std::string> notes;  ///< on what could not be paired
};

/// Those of every gallery.
StoredPairs pairs_in(std::span<const AnswerRecord> answers);

}  // namespace rib::prediction
