// A store, and all that is made of it, can be sent on.

#include "base/secrets.hpp"

#include "base/files.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/program.hpp"

namespace rib::test {
namespace {

void check_hidden(const Session& session, const ProcessResult& result) {
  INFO(result.err);
  CHECK_THAT(result.out + result.err, !Says("hunter"));
  const std::string store = read_file(session.path("s.db"));
  const std::size_t leak = store.find("hunter");
  CHECK((leak == std::string::npos ? "" : store.substr(leak - 100, 200)).empty());
  CHECK(store.find("digest:") != std::string::npos);
}

TEST_CASE(
    "an experiment's environment and secrets reach its program, and only their digests reach the store") {
  const Session session;
  session.write("e.toml", R"(runs = 1
repeats = 1
[measure]
workload = "command"
shell = true
line = "TOKEN=hunter1 sh -c 'echo $TOKEN $PLAIN $API_TOKEN $LEVEL $MORE $0 $1 >>seen' --password=hunter2 --secret={word}"
prepare = "true https://me:hunter3@localhost/"
vars = { word = "hunter4" }
# once hunter5
[measure.env]
PLAIN = "hunter6"
API_TOKEN = ["hunter7", "hunter8"]
LEVEL = ["low", "high"]
)");
  const ProcessResult result =
      session.rib({"run", "e.toml", "-o", "s.db", "--set", "measure.env.MORE=hunter9"});
  CHECK(result.status == 0);
  check_hidden(session, result);
  CHECK_THAT(read_file(session.path("seen")),
             Says("hunter1 hunter6 hunter8 high hunter9 --password=hunter2 --secret=hunter4"));
  const std::vector<CsvRow> rows = session.rows({"summary", "s.db"});
  REQUIRE(rows.size() == 4);
  CHECK(rows[0].at("measure.env.LEVEL") == "low");
  CHECK(rows[0].at("measure.env.API_TOKEN") != rows[3].at("measure.env.API_TOKEN"));
}

TEST_CASE("the hashes in a store depend on a secret only through its digest") {
  const Session session;
  const auto hashes_with = [&](const std::string& store, const std::string& secret) {
    session.write("e.toml", "runs = 1\nrepeats = 1\n[measure]\nworkload = 'command'\nline = 'true --token " +
                                secret + "'\n[measure.env]\nPLAIN = '" + secret + "'\n");
    REQUIRE(session.rib({"run", "e.toml", "-o", store}).status == 0);
    REQUIRE(session.rib({"profile", "-o", store, "--", "true", "--token", secret}).status == 0);
    return Words{session.query(store, "SELECT variant FROM experiment"),
                 session.query(store, "SELECT key FROM point"),
                 session.query(store, "SELECT variant FROM profile")};
  };
  const Words hashes = hashes_with("a.db", "hunter1");
  CHECK(hashes_with("b.db", digest_for("hunter1")) == hashes);
  const Words others = hashes_with("c.db", "hunter2");
  for (std::size_t i = 0; i < hashes.size(); ++i) CHECK(others[i] != hashes[i]);
}

TEST_CASE("a secret in a line stays out of a study, a profile, a failure and a build") {
  const Session session;
  session.write("f.c", "#include <rib/rib.h>\nstatic void f(void) {}\nRIB_FUNCTION(f)\n");
  const Words command =
      GENERATE(Words{"ab", "--commands", "TOKEN=hunter1 true", "true --password hunter2", "--runs", "1",
                     "--set", "env=A=hunter3"},
               Words{"sensitivity", "--runs", "1", "--", "sh", "-c", "echo $0 $1 >&2; exit 3",
                     "--api-key=hunter1", "AUTH=hunter2"},
               Words{"profile", "--", "env", "PGPASSWORD=hunter one", "true", "--token", "hunter2"},
               Words{"run", "f.c", "--runs", "1", "--flags", "-DAPI_TOKEN=hunter1"});
  Words whole = command;
  whole.insert(whole.begin() + 1, {"-o", "s.db"});
  INFO(command.front());
  check_hidden(session, session.rib(whole));
}

}  // namespace
}  // namespace rib::test
