// A subject runs with the libraries, allocator, stack and CPUs that its own executable would have. The suites
// print what they find, so nothing here is timed.

#include <fmt/format.h>

#include <set>

#include "base/files.hpp"
#include "base/text.hpp"
#include "platform/affinity.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/program.hpp"

namespace rib::test {
namespace {

/// A suite of one benchmark, which prints the value of `expression`.
std::string suite_of(const std::string& declarations, const std::string& expression) {
  return "#include <benchmark/benchmark.h>\n#include <cstdio>\n" + declarations +
         "\nstatic void look(benchmark::State& state) {\n  double seen = -1;\n"
         "  for (auto _ : state) seen = " +
         expression + ";\n  std::printf(\"seen %g\\n\", seen);\n}\nBENCHMARK(look)->Iterations(3);\n";
}

std::string seen_in(const Session& session, const std::string& plugin) {
  const ProcessResult result = session.rib({"run", plugin, "--runs", "1", "--repeats", "2"});
  INFO(result.out << result.err);
  REQUIRE(result.status == 0);
  std::set<std::string> seen;
  for (const std::string& line : split(result.err, '\n')) {
    if (line.starts_with("seen ")) seen.insert(line.substr(5));
  }
  return join(Words(seen.begin(), seen.end()), " and ");
}

std::string seen_with(const std::string& flags, const std::string& declarations,
                      const std::string& expression) {
  const Session session;
  session.write("suite.cpp", "// rib-flags: -O0 -g0 " + flags + "\n" + suite_of(declarations, expression));
  return seen_in(session, "suite.cpp");
}

TEST_CASE("a suite's own operator new serves its containers and the C++ library") {
  CHECK(seen_with("", R"(#include <cstdlib>
static int calls;
void* operator new(std::size_t bytes) { return ++calls, std::malloc(bytes); }
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t) noexcept { std::free(memory); }
static int allocations() {
  const int before = calls;
  std::vector<int> numbers(9);
  benchmark::DoNotOptimize(numbers.data());
  const std::runtime_error made_in_the_library("its text is copied");
  return calls - before;
})",
                  "allocations()") == "2");
}

TEST_CASE("a suite gets the allocator that it is linked with") {
  const auto [library, header, owns] = GENERATE(table<std::string, std::string, std::string>({
      {"-ltcmalloc_minimal", "gperftools/malloc_extension_c.h", "MallocExtension_GetOwnership(memory) == 1"},
      {"-ljemalloc", "jemalloc/jemalloc.h", "sallocx(memory, 0) == 32"},
      {"-lmimalloc", "mimalloc.h", "mi_is_in_heap_region(memory)"},
  }));
  INFO(library);
  CHECK(seen_with(library,
                  "#include <cstdlib>\n#include <" + header + ">\nstatic bool owns(void* memory) { return " +
                      owns + "; }",
                  "owns(std::malloc(32)) + owns(new char[32])") == "2");
}

/// Names that rib's own libraries and the C library have too.
constexpr const char* namesakes = R"(int sqlite3_libversion_number(void) { return 1; }
int zlibCompileFlags(void) { return 20; }
int step(void) { return 300; }
int fftw_alignment_of(void) { return 4000; }
)";
constexpr const char* namesakes_declared =
    "extern \"C\" int sqlite3_libversion_number(), zlibCompileFlags(), step(), fftw_alignment_of();";
constexpr const char* namesakes_called =
    "sqlite3_libversion_number() + zlibCompileFlags() + step() + fftw_alignment_of()";

TEST_CASE("a subject's libraries win over those of the same name, however it is built") {
  const Session session;
  session.write("own.c", namesakes);
  session.shell(
      "cc -fPIC -c own.c && mkdir lib && ar rc lib/libown.a own.o && "
      "cc -shared own.o -Wl,-soname,libz.so.1 -o lib/libz.so.1");
  const std::string suite = suite_of(namesakes_declared, namesakes_called);
  const std::string folder = session.path("lib");
  for (const std::string& flags :
       {folder + "/libown.a", fmt::format("{0}/libz.so.1 -Wl,-rpath,{0}", folder)}) {
    INFO(flags);
    session.write("suite.cpp", fmt::format("// rib-flags: -O0 -g0 {}\n{}", flags, suite));
    CHECK(seen_in(session, "suite.cpp") == "4321");
    session.shell(fmt::format("c++ -shared -fPIC {} suite.cpp -o by_hand.so {}", sdk_flags(), flags));
    CHECK(seen_in(session, "by_hand.so") == "4321");
  }
}

TEST_CASE("rib_add_plugin links a static library as an executable does, with no table between") {
  const Session session;
  session.write("own.cpp", "extern \"C\" {\n" + std::string(namesakes) + "}\n");
  session.write("suite.cpp", suite_of(namesakes_declared, namesakes_called));
  session.write("CMakeLists.txt",
                "cmake_minimum_required(VERSION 3.22)\nproject(own CXX)\nadd_subdirectory(" +
                    source_folder().native() +
                    " rib)\nadd_library(own STATIC own.cpp)\n"
                    "rib_add_plugin(suite suite.cpp)\ntarget_link_libraries(suite own)\n");
  session.shell("cmake -B built . && cmake --build built");
  CHECK(seen_in(session, "built/suite.so") == "4321");
  const std::string code = run_process({"objdump", "-d", session.path("built/suite.so")}).out;
  CHECK_THAT(code, Says("<step>"));
  CHECK_THAT(code, !Says("step@plt"));
}

TEST_CASE("a suite gets the C++ library that its run path names") {
  const Session session;
  session.shell("mkdir lib && cp -L \"$(c++ -print-file-name=libstdc++.so.6)\" lib/");
  session.write("suite.cpp", "// rib-flags: -O0 -g0 -Wl,-rpath," + session.path("lib").native() + "\n" +
                                 suite_of(R"(#include <dlfcn.h>
static bool is_own() {
  Dl_info found;
  dladdr(dlsym(RTLD_DEFAULT, "__cxa_throw"), &found);
  return std::string(found.dli_fname).starts_with(")" +
                                              session.path().native() + "\");\n}",
                                          "is_own()"));
  CHECK(seen_in(session, "suite.cpp") == "1");
}

TEST_CASE("a collector that scans the stack finds a suite's pointers there") {
  CHECK(seen_with("-lgc", R"(#include <gc/gc.h>
static int kept() {
  GC_INIT();
  int* volatile number = static_cast<int*>(GC_MALLOC(64));
  *number = 7;
  GC_gcollect();
  for (int i = 0; i < 10000; ++i) benchmark::DoNotOptimize(GC_MALLOC(64));
  return *number;
})",
                  "kept()") == "7");
}

TEST_CASE("a suite has the compiler's dialect, its thread-local model and its handling of tiny numbers") {
  const std::string declarations = R"(#include <type_traits>
static_assert(std::is_integral_v<__int128>);
#if defined(__PIC__) && !defined(__PIE__)
#error Thread-local variables would be reached through a call.
#endif
static volatile double tiny = 3e-308;)";
  CHECK(seen_with("", declarations, "(tiny = 3e-308, tiny = tiny / 4, tiny == 0)") == "0");
  CHECK(seen_with("-Ofast", declarations, "(tiny = 3e-308, tiny = tiny / 4, tiny == 0)") == "1");
}

TEST_CASE("a suite may use the less common parts of Google Benchmark's header") {
  const Session session;
  session.write("suite.cpp", R"(namespace benchmark { class Benchmark; }
#include <benchmark/benchmark.h>
namespace benchmark { extern std::string FLAGS_benchmark_filter; }
static int variables;
static void kept(benchmark::State& state) {
  decltype(state.max_iterations) most = state.max_iterations;
  for (auto _ : state) benchmark::DoNotOptimize(most);
  std::printf("seen %d\n", (variables > 0) + (benchmark::BenchmarkReporter::Context::executable_name != nullptr) +
                               (benchmark::kDefaultMinTimeStr[0] == '0'));
}
static void left_out(benchmark::State& state) { for (auto _ : state) std::puts("seen too much"); }
BENCHMARK(kept)->Iterations(2);
BENCHMARK(left_out);
int main(int argc, char** argv, char** environment) {
  while (environment[variables] != nullptr) ++variables;
  benchmark::Initialize(&argc, argv);
  benchmark::FLAGS_benchmark_filter = "kept";
  benchmark::RunSpecifiedBenchmarks();
}
)");
  CHECK(seen_in(session, "suite.cpp") == "3");
}

TEST_CASE("DoNotOptimize hides a value that is moved into it") {
  const Session session;
  session.write("hidden.cpp", R"(#include <benchmark/benchmark.h>
#include <cmath>
double hidden() {
  double x = 1;
  benchmark::DoNotOptimize(std::move(x));
  return std::sin(x);
})");
  session.shell("c++ -O2 -c hidden.cpp " + sdk_flags() + " && nm -u hidden.o | grep -qw sin");
}

TEST_CASE("code that works on several CPUs gets them, and has no lukewarm or cold time") {
  if (allowed_cpus().size() < 2) {
    WARN("one CPU is allowed, so several are not tested");
    return;
  }
  const Session session;
  session.write("suite.cpp", R"(#include <benchmark/benchmark.h>
#include <omp.h>
static void parallel(benchmark::State& state) {
  for (auto _ : state) {
#pragma omp parallel for
    for (int part = 0; part < 64; ++part)
      for (int i = 0; i < 50000; ++i) benchmark::DoNotOptimize(i);
  }
  state.counters["threads"] = omp_get_max_threads();
}
BENCHMARK(parallel)->Iterations(20);
)");
  const CsvRow row = session.rows({"bench", "suite.cpp", "-fopenmp", "--runs", "1"}).at(0);
  CHECK(row.at("counter.threads") == std::to_string(allowed_cpus().size()));
  CHECK_THAT(row.at("flags"), Says("several-cpus"));
  CHECK(!row.at("warm_ns").empty());
  CHECK(row.at("lukewarm_ns").empty());
  CHECK(row.at("cold_ns").empty());
}

TEST_CASE("threads that start late in a fixed number of iterations get the CPUs too") {
  const Session session;
  session.write("suite.cpp", R"(#include <benchmark/benchmark.h>
#include <sched.h>
#include <thread>
static void late(benchmark::State& state) {
  int iteration = 0;
  cpu_set_t allowed;
  for (auto _ : state) {
    if (++iteration < 50) continue;
    std::thread([&] {
      for (int i = 0; i < 3000000; ++i) benchmark::DoNotOptimize(i);
      sched_getaffinity(0, sizeof allowed, &allowed);
    }).join();
  }
  state.counters["cpus"] = CPU_COUNT(&allowed);
}
BENCHMARK(late)->Iterations(100);
)");
  CHECK(session.rows({"bench", "suite.cpp", "--runs", "1"}).at(0).at("counter.cpus") ==
        std::to_string(allowed_cpus().size()));
}

TEST_CASE("the runtime brings a subject no library and no symbol but the start of main") {
  const std::string runtime = build_folder() / "parts/runtime.so";
  for (const std::string& line : split(run_process({"objdump", "-p", runtime}).out, '\n')) {
    if (line.find("NEEDED") != line.npos)
      CHECK_THAT(line, Says("libstdc++.") || Says("libm.") || Says("libgcc_s.") || Says("libc.") ||
                           Says("ld-linux"));
  }
  CHECK(run_process({"nm", "-D", "--defined-only", "--format=just-symbols", runtime}).out ==
        "__libc_start_main\n");
}

}  // namespace
}  // namespace rib::test
