// A query of a SQLite database in memory. It shows how to link a library, skip a point and report an error.
//
//   rib sensitivity examples/sqlite_query.cpp
//
// rib-flags: -lsqlite3

#include <sqlite3.h>

#include <cstdint>
#include <memory>
#include <rib/workload.hpp>
#include <stdexcept>
#include <string>

class SqliteQuery : public rib::Workload {
 public:
  static rib::Declaration declare() {
    return {.parameters = {rib::count_parameter("rows", 10'000, "Rows in the table").at_least(1),
                           rib::count_parameter("selected", 20, "Rows that the query adds up")},
            // Results from different versions of the library are then kept apart.
            .library_version = sqlite3_libversion()};
  }

  // Called while planning. The figures are rough, and serve --dry-run and the check that memory suffices.
  static rib::Needs needs(const rib::Setup& setup) {
    const std::uint64_t rows = setup.count("rows");
    if (setup.count("selected") > rows) throw rib::Skip("selected is larger than rows");
    return {.memory_bytes = 40 * rows,
            .setup_ns = 500 * static_cast<double>(rows),
            .call_ns = 1000 + 100 * static_cast<double>(setup.count("selected"))};
  }

  explicit SqliteQuery(const rib::Setup& setup) {
    sqlite3* database = nullptr;
    const int opened = sqlite3_open(":memory:", &database);
    database_.reset(database);
    expect(SQLITE_OK, opened);
    const std::string fill =
        "CREATE TABLE sale(id INTEGER PRIMARY KEY, price INTEGER, item TEXT);"
        "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < " +
        std::to_string(setup.count("rows")) +
        ") INSERT INTO sale SELECT i, i * 37 % 1000, 'item ' || i FROM n";
    expect(SQLITE_OK, sqlite3_exec(database, fill.c_str(), nullptr, nullptr, nullptr));

    sqlite3_stmt* query = nullptr;
    expect(SQLITE_OK, sqlite3_prepare_v2(database, "SELECT sum(price), max(item) FROM sale WHERE id <= ?", -1,
                                         &query, nullptr));
    query_.reset(query);
    expect(SQLITE_OK, sqlite3_bind_int64(query, 1, static_cast<sqlite3_int64>(setup.count("selected"))));
  }

  void run(rib::Meter& meter) override {
    meter.interfere();
    meter.start();
    const int stepped = sqlite3_step(query_.get());
    rib::keep(sqlite3_column_int64(query_.get(), 0));
    sqlite3_reset(query_.get());
    meter.stop();
    expect(SQLITE_ROW, stepped);  // checked outside the timed part
  }

 private:
  // An exception fails this point with its message; the other points are still measured.
  static void expect(int wanted, int status) {
    if (status != wanted) throw std::runtime_error(std::string("SQLite: ") + sqlite3_errstr(status));
  }

  std::unique_ptr<sqlite3, decltype(&sqlite3_close)> database_{nullptr, sqlite3_close};
  std::unique_ptr<sqlite3_stmt, decltype(&sqlite3_finalize)> query_{nullptr, sqlite3_finalize};
};
RIB_REGISTER(SqliteQuery, "sqlite-query", "Runs a prepared range query on a table in memory");
