#pragma once

#include "store/store.hpp"

namespace rib {

/// Reads the profiles of an open store, which must outlive it.
class ProfileStore {
 public:
  explicit ProfileStore(const Store& store) : database_(store.database_) {}

  /// Oldest first.
  [[nodiscard]] std::vector<ProfileRun> runs() const;
  /// The store is not locked during the visits.
  void visit_samples(const ProfileRun& run, const RegionSampleVisitor& visit) const;

 private:
  const Database& database_;
};

/// Whether it has their tables, which an older store that is only read may lack.
bool has_profiles(const Database& database, std::string_view schema);

/// For Store::merge, within its transaction: adds the profiles of the attached `other`, and returns how many.
std::int64_t merge_profiles(const Database& database);

}  // namespace rib
