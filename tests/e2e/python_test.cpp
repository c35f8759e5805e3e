#include "base/files.hpp"
#include "base/text.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/program.hpp"

namespace rib::test {
namespace {

const Words once_briefly = {"--runs", "1", "--repeats", "3", "-o", "s.db"};

ProcessResult rib_briefly(const Session& session, Words command, const Words& environment = {}) {
  command.insert(command.end(), once_briefly.begin(), once_briefly.end());
  return session.rib(command, environment);
}

TEST_CASE("each bench_ function of a Python file is a workload, and an exception fails only its own row") {
  const Session session;
  session.shell(
      "mkdir 'my code' && python3 -m venv --without-pip env && echo 'N = 3' > \"$(echo "
      "env/lib/*/site-packages)/only_here.py\"");
  session.write("my code/beside.py", "def fail():\n    raise KeyError('lost')\n");
  session.write("my code/f.py",
                "\xef\xbb\xbfimport atexit, gc, beside, only_here\r\n"
                "atexit.register(lambda: open('ended', 'w').close())\r\n"
                "def bench_fine():\r\n    assert gc.isenabled() and only_here.N == 3\r\n"
                "def bench_raises():\r\n    beside.fail()\r\n"
                "async def bench_waits(): pass\r\n"
                "def helper(): pass\r\n"
                "bench_size = 3\r\n"
                "if __name__ == '__main__':\r\n    raise SystemExit(1)\r\n");
  const ProcessResult result =
      rib_briefly(session, {"run", "my code/f.py", "--format", "csv"}, {"PYTHON=env/bin/python"});
  std::map<std::string, CsvRow> rows;
  for (const CsvRow& row : parse_csv(result.out)) rows[row.at("measure.workload")] = row;
  INFO(result.err);
  REQUIRE(rows.size() == 3);
  CHECK(rows["bench_fine"].at("status") == "ok");
  CHECK(rows["bench_raises"].at("status") == "failed");
  CHECK_THAT(rows["bench_raises"].at("reason"),
             Says("KeyError: 'lost'") && Says("beside.py:2 in fail") && Says("f.py:6 in bench_raises"));
  CHECK_THAT(rows["bench_waits"].at("reason"), Says("coroutine"));
  CHECK(session.has("ended"));
  CHECK(!session.has("my code/__pycache__"));
}

TEST_CASE("a Python file imports its own module, even if the runtime uses one of that name") {
  const Session session;
  session.shell("python3 -m venv --without-pip env");  // another interpreter may import packages as it starts
  session.write("token.py", "MINE = 3\n");
  session.write("f.py", "import token\ndef bench_own():\n    assert token.MINE == 3\n");
  const ProcessResult result =
      rib_briefly(session, {"run", "f.py", "--format", "csv"}, {"PYTHON=env/bin/python"});
  INFO(result.err);
  const auto rows = parse_csv(result.out);
  REQUIRE(rows.size() == 1);
  CHECK(rows.front().at("status") == "ok");
}

TEST_CASE("a Python file that cannot be measured gets the cause") {
  const Session session;
  session.write("none.py", "def test(): pass\n");
  session.write("broken.py", "def bench_a(:\n");
  session.write("needs.py", "import absent_module\n");
  for (const auto& [file, said] :
       std::map<std::string, std::string>{{"none.py", "begins with bench_"},
                                          {"broken.py", "SyntaxError"},
                                          {"needs.py", "No module named 'absent_module'"},
                                          {"missing.py", "missing.py"}}) {
    const ProcessResult result = rib_briefly(session, {"bench", file});
    CHECK(result.status == 2);
    CHECK_THAT(result.err, Says(said));
  }
  CHECK_THAT(rib_briefly(session, {"bench", "none.py"}, {"PYTHON=no-such-python"}).err,
             Says("name one in the variable PYTHON"));
}

TEST_CASE("the gate compares a Python file's old modules with today's") {
  const Session session;
  session.write("f.py", "import work\ndef bench_sum():\n    work.add()\n");
  session.write("work.py", "def add():\n    sum(range(100))\n");
  session.shell(
      "git init -q && git add . && git -c user.name=t -c user.email=t@example.invalid commit -qm old");
  session.shell("python3 -m venv --without-pip env");  // another interpreter may import packages as it starts
  session.write("work.py", "def add():\n    sum(range(3000))\n");
  const ProcessResult result = session.rib({"ab", "--against", "HEAD", "f.py", "--unchanged", "env",
                                            "--under", "warm", "--fail-above", "100%", "-o", "s.db"},
                                           {"PYTHON=" + session.path("env/bin/python").native()});
  INFO(result.err);
  CHECK(result.status == 1);
  CHECK_THAT(result.out, Says("slower"));
}

TEST_CASE("ab --against finds the revision's modules however Python reaches the work tree") {
  const Session session;
  session.shell("git init -q && mkdir -p src/shop && /usr/bin/python3 -m venv --without-pip env");
  session.write("src/shop/__init__.py", "");
  session.write("src/shop/work.py", "def work():\n    return sum(range(10))\n");
  session.write("f.py", "def bench_late():\n    from shop import work\n    work.work()\n");
  session.write("README", "words\n");
  session.shell("git add src f.py README && git -c user.name=t -c user.email=t@example.org commit -qm f");
  const auto gate = [&](const std::string& change, const std::string& path, Words more = {}) {
    session.shell(change);
    more.insert(more.begin(), {"ab", "--against", "HEAD", "f.py", "--under", "warm", "--fail-above", "100%"});
    ProcessResult result = session.rib(more, {"PYTHON=env/bin/python", "PYTHONPATH=" + path});
    UNSCOPED_INFO(result.out << result.err);
    return result;
  };
  const std::string slow = "sed -i s/10/1000/ src/shop/work.py";
  CHECK_THAT(gate("echo more >> README", "src").out, Says("the same code") && Says("The gate passes"));
  CHECK_THAT(gate(slow, "src").out, Says("The gate fails") && !Says("did not reach"));
  const ProcessResult installed = gate("cp -r src/shop env/lib/*/site-packages", "", {"--unchanged", "env"});
  CHECK(installed.status == 2);
  CHECK_THAT(installed.err, Says("an installed copy of 'src/shop/"));
}

TEST_CASE("an edit of an imported module gives another variant") {
  const Session session;
  session.write("f.py", "import work\ndef bench_a(): pass\n");
  for (const std::string text : {"N = 1\n", "N = 1\n", "N = 2\n"}) {
    session.write("work.py", text);
    REQUIRE(rib_briefly(session, {"run", "f.py"}).status == 0);
  }
  CHECK(session.query("s.db", "SELECT count(*) FROM experiment") == "2");
}

TEST_CASE("Python functions take turns with one another and with C, where they can share a process") {
  const Session session;
  session.shell("mkdir a b && echo 'N = 1' > a/work.py && echo 'N = 2' > b/work.py");
  session.write("a/f.py", "import work\ndef bench_f(): pass\n");
  session.write("a/g.py", "import work\ndef bench_g(): pass\n");
  session.write("b/h.py", "import work\ndef bench_h(): pass\n");
  session.write("c.c", "#include <rib/rib.h>\nstatic void c(void) {}\nRIB_FUNCTION(c)\n");
  const auto pair = [&](const std::string& plugins, const std::string& victim, const std::string& neighbour) {
    session.write("e.toml", "plugin = [" + plugins + "]\n[measure]\nworkload = '" + victim +
                                "'\n[[interfere]]\nworkload = '" + neighbour + "'\n");
    return rib_briefly(session, {"run", "e.toml"});
  };
  CHECK(pair("'a/f.py', 'a/g.py'", "bench_f", "bench_g").status == 0);
  CHECK(pair("'a/f.py', 'c.c'", "bench_f", "c").status == 0);
  CHECK_THAT(pair("'a/f.py', 'c.c'", "c", "bench_f").err, Says("make it the subject"));
  CHECK_THAT(pair("'a/f.py', 'b/h.py'", "bench_f", "bench_h").err, Says("different copies of work.py"));
}

TEST_CASE("a benchmark of another framework is named, with its port") {
  const Session session;
  session.write("c.cpp",
                "#include <catch2/catch.hpp>\nTEST_CASE(\"a\") { BENCHMARK(\"b\") { return 1; }; }\n");
  session.write("n.cpp",
                "#include <nanobench.h>\nint main() { ankerl::nanobench::Bench().run(\"a\", [] {}); }\n");
  CHECK_THAT(rib_briefly(session, {"bench", "c.cpp"}).err,
             Says("written for Catch2") && Says("benchmark::State"));
  CHECK_THAT(rib_briefly(session, {"explain", "n.cpp"}).err, Says("written for nanobench"));
}

TEST_CASE("a report gives the commit and the interpreter of a Python file") {
  const Session session;
  session.write("f.py", "def bench_a(): pass\n");
  session.shell(
      "git init -q && git add f.py && git -c user.name=t -c user.email=t@example.org commit -qm f && "
      "echo >> f.py && git rev-parse --short HEAD > commit");
  const std::string commit(trim(read_file(session.path("commit"))));
  REQUIRE(rib_briefly(session, {"run", "f.py"}).status == 0);
  CHECK_THAT(session.rib({"report", "s.db", "-o", "/dev/stdout"}).out,
             Says("<li>f.py, in a tree at commit " + commit + " with uncommitted changes: Python 3."));
}

}  // namespace
}  // namespace rib::test
