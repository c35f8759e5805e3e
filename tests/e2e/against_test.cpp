// In every project here, the code has become 16 times as slow since the last commit. Where the
// placements do not matter, -flto saves building them.

#include <fmt/format.h>

#include "base/text.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/program.hpp"

namespace rib::test {
namespace {

/// It sleeps, so that measuring it takes next to no CPU time.
constexpr std::string_view sleeping_library = R"(#include <unistd.h>
#include <pace.h>
void work(void) { usleep(PACE * 1000); }
)";

constexpr std::string_view calling_benchmark = R"(#include <rib/rib.h>
void work(void);
static void call(void) {
  for (int i = 0; i < 1; ++i) work();
}
RIB_FUNCTION(call)
)";

/// Shell functions. Each that builds takes the folder for its product.
constexpr std::string_view project_tools = R"(
object() { mkdir -p "$1" && cc -fPIC -Iinclude -c src/work.c -o "$1/work.o"; }
archive() { object "$1" && ar rcs "$1/libwork.a" "$1/work.o"; }
shared() { object "$1" && cc -shared "$1/work.o" -o "$1/libwork.so"; }
plugin() { mkdir -p build && cc -shared -fPIC -I"$SDK" bench.c "$@" -o build/bench.so; }
commit() { git add -A && git commit -qm "$1"; }
slow() { echo '#define PACE 16' > include/pace.h; }
)";

/// A repository in the folder `repo`. $TOP is the folder around it.
class Project {
 public:
  /// `before` is a shell's line that runs before the first commit.
  explicit Project(const std::string& before = "") {
    session_.write("tools.sh", project_tools);
    session_.write("gitconfig",
                   "[user]\nname = Test\nemail = test@example.org\n[protocol \"file\"]\nallow = always\n"
                   "[uploadpack]\nallowFilter = true\nallowAnySHA1InWant = true\n");
    session_.write("repo/.gitignore", "/build\n");
    session_.write("repo/include/pace.h", "#define PACE 1\n");
    session_.write("repo/src/work.c", sleeping_library);
    session_.write("repo/bench.c", calling_benchmark);
    std::ignore = shell("git init -q\n" + before + "\ncommit First");
  }

  [[nodiscard]] std::string shell(const std::string& line) const {
    Words command = environment();
    command.insert(command.begin(), "env");
    command.insert(command.end(), {"sh", "-ec", ". $TOP/tools.sh\n" + line});
    const ProcessResult result = run_process(command, {}, session_.path("repo"));
    INFO(line << ": " << result.err);
    REQUIRE(result.status == 0);
    return std::string(trim(result.out));
  }

  /// A shell reads `arguments`, after it has run `first` in the repository.
  [[nodiscard]] ProcessResult gate(const std::string& first, const std::string& arguments) const {
    const bool is_program = arguments.find("--commands") != std::string::npos;
    const std::string script = fmt::format(
        "cd repo; . $TOP/tools.sh\n{}\n"
        "b() {{ echo \". $TOP/tools.sh; $1\"; }}\n"
        "exec \"$0\" ab --fail-above 100% -o $TOP/rib.db {} {} {} {}",
        first, is_program ? "" : "--under warm --repeats 2",
        arguments.find("--against") == std::string::npos ? "--against HEAD" : "",
        arguments.find("--format") == std::string::npos ? "--format csv" : "", arguments);
    return session_.rib({}, environment(), {"sh", "-ec", script});
  }

 private:
  [[nodiscard]] Words environment() const {
    return {"TOP=" + session_.path().native(), "SDK=" + (source_folder() / "framework/sdk").native(),
            "GIT_CONFIG_GLOBAL=" + session_.path("gitconfig").native(), "GIT_CONFIG_NOSYSTEM=1"};
  }

  Session session_;
};

void check_loss(const ProcessResult& result) {
  INFO(result.out << result.err);
  REQUIRE(result.status == 1);
  const CsvRow row = parse_csv(result.out).at(0);
  REQUIRE(row.at("status") + " " + row.at("verdict") == "ok slower");
  // On a busy machine, waking up adds to both times.
  CHECK(std::stod(row.at("ratio")) == Approx(12).margin(8));
}

void check_refusal(const ProcessResult& result, const std::string& culprit) {
  INFO(result.out << result.err);
  CHECK(result.status == 2);
  CHECK(result.out.empty());
  for (const std::string& word : Words{culprit, "--build"}) CHECK_THAT(result.err, Says(word));
}

struct Way {
  std::string first;
  std::string arguments;
  std::string culprit = {};  ///< that the refusal names; empty if the true ratio can be had
  std::string before = {};
};

void check_ways(const std::vector<Way>& ways) {
  for (const Way& way : ways) {
    DYNAMIC_SECTION(way.first << "; " << way.arguments) {
      const ProcessResult result = Project(way.before).gate("slow; " + way.first, way.arguments);
      way.culprit.empty() ? check_loss(result) : check_refusal(result, way.culprit);
    }
  }
}

TEST_CASE("ab --against refuses a library that was built from today's code") {
  check_ways({
      {"archive build", "bench.c --flags '-Lbuild -lwork'", "'build/libwork.a'"},
      {"archive build", "bench.c --flags $PWD/build/libwork.a", "'build/libwork.a'"},
      {"archive build", "bench.c --flags -Wl,--whole-archive,build/libwork.a,--no-whole-archive",
       "libwork.a"},
      {"object build", "bench.c --flags build/work.o", "'build/work.o'"},
      {"object build; ar rcsT build/libwork.a build/work.o", "bench.c --flags build/libwork.a", "libwork.a"},
      {"archive build; echo -Lbuild -lwork > build/flags.rsp", "bench.c --flags @build/flags.rsp",
       "libwork.a"},
      {"archive build; export LIBRARY_PATH=$PWD/build", "bench.c --flags -lwork", "libwork.a"},
      {"archive $TOP/lib", "bench.c --flags \"-L$TOP/lib -lwork\"", "lib/libwork.a"},
      {"shared build", "bench.c --flags \"-Lbuild -lwork -Wl,-rpath,$PWD/build\"", "libwork.so"},
      {"shared $TOP/lib; export LIBRARY_PATH=$TOP/lib LD_LIBRARY_PATH=$TOP/lib", "bench.c --flags -lwork",
       "libwork.so"},
      {"cp -r include $TOP", "bench.c --flags \"-I$TOP/include src/work.c\"", "pace.h"},
      {"mkdir build; cc -fPIC -Iinclude -S src/work.c -o build/work.s", "bench.c --flags build/work.s",
       "work.s"},
      {"git mv src/work.c src/job.c", "bench.c --flags '-Iinclude src/job.c'", "'src/job.c'"},
      {"plugin -Iinclude src/work.c", "build/bench.so", "build/bench.so"},
      {"true", "bench.c --flags '-Llib -lwork'", "'lib/libwork.a'", "archive lib"},
      {"archive build", "bench.c --flags '-Llib -lwork'", "'build/libwork.a'", "ln -s $PWD/build lib"},
  });
}

TEST_CASE("ab --against refuses a build line that gives the old side today's code") {
  const std::string loading = R"(cat > bench.c <<END
#include <dlfcn.h>
#include <rib/rib.h>
static void call(void) {
  static void (*work)(void);
  if (!work) work = dlsym(dlopen("build/libwork.so", RTLD_NOW), "work");
  work();
}
RIB_FUNCTION(call)
END)";
  check_ways({
      {"archive build", "bench.c --flags '-Lbuild -lwork' --build true", "libwork.a"},
      {"true", "bench.c --flags '-Lbuild -lwork' --build \"$(b \"cd $PWD; archive build\")\"", "pace.h"},
      {"archive build", "bench.c --flags '-Lbuild -lwork' --build \"cp -rn $PWD/build . || true\"",
       "libwork.a"},
      {"true", "bench.c --flags \"-L$TOP/lib -lwork\" --build \"$(b 'archive $TOP/lib')\"", "libwork.a"},
      {"true", "build/bench.so --build \"$(b \"plugin -I$PWD/include src/work.c\")\"", "'include/pace.h'"},
      {"export CPATH=$PWD/include", "build/bench.so --build \"$(b 'plugin src/work.c')\"",
       "'include/pace.h'"},
      {"archive $TOP/lib; export LIBRARY_PATH=$TOP/lib", "build/bench.so --build \"$(b 'plugin -lwork')\"",
       "libwork.a"},
      {"export LD_LIBRARY_PATH=$PWD/build",
       "build/bench.so --build \"$(b 'shared build; plugin -Lbuild -lwork')\"", "libwork.so"},
      {"true", "build/bench.so --build \"$(b 'plugin lib/work.o')\"", "'lib/work.o'", "object lib"},
      {"true", "bench.c --build \"$(b 'shared build')\"", "libwork.so", loading},
  });
}

/// A shell's line after which `work` first reads its pace from the stream that `opening` gives.
std::string reading_pace(const std::string& opening) {
  return R"(echo 1 > pace; echo 'echo 1' > pace.sh; echo Words > README; cat > src/work.c <<END
#include <stdio.h>
#include <unistd.h>
void work(void) {
  static int pace;
  FILE* from = pace ? NULL : )" +
         opening + R"(;
  if (!pace && (!from || fscanf(from, "%d", &pace) != 1)) pace = 1;
  usleep(pace * 1000);
}
END)";
}

TEST_CASE("ab --against refuses runs that read a changed data file or start a changed helper") {
  const std::string arguments = "bench.c --flags '-flto src/work.c'";
  const std::string opens = reading_pace(R"(fopen("pace", "r"))");
  const std::string opens_built = reading_pace(R"(fopen("build/pace", "r"))");
  check_ways({
      {"echo 16 > pace", arguments, "today's 'pace'", opens},
      {"echo 16 > pace; sed -i s/1000/1001/ src/work.c", arguments + " --runs 2", "today's 'pace'", opens},
      {"echo 16 > pace", arguments, "today's 'pace'", reading_pace(R"(fopen("pace", "r+"))")},
      {"echo 16 > pace; git add pace", arguments, "today's 'pace'", opens + "\nrm pace"},
      {"echo 'echo 16' > pace.sh", arguments, "today's 'pace.sh'",
       reading_pace(R"(popen("sh pace.sh", "r"))")},
      {"echo 16 > pace", arguments + " --build 'mkdir -p build; cp pace build'", "today's 'build/pace'",
       opens_built},
  });
}

TEST_CASE("ab --against passes the same code if it reads no file that has changed") {
  const auto [first, more] = GENERATE(table<std::string, std::string>({
      {"echo More >> README; echo '// A comment' >> src/work.c", ""},
      {"git rm -q README", ""},
      {"git rm -q --cached pace; git commit -qm Untracked; echo 16 > pace; echo More >> README", ""},
      {"echo 16 > pace; echo More >> README", " --unchanged pace"},
  }));
  const ProcessResult result = Project(reading_pace(R"(fopen("pace", "r"))"))
                                   .gate(first, "bench.c --flags src/work.c --format markdown" + more);
  INFO(result.out << result.err);
  CHECK(result.status == 0);
  CHECK_THAT(result.out, Says("are the same code"));
}

TEST_CASE("ab --against lets each side read a data file of its own tree") {
  check_ways({{"echo 16 > pace", "build/bench.so --build \"$(b 'plugin $PWD/src/work.c')\"", "",
               reading_pace(R"(fopen(__FILE__ ".pace", "r"))") + "\nln -s ../pace src/work.c.pace"}});
}

TEST_CASE("ab --against gives the true ratio of sources that the flags name") {
  check_ways({
      {"export CPATH=$PWD/include", "bench.c --flags '-flto src/work.c'"},
      {"git mv src/work.c src/job.c; echo -flto -Iinclude src/job.c > flags.rsp",
       "bench.c --flags @flags.rsp", "", "echo -flto -Iinclude src/work.c > flags.rsp"},
      {"git mv src/work.c src/job.c; sed -i s/work.c/job.c/ bench.c", "bench.c", "",
       "echo '// rib-flags: -flto -Iinclude src/work.c' >> bench.c"},
  });
}

TEST_CASE("ab --against gives the true ratio of what a build line makes") {
  check_ways({
      {"true",
       "bench.c --flags -Wl,--whole-archive,build/libwork.a,--no-whole-archive --build \"$(b 'archive "
       "build')\""},
      {"true", "bench.c --flags \"-Lbuild -lwork -Wl,-rpath,$PWD/build\" --build \"$(b 'shared build')\""},
      {"export LIBRARY_PATH=$PWD/build LD_LIBRARY_PATH=$PWD/build",
       "bench.c --flags '-flto -lwork' --build \"$(b 'shared build')\""},
      {"true", "build/bench.so:call --build \"$(b 'archive build; plugin -Lbuild -lwork')\""},
  });
}

TEST_CASE("ab --against runs a program's line in each tree") {
  const std::string program =
      "echo 'void work(void); int main(void) { for (int i = 0; i < 5; ++i) work(); }' > main.c";
  const std::string make = "mkdir -p build; cc -Iinclude main.c src/work.c -o build/main";
  check_ways({
      {"true", "--commands build/main --whole-runs --build '" + make + "'", "", program},
      {make, "--commands build/main", "no code of HEAD", program},
      {"true", "--commands $PWD/build/main --build '" + make + "'", "'build/main'", program},
      {make + "; PATH=$PWD/build:$PATH", "--commands main", "'build/main'", program},
      {"true", "--commands --shell \"LIBS=$PWD/src sh run.sh\"", "LIBS=", "echo true > run.sh"},
      {"export PYTHONPATH=$PWD/src", "--commands 'sh run.sh'", "PYTHONPATH", "echo true > run.sh"},
  });
}

TEST_CASE("ab --against builds a new or changed benchmark file against the old code") {
  const Project project;
  const std::string flags = " --flags '-flto -Iinclude src/work.c'";
  SECTION("a new file") {
    const ProcessResult result = project.gate("slow; cp bench.c new.c", "new.c" + flags);
    check_loss(result);
    CHECK_THAT(parse_csv(result.out).at(0).at("limits"), Says("today's new.c"));
  }
  SECTION("a loss in a file that was renamed") {
    check_loss(project.gate("mv bench.c new.c; sed -i 's/i < 1/i < 16/' new.c", "new.c" + flags));
  }
  SECTION("a lighter benchmark does not hide a loss in the code") {
    const ProcessResult result =
        project.gate("sed -i 's/i < 1/i < 16/' bench.c; commit Heavy; slow; sed -i 's/i < 16/i < 1/' bench.c",
                     "bench.c" + flags);
    INFO(result.out << result.err);
    CHECK(result.status == 1);
    const std::vector<CsvRow> rows = parse_csv(result.out);
    CHECK(rows.at(0).at("reference_file") + " " + rows.at(0).at("gate") == "old passed");
    CHECK(rows.at(1).at("reference_file") + " " + rows.at(1).at("gate") == "today's failed");
  }
  SECTION("a changed file that needs no other") {
    const ProcessResult result = project.gate(
        "(echo '#include <rib/rib.h>'; echo 'static void f(void) {} RIB_FUNCTION(f)') > own.c; commit Own; "
        "echo >> own.c",
        "own.c");
    CHECK_THAT(result.out + result.err, Says("the same code") && !Says("does not build"));
  }
  SECTION("a new file that uses no old code") {
    check_refusal(
        project.gate("(echo '#include <rib/rib.h>'; echo 'static void f(void) {} RIB_FUNCTION(f)') > new.c",
                     "new.c"),
        "no code of HEAD");
  }
}

TEST_CASE("ab --against names both commits and what was vouched for, in every format") {
  const Project project;
  const std::string old = project.shell("git rev-parse --short HEAD");
  const std::string head = project.shell("archive build; slow; commit Second; git rev-parse --short HEAD");
  const std::string arguments =
      "--against HEAD^ bench.c --flags '-Lbuild -lwork' --unchanged build/libwork.a";
  const std::string commits = fmt::format("commit {} (HEAD^), and the new side is {} (HEAD)", old, head);
  for (const std::string format : {"table", "markdown", "csv", "json"}) {
    const ProcessResult result = project.gate("true", fmt::format("{} --format {}", arguments, format));
    INFO(result.err);
    CHECK(result.status == 0);
    CHECK_THAT(replace_all(result.out, "\\", ""),
               Says(commits + ".") && Says("build/libwork.a is not measured"));
  }
  CHECK_THAT(project.gate("echo >> src/work.c", arguments).out,
             Says(commits + " with uncommitted changes") && Says("src/work.c did not reach"));
}

TEST_CASE("ab --against fetches a submodule's old commit into a shallow clone") {
  const Project project(
      "git init -q $TOP/sub; mv include/pace.h $TOP/sub; rmdir include; (cd $TOP/sub; commit First)\n"
      "git submodule -q add file://$TOP/sub include");
  std::ignore = project.shell(
      "(cd $TOP/sub; echo '#define PACE 16' > pace.h; commit Second); git -C include pull -q; commit Second\n"
      "git clone -q --depth=2 --recurse-submodules --shallow-submodules file://$PWD $TOP/clone");
  const std::string arguments =
      "--against HEAD^ build/bench.so --build \"$(b 'plugin -Iinclude src/work.c')\"";
  const ProcessResult offline = project.gate("mv $TOP/sub $TOP/away; cd ../clone", arguments);
  CHECK(offline.status == 2);
  CHECK_THAT(offline.err, Says("include fetch origin "));
  check_loss(project.gate("mv $TOP/away $TOP/sub; cd ../clone", arguments));
}

TEST_CASE("ab --against fetches only a sparse clone's own files, and those at once") {
  const Project project("mkdir other; echo old > other/data");
  const std::string unrelated = project.shell("git rev-parse HEAD:other/data");
  std::ignore = project.shell(
      "slow; echo >> src/work.c; echo new > other/data; commit Second\n"
      "git clone -q --sparse --filter=blob:none file://$PWD $TOP/clone; git -C $TOP/clone sparse-checkout "
      "set src include");
  const std::string packs = "ls $TOP/clone/.git/objects/pack/*.pack | wc -l";
  const int before = std::stoi(project.shell(packs));
  check_loss(project.gate("cd ../clone",
                          "--against HEAD^ build/bench.so --build \"$(b 'plugin -Iinclude src/work.c')\""));
  CHECK(std::stoi(project.shell(packs)) == before + 1);
  CHECK_THAT(project.shell("git -C $TOP/clone rev-list --objects --missing=print HEAD"),
             Says("?" + unrelated));
  CHECK(project.shell("git -C $TOP/clone status --porcelain").empty());
}

TEST_CASE("ab --against downloads only the LFS files that the old side reads") {
  const Project project("git lfs install --skip-repo; git lfs track pace.h data; echo old > data");
  const std::string unrelated = project.shell("sha256sum data | cut -c -64");
  std::ignore = project.shell("slow; echo new > data; commit Second; git clone -q file://$PWD $TOP/clone");
  const std::string arguments =
      "--against HEAD^ build/bench.so --build \"$(b 'plugin -Iinclude src/work.c')\"";
  const ProcessResult offline = project.gate("mv .git/lfs $TOP/away; cd ../clone", arguments);
  CHECK(offline.status == 2);
  CHECK_THAT(offline.err, Says("lfs fetch origin ") && Says("include/pace.h"));
  check_loss(project.gate("rm -rf .git/lfs; mv $TOP/away .git/lfs; cd ../clone", arguments));
  CHECK_THAT(project.shell("find $TOP/clone/.git/lfs/objects"), !Says(unrelated));
}

}  // namespace
}  // namespace rib::test
