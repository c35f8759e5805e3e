// Rules that hold for every command. A new command fails these tests until it has a line here.

#include <regex>

#include "base/files.hpp"
#include "base/text.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/program.hpp"

namespace rib::test {
namespace {

const std::string markup = "Fill<script>*a*";

Words briefly(Words words) {
  words.insert(words.end(), {"--runs", "1", "--repeats", "1", "-o", "new.db"});
  return words;
}

/// Each is quick, and reads `subject.c` or `old.db` if it can.
const std::map<std::string, Words> uses = {{"ab", briefly({"subject.c", "subject.c", "--under", "lukewarm"})},
                                           {"bench", briefly({"subject.c"})},
                                           {"compare", {"old.db", "old.db"}},
                                           {"doctor", {}},
                                           {"explain", briefly({"subject.c", "--after", "10us"})},
                                           {"export", {"old.db"}},
                                           {"list", {"workloads", "--plugin", "subject.c"}},
                                           {"merge", {"old.db", "-o", "new.db"}},
                                           {"model", {"old.db"}},
                                           {"plot", {"old.db"}},
                                           {"predict", briefly({"subject.c", "subject.c", "--up-to", "8K"})},
                                           {"probe", {"--budget", "1ms"}},
                                           {"profile", {"-o", "new.db", "--name", markup, "--", "true"}},
                                           {"report", {"old.db"}},
                                           {"run", briefly({"subject.c"})},
                                           {"sensitivity", briefly({"subject.c", "--up-to", "8K"})},
                                           {"solve", {"network.toml"}},
                                           {"submit", {"subject.c", "--dry-run"}},
                                           {"summary", {"old.db"}},
                                           {"watch", {markup, "-o", "new.db", "--", "true"}}};

struct Prepared : Session {
  Prepared() {
    write("subject.c", R"(#include <rib/rib.h>
static void run(void* state, rib_meter* meter) {
  rib_interfere(meter);
  rib_start(meter);
  for (volatile int i = 0; i < 1000; ++i) {}
  rib_stop(meter, 1);
}
static const rib_workload subject = {.name = ")" +
                           markup + R"(", .help = "", .run = run};
RIB_WORKLOAD(subject)
)");
    write("sweep.toml", "runs = 2\nrepeats = 2\nname = '" + markup +
                            "'\n[measure]\nworkload = 'pointer-chase'\nsize = ['4KiB', '8KiB']\n");
    write("network.toml", "customers = 2\n[[station]]\nname = '" + markup + "'\nservice = '1ms'\n");
    REQUIRE(rib({"run", "sweep.toml", "-o", "old.db"}).status == 0);
  }

  /// The first group of each match in a help text.
  [[nodiscard]] Words in_help(const Words& arguments, const std::string& pattern) const {
    const std::string help = rib(arguments).out;
    const std::regex expression(pattern);
    Words found;
    for (std::sregex_iterator match(help.begin(), help.end(), expression), end; match != end; ++match)
      found.push_back(match->str(1));
    return found;
  }
  [[nodiscard]] Words commands() const { return in_help({"--help"}, "\n  ([a-z]+)  "); }
};

Words use_of(const std::string& command, const Words& more) {
  REQUIRE(uses.contains(command));
  Words words = {command};
  for (const Words& part : {more, uses.at(command)}) words.insert(words.end(), part.begin(), part.end());
  return words;
}

TEST_CASE("no file that a command writes replaces a store or an input") {
  const Prepared session;
  session.shell("ln -s old.db link && ln subject.c hard");
  const std::string store = read_file(session.path("old.db"));
  const std::string source = read_file(session.path("subject.c"));
  std::size_t tried = 0;
  for (const std::string& command : session.commands()) {
    const Words use = use_of(command, {});
    for (const std::string& option :
         session.in_help({command, "--help"}, R"((--(?!plugin)[a-z]+)(?: \])? FILE)")) {
      Words precious = {"old.db", "link"};
      if (std::ranges::count(use, "subject.c") > 0) precious.insert(precious.end(), {"subject.c", "hard"});
      if (std::ranges::count(use, "new.db") > 0) precious.emplace_back("new.db");
      for (const std::string& file : precious) {
        CAPTURE(command, option, file);
        const ProcessResult result = session.rib(use_of(command, {option, file}));
        CHECK(result.status == 2);
        CHECK_THAT(result.err, Says("name another file"));
        ++tried;
      }
    }
  }
  CHECK(tried >= 9);

  const std::string picture(trim(session.rib({"plot", "old.db", "-o", "plots"}).out));
  std::filesystem::copy_file(session.path("old.db"), session.path(picture),
                             std::filesystem::copy_options::overwrite_existing);
  CHECK(session.rib({"plot", "old.db", "-o", "plots"}).status == 2);
  CHECK(read_file(session.path(picture)) == store);
  CHECK(read_file(session.path("old.db")) == store);
  CHECK(read_file(session.path("subject.c")) == source);
}

TEST_CASE("a name stays text in the Markdown of every command") {
  const Prepared session;
  for (const std::string& command : session.commands()) {
    const Words use = use_of(command, {"--format", "markdown"});
    if (session.in_help({command, "--help"}, "(markdown)").empty() || command == "submit" ||
        command == "probe")
      continue;
    const ProcessResult result = session.rib(use);
    CAPTURE(command, result.err);
    const std::string& answer = command == "watch" ? result.err : result.out;
    CHECK(!answer.empty());
    CHECK_THAT(answer, !Says("<script") && !Says("*a*"));
  }
}

TEST_CASE("output that cannot be written gives its true cause") {
  const Prepared session;
  for (const std::string command : {"export", "summary", "run", "list", "model"}) {
    const ProcessResult result =
        session.rib(use_of(command, {}), {}, {"sh", "-c", "exec \"$@\" >/dev/full", "sh"});
    CAPTURE(command);
    CHECK(result.status == 1);
    CHECK_THAT(result.err, Says("cannot write the output: No space left"));
  }
}

TEST_CASE("pictures, models and the report leave out RIB's own calibration unless they are asked") {
  const Prepared session;
  REQUIRE(session
              .rib({"predict", "--all", "subject.c", "--up-to", "16K", "--runs", "1", "--repeats", "1", "-o",
                    "old.db"})
              .status == 0);
  CHECK_THAT(session.rib({"plot", "old.db"}).out, !Says("sentinel") && !Says("yardstick"));
  CHECK_THAT(session.rib({"model", "old.db"}).out, Says("pointer-chase") && !Says("sentinel"));
  CHECK_THAT(session.rib({"model", "old.db", "--calibration"}).out, Says("sentinel"));
  CHECK_THAT(session.rib({"report", "old.db", "-o", "/dev/stdout"}).out,
             Says("pointer-chase") && !Says("The sentinel"));
  CHECK_THAT(session.rib({"report", "old.db", "-o", "/dev/stdout", "--calibration"}).out,
             Says("The sentinel"));
}

}  // namespace
}  // namespace rib::test
