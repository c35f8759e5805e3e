#include "store/profile_store.hpp"

#include <cmath>
#include <limits>

#include "store/json.hpp"
#include "store/scripts.hpp"

namespace rib {

bool has_profiles(const Database& database, std::string_view schema) {
  return Statement(database,
                   "SELECT count(*) FROM pragma_table_info('profile', ?) WHERE name IN ('uid', 'variant', "
                   "'document')")
             .with(schema)
             .only_integer() == 3;
}

void Store::add_profile(const ProfileRun& run,
                        const std::function<void(const RegionSampleVisitor&)>& samples) {
  const Transaction transaction(database_);
  Statement(database_, "INSERT INTO profile VALUES (NULL, ?, ?, ?, ?, ?, ?)")
      .with(run.uid, add_machine(run.machine), run.name, run.variant, run.started, profile_to_json(run))
      .next();
  const std::int64_t id = database_.last_row_id();
  Statement insert(database_, "INSERT INTO region_sample VALUES (?, ?, ?, ?, ?, ?, ?, ?)");
  std::int64_t position = 0;
  // SQLite makes null of NaN.
  samples([&](const RegionSample& sample) {
    insert
        .with(id, ++position, sample.name, sample.thread, std::round(sample.start_ns), sample.ns,
              sample.cpu_ns, counts_to_json(sample.counts))
        .next();
  });
  transaction.commit();
}

std::vector<ProfileRun> ProfileStore::runs() const {
  if (!has_profiles(database_, "main")) return {};
  Statement query(database_,
                  "SELECT p.id, uid, p.name, variant, started, document, m.name, description "
                  "FROM profile p JOIN machine m ON m.id = machine ORDER BY started, p.id");
  std::vector<ProfileRun> records;
  while (query.next()) {
    ProfileRun& run = records.emplace_back();
    std::string document;
    std::string description;
    query.read(run.id, run.uid, run.name, run.variant, run.started, document, run.machine.name, description);
    profile_from_json(document, run);
    machine_from_json(description, run.machine);
  }
  return records;
}

void ProfileStore::visit_samples(const ProfileRun& run, const RegionSampleVisitor& visit) const {
  Statement query(
      database_,
      "SELECT position, name, thread, start_ns, ns, coalesce(cpu_ns, -1), counts FROM region_sample "
      "WHERE profile = ? AND position > ? ORDER BY position LIMIT 16384");
  std::int64_t position = 0;
  std::vector<RegionSample> piece;
  do {
    piece.clear();
    for (query.with(run.id, position); query.next();) {
      RegionSample& sample = piece.emplace_back();
      std::string counts;
      query.read(position, sample.name, sample.thread, sample.start_ns, sample.ns, sample.cpu_ns, counts);
      if (sample.cpu_ns < 0) sample.cpu_ns = std::numeric_limits<double>::quiet_NaN();
      sample.counts = counts_from_json(counts);
    }
    for (const RegionSample& sample : piece) visit(sample);
  } while (!piece.empty());
}

std::int64_t merge_profiles(const Database& database) {
  if (!has_profiles(database, "other")) return 0;
  Statement count(database, "SELECT count(*) FROM main.profile");
  const std::int64_t before = count.only_integer();
  database.execute(embedded_text(store_scripts(), "merge_profiles.sql"));
  return count.only_integer() - before;
}

}  // namespace rib
