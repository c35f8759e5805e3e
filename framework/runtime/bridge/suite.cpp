#include "runtime/bridge/suite.hpp"

#include <dlfcn.h>
#include <fmt/format.h>
#include <unistd.h>

#include <cfenv>
#include <cstdlib>

#include "base/errors.hpp"
#include "base/process.hpp"
#include "base/text.hpp"
#include "runtime/bridge/benchmark_run.hpp"
#include "runtime/bridge/fibre.hpp"
#include "runtime/bridge/loading.hpp"
#include "runtime/bridge/name_filter.hpp"

namespace rib::bridge {
namespace {

struct Listed {
  std::string name;
  std::string family;
  suite::Case plain;  ///< without its text
};

std::vector<Listed> cases_of(const suite::Suite& suite, const std::string& filter) {
  std::vector<Listed> cases;
  suite.list(&cases, [](void* all, const suite::Case* one) {
    static_cast<std::vector<Listed>*>(all)->push_back({one->name, one->family, *one});
  });
  const NameFilter passes = parse_filter(filter);
  std::erase_if(cases,
                [&](const Listed& one) { return one.name.starts_with("DISABLED_") || !passes(one.name); });
  return cases;
}

std::map<std::string, std::string> context_of(const suite::Suite& suite) {
  std::map<std::string, std::string> context;
  suite.list_context(&context, [](void* all, const char* key, const char* value) {
    static_cast<decltype(context)*>(all)->emplace(key, value);
  });
  return context;
}

/// The weak reference may have found the `main` of another object, such as the library's own.
bool has_own_main(const suite::Suite& suite) {
  Dl_info of_main{};
  Dl_info of_suite{};
  return suite.main != nullptr && dladdr(reinterpret_cast<void*>(suite.main), &of_main) != 0 &&
         dladdr(reinterpret_cast<void*>(suite.list), &of_suite) != 0 &&
         of_main.dli_fbase == of_suite.dli_fbase;
}

/// A suite's `main`, which waits in its first call of `RunSpecifiedBenchmarks`.
class WaitingMain {
 public:
  WaitingMain(suite::Suite& suite, const std::string& path) : fibre_([this, &suite] { call(suite); }) {
    words_ = split(take_main_arguments(), '\n');
    words_.insert(words_.begin(), path);
    suite.host = this;
    suite.reached_run = [](void* host, const char* filter, bool has_reporter) {
      return static_cast<WaitingMain*>(host)->wait(filter, has_reporter);
    };
  }

  std::vector<Listed> run_up_to_benchmarks(const suite::Suite& suite) {
    fibre_.resume();
    fesetmode(&mode_);  // `main` may have set one for the benchmarks
    if (fibre_.has_ended() && status_ != 0) {
      throw InputError(fmt::format(
          "has a main that returned {} before it ran its benchmarks; --main-arg gives it arguments",
          status_));
    }
    std::vector<Listed> cases = cases_of(suite, filter_);
    count_ = cases.size();
    return cases;
  }

  /// The rest of `main` usually tidies up. After a reporter of its own, though, it would work on results that
  /// never came, and might write over earlier ones.
  void go_on() noexcept {
    if (fibre_.has_ended() || has_reporter_) return;
    DeferredError too_late;
    too_late.guard([&] { fibre_.resume(); });
  }

 private:
  void call(const suite::Suite& suite) {
    std::vector<char*> arguments = argument_vector(words_);
    status_ = suite.main(static_cast<int>(words_.size()), arguments.data(), environ);
    fegetmode(&mode_);
  }

  std::size_t wait(const char* filter, bool has_reporter) {
    if (std::exchange(has_waited_, true)) return 0;
    filter_ = filter;
    has_reporter_ = has_reporter;
    fegetmode(&mode_);
    fibre_.yield_and_lend();
    return count_;
  }

  Fibre fibre_;
  std::vector<std::string> words_;
  std::string filter_;
  std::size_t count_ = 0;
  femode_t mode_{};
  int status_ = 0;
  bool has_waited_ = false;
  bool has_reporter_ = false;
};

std::vector<Listed> cases_after_main(suite::Suite& suite, const std::string& path) {
  if (!has_own_main(suite)) suite.main = suite.usual_main;
  static auto& waiting = *new std::vector<std::unique_ptr<WaitingMain>>();  // it outlives the handlers below
  std::vector<Listed> cases =
      waiting.emplace_back(std::make_unique<WaitingMain>(suite, path))->run_up_to_benchmarks(suite);
  // Registered only now, so that it runs before the destructors of the statics that `main` has made.
  on_exit([](int /*status*/, void* main) { static_cast<WaitingMain*>(main)->go_on(); }, waiting.back().get());
  return cases;
}

}  // namespace

std::vector<Offer> offers_of_suite(suite::Suite& suite, const std::string& path) {
  std::vector<Offer> offers;
  for (Listed& listed : cases_after_main(suite, path)) {
    const auto needs = [threads = listed.plain.threads](const Setup& /*setup*/) {
      if (threads > 1)
        throw Skip(fmt::format("it asks for {} threads, and RIB times a benchmark on one", threads));
      return Needs();
    };
    const auto create = [&suite, family = std::move(listed.family), plain = listed.plain](
                            const Setup& /*setup*/, Batches batches) {
      auto run = std::make_unique<BenchmarkRun>(suite, plain, batches);
      const auto finish = [&suite, &benchmark = *run, family] {
        Remarks remarks = benchmark.finish();
        remarks.family = family;
        remarks.context = context_of(suite);
        return encode_remarks(remarks);
      };
      const auto restart = [&benchmark = *run] { benchmark.restart(); };
      return Made{std::move(run),
                  finish,
                  restart,
                  {plain.warm_up_seconds * 1e9, plain.least_seconds * 1e9, plain.iterations}};
    };
    offers.push_back({.name = std::move(listed.name),
                      .help = "A Google Benchmark",
                      .iterates = true,
                      .is_bridged = true,
                      .declare = [] { return Declaration(); },
                      .needs = needs,
                      .create = create});
  }
  return offers;
}

}  // namespace rib::bridge
