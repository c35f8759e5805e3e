// Two builds are never taken for one, and an unchanged source is not compiled again.

#include <set>

#include "base/files.hpp"
#include "base/text.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/program.hpp"

namespace rib::test {
namespace {

/// A C workload that reports `expression` as its figure `seen`.
std::string workload_of(const std::string& declarations, const std::string& expression,
                        const std::string& name = "look") {
  return declarations + R"(
#include <rib/rib.h>
static void run(void* state, rib_meter* meter) {
  rib_interfere(meter);
  rib_start(meter);
  rib_stop(meter, 1);
  rib_report(meter, "seen", )" +
         expression + R"();
}
static const char* const figures[] = {"seen", NULL};
static const rib_workload look = {.name = ")" +
         name + R"(", .help = "", .run = run, .figures = figures};
RIB_WORKLOAD(look)
)";
}

CsvRow row_of(const Session& session, const std::string& subject, const Words& environment = {}) {
  return session.rows({"run", subject, "--runs", "1", "--repeats", "2", "-o", "s.db"}, environment).back();
}

TEST_CASE("a source is compiled again after any change to what it is built from, and only then") {
  const Session session;
  session.write("cc", "#!/bin/sh\ncase \" $* \" in *\" -E \"*) ;; *\" -c \"*) echo >>" +
                          session.path("compiled").native() + ";; esac\nexec cc \"$@\"\n");
  session.write("second/value.h", "#define VALUE 1\n");
  session.write("part.c", "int part(void) { return 0; }\n");
  session.shell("chmod +x cc && mkdir first && cc -c part.c && ar rc libpart.a part.o");
  session.write("look.c",
                workload_of("// rib-flags: -I@DIR@/first -I@DIR@/second @DIR@/libpart.a\n#include <value.h>\n"
                            "#ifndef EXTRA\n#define EXTRA 0\n#endif\nint part(void);",
                            "VALUE + EXTRA + part()"));
  std::set<std::string> variants;
  const auto seen = [&](const std::string& flags = "") {
    const CsvRow row = row_of(session, "look.c", {"CC=" + session.path("cc").native(), "CFLAGS=" + flags});
    variants.insert(row.at("variant"));
    return row.at("seen");
  };
  CHECK(seen() == "1");
  const std::string once = read_file(session.path("compiled"));
  CHECK(seen() == "1");
  CHECK(read_file(session.path("compiled")) == once);
  CHECK(variants.size() == 1);

  session.shell(
      "cp -p second/value.h was && echo '#define VALUE 2' >second/value.h && touch -r was second/*");
  CHECK(seen() == "2");
  session.write("first/value.h", "#define VALUE 3\n");  // no file that was read has changed
  CHECK(seen() == "3");
  CHECK(seen("-DEXTRA=10") == "13");
  session.shell("sed -i s/0/100/ part.c && cc -c part.c && ar rc libpart.a part.o");
  CHECK(seen() == "103");
  CHECK(variants.size() == 5);
}

TEST_CASE("a rebuilt shared library gives a new variant, whether it is linked or opened later") {
  const Session session;
  const std::string library = session.path("libpart.so");
  const bool is_linked = GENERATE(true, false);
  session.write("look.c",
                is_linked ? workload_of("// rib-flags: " + library + "\nint part(void);", "part()")
                          : workload_of("#include <dlfcn.h>", "((int (*)(void))dlsym(dlopen(\"" + library +
                                                                  "\", RTLD_NOW), \"part\"))()"));
  for (const std::string value : {"1", "2", "3"}) {
    session.shell("echo 'int part(void) { return " + value + "; }' | cc -shared -x c - -o libpart.so");
    const Words fresh_cache = {"XDG_CACHE_HOME=" + session.path("fresh").native()};
    CHECK(row_of(session, "look.c", value == "3" ? fresh_cache : Words()).at("seen") == value);
  }
  CHECK(session.rows({"summary", "s.db"}).size() == 3);
}

TEST_CASE("each build remembers for itself") {
  const Session session;
  const auto remembered = [&](const std::string& file, const std::string& plan) {
    session.write(file, R"(// rib-flags: -O0 -g0
#include <rib/workload.hpp>
struct Planner : rib::Workload {
  explicit Planner(const rib::Setup& setup) {
    if (!setup.recall("plan")) setup.remember("plan", ")" +
                            plan + R"(");
    setup.warn("plan-" + setup.recall("plan").value_or("none"));
  }
  void run(rib::Meter& meter) override { meter.interfere(), meter.start(), meter.stop(); }
};
RIB_REGISTER(Planner, "planner", "");
)");
    return row_of(session, file).at("flags");
  };
  CHECK_THAT(remembered("a.cpp", "one"), Says("plan-one"));
  CHECK_THAT(remembered("b.cpp", "two"), Says("plan-two"));
  CHECK_THAT(remembered("a.cpp", "edited"), Says("plan-edited"));
}

TEST_CASE("the portraits of a workload before and after an edit are never mixed") {
  const Session session;
  for (const std::string value : {"1", "2"}) {
    session.write("look.c", workload_of("", value));
    REQUIRE(session
                .rib({"predict", "--all", "look.c", "-o", "s.db", "--up-to", "8K", "--runs", "1", "--repeats",
                      "1"})
                .status == 0);
  }
  CHECK(session.rows({"predict", "--from", "s.db"}).size() == 4);
}

TEST_CASE("two plug-ins that need different allocators do not share a process") {
  const Session session;
  session.write("plain.c", workload_of("", "1", "plain"));
  session.write("other.c", workload_of("", "2", "other"));
  session.write("own.c", workload_of("// rib-flags: -ljemalloc\n#include <jemalloc/jemalloc.h>",
                                     "nallocx(1, 0)", "own"));
  const auto run_with = [&](const std::string& guest) {
    session.write("e.toml", "plugin = ['plain.c', '" + guest + ".c']\nruns = 1\nrepeats = 2\n" +
                                "[measure]\nworkload = 'plain'\n[[interfere]]\nworkload = '" + guest + "'\n");
    return session.rib({"run", "e.toml"});
  };
  CHECK(run_with("other").status == 0);
  const ProcessResult refused = run_with("own");
  CHECK(refused.status != 0);
  CHECK_THAT(refused.out + refused.err, Says("jemalloc"));
}

}  // namespace
}  // namespace rib::test
