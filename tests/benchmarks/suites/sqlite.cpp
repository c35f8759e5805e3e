#include <benchmark/benchmark.h>
#include <sqlite3.h>

#include <memory>

namespace {

using Database = std::unique_ptr<sqlite3, decltype(&sqlite3_close)>;

Database orders() {
  sqlite3* database = nullptr;
  sqlite3_open(":memory:", &database);
  sqlite3_exec(database,
               "CREATE TABLE orders(id INTEGER PRIMARY KEY, customer, amount);"
               "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 2000)"
               "INSERT INTO orders SELECT i, i * 7 % 100, i * 31 % 997 FROM n",
               nullptr, nullptr, nullptr);
  return {database, sqlite3_close};
}

void Prepared(benchmark::State& state, const char* sql) {
  const Database database = orders();
  sqlite3_stmt* statement = nullptr;
  if (sqlite3_prepare_v2(database.get(), sql, -1, &statement, nullptr) != SQLITE_OK)
    state.SkipWithError(sqlite3_errmsg(database.get()));
  for (auto _ : state) {
    while (sqlite3_step(statement) == SQLITE_ROW) benchmark::DoNotOptimize(sqlite3_column_int(statement, 0));
    sqlite3_reset(statement);
  }
  sqlite3_finalize(statement);
}
BENCHMARK_CAPTURE(Prepared, lookup, "SELECT amount FROM orders WHERE id = 777");
BENCHMARK_CAPTURE(Prepared, scan, "SELECT sum(amount) FROM orders");
BENCHMARK_CAPTURE(Prepared, group, "SELECT max(amount) FROM orders GROUP BY customer");
BENCHMARK_CAPTURE(Prepared, update, "UPDATE orders SET amount = 1000 - amount WHERE id = 5");

void Parsed(benchmark::State& state) {
  const Database database = orders();
  for (auto _ : state)
    sqlite3_exec(database.get(), "SELECT amount FROM orders WHERE id = 777", nullptr, nullptr, nullptr);
}
BENCHMARK(Parsed);

}  // namespace

BENCHMARK_MAIN();
