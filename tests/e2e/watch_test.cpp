
#include <unistd.h>

#include <csignal>

#include "base/child.hpp"
#include "base/files.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/program.hpp"

namespace rib::test {
namespace {

std::string watched_program() { return build_folder() / "tests/watched/rib_watched"; }

/// The picture is drawn last, so its folder `done` tells a program that rib has answered.
struct Watching : Session {
  static Words line(Words names, const Words& command) {
    names.insert(names.begin(), {"watch", "-o", "w.db", "--plots", "done"});
    names.emplace_back("--");
    names.insert(names.end(), command.begin(), command.end());
    return names;
  }
  [[nodiscard]] ProcessResult watch(const Words& names, const Words& command) const {
    return rib(line(names, command));
  }

  /// By the name without its parameters.
  [[nodiscard]] std::map<std::string, CsvRow> answer() const {
    std::map<std::string, CsvRow> by_name;
    for (const CsvRow& row : rows({"summary", "w.db", "--answers"}))
      by_name[row.at("name").substr(0, row.at("name").find('('))] = row;
    return by_name;
  }

  /// Checks that the planted program does as it does alone.
  [[nodiscard]] std::map<std::string, CsvRow> unharmed(const Words& names, const std::string& kind,
                                                       const Words& files = {}) const {
    const ProcessResult result = watch(names, {watched_program(), kind});
    INFO(result.err);
    REQUIRE(result.status == 7);
    const Session alone;
    const ProcessResult truth =
        run_process({watched_program(), kind, read_file(path("rounds"))}, {}, alone.path());
    CHECK((result.out == truth.out));
    for (const std::string& file : files) CHECK((read_file(path(file)) == read_file(alone.path(file))));
    return answer();
  }
};

TEST_CASE("a watched function takes its arguments, returns, throws and jumps as without rib", "[watch]") {
  const auto rows = Watching().unharmed({"kinds::*", "local_only", "--captures", "8"}, "kinds");
  for (const std::string name : {"on_stack", "in_vectors", "extended", "by_value", "in_two_registers",
                                 "variadic", "recursive", "throwing", "jumping"}) {
    const CsvRow& row = rows.at("kinds::" + name);
    CAPTURE(name, row.at("reason"));
    CHECK(row.at("status") == "ok");
    CHECK(std::stoi(row.at("captures")) >= (name == "throwing" || name == "jumping" ? 1 : 8));
  }
  CHECK(rows.at("local_only").at("status") == "ok");
  CHECK(rows.at("kinds::in_threads").at("reason") == "it was never called");
}

TEST_CASE("a function is watched in several threads, and in a library that comes and goes", "[watch]") {
  const auto [name, kind, library] = GENERATE(table<std::string, std::string, std::string>(
      {{"kinds::in_threads", "threads", "rib_watched"}, {"loaded_late", "late", "librib_watched_late.so"}}));
  const CsvRow row = Watching().unharmed({name, "--captures", "8"}, kind).at(name);
  CHECK(row.at("library") == library);
  CHECK(row.at("captures") == "8");
}

TEST_CASE("after 1,000 captures, a program's output, files, shared memory and status are as without rib",
          "[watch]") {
  const auto rows =
      Watching().unharmed({"effects::*", "--captures", "200"}, "effects", {"written", "mapped"});
  CHECK(rows.size() == 5);
  CHECK(rows.at("effects::keeps_state").at("captures") == "200");
  CHECK(rows.at("effects::writes_file").at("reason") == "it needs the kernel, for write");
  CHECK(rows.at("effects::signals").at("reason") == "it needs the kernel, for kill");
  CHECK_THAT(rows.at("effects::writes_shared").at("reason"), Says("memory that is shared"));
  CHECK(rows.at("effects::writes_file").at("warm_ns").empty());
  CHECK(!rows.at("effects::writes_file").at("live_ns").empty());
}

TEST_CASE("a function that always meets a page fault keeps its live times", "[watch]") {
  const auto rows = Watching().unharmed({"faults", "plain", "--captures", "8"}, "faults");
  CHECK(!rows.at("faults").at("live_ns").empty());
  CHECK(rows.at("faults").at("warm_ns").empty());
  CHECK_THAT(rows.at("faults").at("reason"), Says("page fault"));
  CHECK(rows.at("plain").at("captures") == "8");
}

TEST_CASE("a function that meets page faults only as its program starts gets a warm time", "[watch]") {
  CHECK(Watching().unharmed({"faults", "--captures", "8"}, "starting").at("faults").at("captures") == "8");
}

TEST_CASE("watching follows wrappers, exec and children, and counts every call", "[watch]") {
  const Watching session;
  const ProcessResult result =
      session.watch({"plain", "--captures", "1000"},
                    {"sh", "-c", R"("$0" plain 1000; env -i "$0" plain 200 & wait; exec "$0" plain 30)",
                     watched_program()});
  CHECK(result.status == 7);
  CHECK(session.answer().at("plain").at("calls") == "1230");
}

TEST_CASE("a name that matches nothing, or is never called, is told with near ones", "[watch]") {
  const ProcessResult result =
      Watching().watch({"plian", "never_called", "on_stack"}, {watched_program(), "plain", "10"});
  CHECK(result.status == 7);
  CHECK_THAT(result.err, Says("No function is named 'plian'") && Says(" plain") && Says("kinds::on_stack") &&
                             Says("'never_called' was never called"));
}

TEST_CASE("a program that cannot be watched is refused before it starts", "[watch]") {
  const Watching session;
  session.write("go.c", R"(__attribute__((section(".go.buildinfo"), used)) static const char mark[] = "Go";
int main(void) {}
)");
  session.shell("cc go.c -o go");
  std::map<std::string, std::string> reasons = {
      {build_folder() / "tests/profiled/rib_profiled_static", "static"}, {"./go", "Go program"}};
  std::filesystem::copy_file(watched_program(), session.path("privileged"));
  if (chown(session.path("privileged").c_str(), getuid() + 1, getgid()) == 0) {  // only root can make one
    session.shell("chmod u+s privileged");
    reasons["./privileged"] = "is setuid";
  }
  for (const auto& [program, reason] : reasons) {
    const ProcessResult result = session.watch({"main"}, {program, "plain", "1"});
    CHECK(result.status == 2);
    CHECK_THAT(result.err, Says(reason));
  }
  CHECK(!session.has("rounds"));
}

TEST_CASE("a store that cannot be written is refused before the watched program starts", "[watch]") {
  const Session session;
  session.write("text", "This is no store.\n");
  for (const char* const store : {"text", "text/w.db"})
    CHECK(session.rib({"watch", "main", "-o", store, "--", "touch", "ran"}).status == 2);
  CHECK(!session.has("ran"));
}

TEST_CASE("a watched program survives rib's death, and its copies do not", "[watch]") {
  const Watching session;
  const pid_t rib =
      session.start(Watching::line({"plain", "--captures", "1000"},
                                   {"sh", "-c", R"(echo $$ >id; exec "$0" plain >out)", watched_program()}));
  wait_until([&] { return session.has("out"); });
  const pid_t program = std::stoi(read_file(session.path("id")));
  wait_until([&] { return !children_of(program).empty(); });
  kill(rib, SIGKILL);
  Session::wait_for(rib);
  wait_until([&] { return children_of(program).empty(); });
  session.write("done", "");
  wait_until([&] { return !read_file(session.path("out")).empty(); });
  CHECK(read_file(session.path("out")) ==
        run_process({watched_program(), "plain", read_file(session.path("rounds"))}, {}, session.path()).out);
}

TEST_CASE("SQLite is watched inside python3", "[watch]") {
  const Watching session;
  session.write("query.py", R"(import os, sqlite3
database = sqlite3.connect(':memory:')
database.execute('create table t(n)')
database.executemany('insert into t values (?)', [(n,) for n in range(100)])
while not os.path.exists('done'):
    assert database.execute('select sum(n) from t').fetchall() == [(4950,)]
print('right')
)");
  const ProcessResult result =
      session.watch({"sqlite3_step", "--captures", "8"}, {"/usr/bin/python3", "query.py"});
  INFO(result.err);
  CHECK(result.out == "right\n");
  const CsvRow row = session.answer().at("sqlite3_step");
  CHECK_THAT(row.at("library"), Says("libsqlite3"));
  CHECK(std::stoi(row.at("captures")) >= 4);
}

TEST_CASE("the example watches Redis, busy and nearly idle", "[watch]") {
  const Watching session;
  const ProcessResult result = run_process(
      {"env", "RIB=" + (build_folder() / "rib").native(), "XDG_CACHE_HOME=" + session.cache().native(),
       source_folder() / "examples/watch-redis.sh", "w.db"},
      {}, session.path());
  INFO(result.err);
  REQUIRE(result.status == 0);
  CHECK(session.query("w.db", "SELECT count(*) FROM answer") == "2");
  CHECK(!session.answer().at("setCommand").at("live_ns").empty());
  CHECK_THAT(session.rib({"report", "w.db", "-o", "/dev/stdout"}).out, Says("What does sharing cost inside"));
}

}  // namespace
}  // namespace rib::test
