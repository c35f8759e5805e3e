#pragma once

// A suite as a program: its list of benchmarks, and the calls that its `main` makes.

#include <cstdio>
#include <cstdlib>
#include <map>
#include <memory>
#include <rib/google/family.hpp>
#include <rib/google/reporters.hpp>
#include <string>
#include <vector>

namespace benchmark {

// Suites declare the library's variable themselves, in order to set it. Compilers know inline variables
// before C++17 too.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wpragmas"
#pragma GCC diagnostic ignored "-Wc++17-extensions"
__attribute__((visibility("hidden"))) inline std::string FLAGS_benchmark_filter;
#pragma GCC diagnostic pop

namespace internal {

struct Program {
  std::vector<std::unique_ptr<Benchmark>> families;
  std::map<std::string, std::string> context;
  Length length;
  TimeUnit unit = kNanosecond;
  ::rib::suite::Suite suite = {};
};

/// Hidden, so that each plug-in has its own. Never destroyed, since a fixture may use objects that are gone
/// by then.
__attribute__((visibility("hidden"))) inline Program& program() {
  static auto* const one = new Program();
  return *one;
}

/// RIB tells by this symbol which of several sources register benchmarks.
extern "C" __attribute__((visibility("hidden"), noinline)) inline ::benchmark::Benchmark* rib_suite_add(
    Benchmark* family) {
  program().families.emplace_back(family);
  return static_cast<::benchmark::Benchmark*>(family);
}

inline ::benchmark::Benchmark* RegisterBenchmarkInternal(Benchmark* family) { return rib_suite_add(family); }
inline ::benchmark::Benchmark* RegisterBenchmarkInternal(std::unique_ptr<Benchmark> family) {
  return rib_suite_add(family.release());
}
template <class T, class... Arguments>
std::unique_ptr<T> make_unique(Arguments&&... arguments) {
  return std::unique_ptr<T>(new T(std::forward<Arguments>(arguments)...));
}
inline int InitializeStreams() { return 0; }
inline std::map<std::string, std::string>*& GetGlobalContext() {
  static std::map<std::string, std::string>* context = &program().context;
  return context;
}

}  // namespace internal

inline Benchmark* RegisterBenchmark(const std::string& name, internal::Function* function) {
  return internal::rib_suite_add(new internal::FunctionBenchmark(name, function));
}
template <class Callable>
Benchmark* RegisterBenchmark(const std::string& name, Callable&& callable) {
  using Family = internal::LambdaBenchmark<typename std::decay<Callable>::type>;
  return internal::rib_suite_add(new Family(name, std::forward<Callable>(callable)));
}
/// The arguments are copied.
template <class Callable, class... Arguments>
Benchmark* RegisterBenchmark(const std::string& name, Callable&& callable, Arguments&&... arguments) {
  return ::benchmark::RegisterBenchmark(name, [=](State& state) { callable(state, arguments...); });
}
inline void ClearRegisteredBenchmarks() { internal::program().families.clear(); }

inline TimeUnit GetDefaultTimeUnit() { return internal::program().unit; }
inline void SetDefaultTimeUnit(TimeUnit unit) { internal::program().unit = unit; }
inline std::string GetBenchmarkFilter() { return FLAGS_benchmark_filter; }
inline void SetBenchmarkFilter(std::string filter) { FLAGS_benchmark_filter = std::move(filter); }
inline void AddCustomContext(const std::string& key, const std::string& value) {
  internal::program().context.emplace(key, value);
}
inline std::int32_t GetBenchmarkVerbosity() { return 0; }
inline std::string GetBenchmarkVersion() { return "rib"; }
inline void PrintDefaultHelp() { std::puts("RIB runs this suite; see rib bench --help."); }
inline void MaybeReenterWithoutASLR(int /*argc*/, char** /*argv*/) {}
inline void Shutdown() {}

/// Takes the library's options out of the arguments. Only the filter and the times have an effect.
inline void Initialize(int* argc, char** argv, void (* /*print_help*/)() = PrintDefaultHelp) {
  if (argc == nullptr || *argc < 1) return;
  BenchmarkReporter::Context::executable_name = argv[0];
  internal::Length& length = internal::program().length;
  int kept = 1;
  for (int i = 1; i < *argc; ++i) {
    const std::string word = argv[i];
    const std::string option = word.substr(0, word.find('='));
    const std::string value = word.substr(word.find('=') + 1);
    const double number = std::strtod(value.c_str(), nullptr);
    if (option == "--benchmark_filter") SetBenchmarkFilter(value);
    if (option == "--benchmark_repetitions" && number >= 1) length.repetitions = static_cast<int>(number);
    if (option == "--benchmark_min_warmup_time") length.warm_up_seconds = number;
    if (option == "--benchmark_min_time" && number > 0 && value.back() == 'x')
      length.iterations = IterationCount(number);
    if (option == "--benchmark_min_time" && number > 0 && value.back() != 'x') length.least_seconds = number;
    if (word.rfind("--benchmark_", 0) != 0 && word.rfind("--v=", 0) != 0) argv[kept++] = argv[i];
  }
  *argc = kept;
}

inline bool ReportUnrecognizedArguments(int argc, char** argv) {
  for (int i = 1; i < argc; ++i) std::fprintf(stderr, "The suite does not know the argument '%s'\n", argv[i]);
  return argc > 1;
}

/// RIB measures while `main` waits here, so its local variables stay alive. Returns the number of benchmarks.
inline std::size_t RunSpecifiedBenchmarks(BenchmarkReporter* display, BenchmarkReporter* file,
                                          const std::string& filter) {
  const ::rib::suite::Suite& suite = internal::program().suite;
  if (suite.reached_run == nullptr) {
    std::fputs("This suite was built for RIB. Run it with rib bench.\n", stderr);
    std::exit(2);
  }
  return suite.reached_run(suite.host, filter.c_str(), display != nullptr || file != nullptr);
}
inline std::size_t RunSpecifiedBenchmarks(BenchmarkReporter* display, const std::string& filter) {
  return RunSpecifiedBenchmarks(display, nullptr, filter);
}
inline std::size_t RunSpecifiedBenchmarks(BenchmarkReporter* display = nullptr,
                                          BenchmarkReporter* file = nullptr) {
  return RunSpecifiedBenchmarks(display, file, GetBenchmarkFilter());
}
inline std::size_t RunSpecifiedBenchmarks(const std::string& filter) {
  return RunSpecifiedBenchmarks(nullptr, nullptr, filter);
}

}  // namespace benchmark

// A plug-in need not have a `main`, and one that it has is usually hidden, so RIB cannot look it up.
extern "C" {
static int rib_suite_main(int, char**, char**) __attribute__((weakref("main")));
extern char rib_main_is_spare __attribute__((weak, visibility("hidden")));
}

/// What RIB looks up in a plug-in.
extern "C" __attribute__((visibility("default"), used)) inline ::rib::suite::Suite* rib_suite() {
  using ::benchmark::internal::program;
  ::rib::suite::Suite& suite = program().suite;
  suite.revision = ::rib::detail::sdk_revision;
  suite.main = &rib_main_is_spare == nullptr ? rib_suite_main : nullptr;
  suite.usual_main = [](int argc, char** argv, char** /*environment*/) {
    ::benchmark::Initialize(&argc, argv);
    ::benchmark::RunSpecifiedBenchmarks();
    return 0;
  };
  suite.list = [](void* visitor, void (*visit)(void*, const ::rib::suite::Case*)) {
    std::int64_t index = 0;
    for (const auto& family : program().families) family->rib_list(index++, program().length, visitor, visit);
  };
  suite.list_context = [](void* visitor, void (*visit)(void*, const char*, const char*)) {
    for (const auto& entry : program().context) visit(visitor, entry.first.c_str(), entry.second.c_str());
  };
  suite.run = [](std::int64_t family_index, std::int64_t index_in_family, ::rib::suite::Loop* loop) {
    program().families[std::size_t(family_index)]->rib_run(std::size_t(index_in_family), loop);
  };
  return &suite;
}
