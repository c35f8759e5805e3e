#pragma once

#include <filesystem>

#include "store/database.hpp"
#include "store/profile_records.hpp"

namespace rib {

/// The profiles in a store, which may hold experiments too.
class ProfileStore {
 public:
  /// These check the file as their namesakes in Store do.
  static ProfileStore open(const std::filesystem::path& path);
  static ProfileStore open_or_create(const std::filesystem::path& path);

  /// In one transaction. `samples` hands each of the run's samples to its argument.
  void add(const ProfileRun& run, const std::function<void(const RegionSampleVisitor&)>& samples);

  /// Oldest first.
  [[nodiscard]] std::vector<ProfileRun> runs() const;
  /// The store is not locked during the visits.
  void visit_samples(const ProfileRun& run, const RegionSampleVisitor& visit) const;

 private:
  explicit ProfileStore(const std::filesystem::path& path) : database_(path, false) {}

  Database database_;
};

/// For Store::merge, within its transaction: adds the profiles of the attached `other`, and returns how many.
std::int64_t merge_profiles(const Database& database);

}  // namespace rib
