#include "store/profile_store.hpp"

#include <cmath>
#include <nlohmann/json.hpp>

#include "store/json.hpp"
#include "store/scripts.hpp"
#include "store/store.hpp"

namespace rib {

// NOLINTBEGIN: the library's macros
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ProfileEntry, kind, name, group, figures, histogram, wait_histogram)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ProfileRun, release, kernel, command, options, counters, failure, figures,
                                   floors, warnings, entries)
// NOLINTEND

namespace {

bool has_profiles(const Database& database, std::string_view schema) {
  return Statement(database, "SELECT count(*) FROM pragma_table_info('profile', ?)")
             .with(schema)
             .only_integer() > 0;
}

}  // namespace

ProfileStore ProfileStore::open(const std::filesystem::path& path) {
  Store::open(path);
  return ProfileStore(path);
}

ProfileStore ProfileStore::open_or_create(const std::filesystem::path& path) {
  Store::open_or_create(path);
  return ProfileStore(path);
}

void ProfileStore::add(const ProfileRun& run,
                       const std::function<void(const RegionSampleVisitor&)>& samples) {
  const Transaction transaction(database_);
  database_.execute(embedded_text(store_scripts(), "profiles.sql"));
  Statement(database_, "INSERT OR IGNORE INTO machine (name, description) VALUES (?, ?)")
      .with(run.machine.name, machine_to_json(run.machine))
      .next();
  Statement(database_, "INSERT INTO profile SELECT NULL, ?, id, ?, ?, ?, ? FROM machine WHERE name = ?")
      .with(run.uid, run.name, run.variant, run.started,
            nlohmann::json(run).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace),
            run.machine.name)
      .next();
  const std::int64_t id = database_.last_row_id();
  Statement insert(database_, "INSERT INTO region_sample VALUES (?, ?, ?, ?, ?, ?, ?, ?)");
  std::int64_t position = 0;
  // SQLite and JSON both make null of NaN.
  samples([&](const RegionSample& sample) {
    insert
        .with(id, ++position, sample.name, sample.thread, std::round(sample.start_ns), sample.ns,
              sample.cpu_ns, nlohmann::json(sample.counts).dump())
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
    nlohmann::json::parse(document).get_to(run);
    machine_from_json(description, run.machine);
  }
  return records;
}

void ProfileStore::visit_samples(const ProfileRun& run, const RegionSampleVisitor& visit) const {
  constexpr double not_measured = std::numeric_limits<double>::quiet_NaN();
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
      if (sample.cpu_ns < 0) sample.cpu_ns = not_measured;
      for (const nlohmann::json& count : nlohmann::json::parse(counts))
        sample.counts.push_back(count.is_null() ? not_measured : count.get<double>());
    }
    for (const RegionSample& sample : piece) visit(sample);
  } while (!piece.empty());
}

std::int64_t merge_profiles(const Database& database) {
  if (!has_profiles(database, "other")) return 0;
  database.execute(embedded_text(store_scripts(), "profiles.sql"));
  Statement count(database, "SELECT count(*) FROM main.profile");
  const std::int64_t before = count.only_integer();
  database.execute(embedded_text(store_scripts(), "merge_profiles.sql"));
  return count.only_integer() - before;
}

}  // namespace rib
