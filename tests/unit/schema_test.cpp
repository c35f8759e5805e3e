#include <set>

#include "store/store.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/program.hpp"
#include "tests/support/temporary_folder.hpp"

namespace rib::test {
namespace {

/// Every statement, without its layout. Experiments add the columns of `samples`, and all but the first of
/// `summary`.
std::set<std::string> schema_of(const std::filesystem::path& path) {
  static_cast<void>(Store::open_or_create(path));
  const Database database(path, false);
  Statement query(database, R"(
      SELECT name, CASE name WHEN 'samples' THEN type
                             WHEN 'summary' THEN substr(sql, 1, min(instr(sql || ',', ','), length(sql)) - 1)
                             ELSE coalesce(sql, '') END FROM sqlite_master
      UNION SELECT 'format', CAST(user_version AS TEXT) FROM pragma_user_version)");
  std::set<std::string> schema;
  while (query.next()) {
    std::string name;
    std::string sql;
    query.read(name, sql);
    std::erase_if(sql, [](char one) { return one == ' ' || one == '\n' || one == '"'; });
    schema.insert(name.append(": ").append(sql));
  }
  return schema;
}

TEST_CASE("a migrated store has the schema of a new one") {
  const std::string format = GENERATE("format-1", "format-2");
  const TemporaryFolder folder;
  const std::filesystem::path old = folder.path() / "old.db";
  std::filesystem::copy_file(source_folder() / "tests/releases" / format / "store.sqlite", old);
  if (GENERATE(false, true))
    Database(old, true).execute("DROP TABLE IF EXISTS region_sample; DROP TABLE IF EXISTS profile");
  const std::set<std::string> fresh = schema_of(folder.path() / "new.db");
  CHECK(fresh.contains("format: " + std::to_string(store_format)));
  CHECK(schema_of(old) == fresh);
}

}  // namespace
}  // namespace rib::test
