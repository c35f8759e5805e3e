#pragma once

// A registered benchmark, with the arguments and options that make a family of cases of it.

#include <algorithm>
#include <cstdio>
#include <functional>
#include <memory>
#include <new>
#include <rib/google/machine.hpp>
#include <rib/google/state.hpp>
#include <string>
#include <utility>
#include <vector>

namespace benchmark {

struct ThreadRunnerBase {
  virtual ~ThreadRunnerBase() = default;
  virtual void RunThreads(const std::function<void(int)>& work) = 0;
};
using threadrunner_factory = std::function<std::unique_ptr<ThreadRunnerBase>(int)>;
using callback_function = std::function<void(const State&)>;

class Benchmark;
TimeUnit GetDefaultTimeUnit();

constexpr char kDefaultMinTimeStr[] = "0.5s";

namespace internal {

/// How long a benchmark runs unless it says so itself.
struct Length {
  double least_seconds = 0.5;
  double warm_up_seconds = 0;
  IterationCount iterations = 0;
  int repetitions = 1;
};

using Function = void(State&);

/// The library once had this class here, and now has it in `benchmark`. A suite may declare either ahead, so
/// there are two, and every object is of the second.
class Benchmark {
  using Family = ::benchmark::Benchmark;

 public:
  Benchmark(const Benchmark&) = delete;
  Benchmark& operator=(const Benchmark&) = delete;
  virtual ~Benchmark() = default;

  virtual void Run(State& state) = 0;

  Family* Name(const std::string& text) { return rib_set(rib_.name, text); }
  const char* GetName() const { return rib_.name.c_str(); }

  Family* Args(const std::vector<std::int64_t>& values) {
    rib_.arguments.push_back(values);
    return rib_family();
  }
  Family* Arg(std::int64_t value) { return Args({value}); }
  Family* ArgPair(std::int64_t first, std::int64_t second) { return Args({first, second}); }
  /// The first list varies fastest.
  Family* ArgsProduct(const std::vector<std::vector<std::int64_t>>& lists) {
    std::size_t combinations = 1;
    for (const auto& list : lists) combinations *= list.size();
    for (std::size_t combination = 0; combination < combinations; ++combination) {
      std::vector<std::int64_t> values;
      std::size_t rest = combination;
      for (const auto& list : lists) {
        values.push_back(list[rest % list.size()]);
        rest /= list.size();
      }
      Args(values);
    }
    return rib_family();
  }
  Family* RangeMultiplier(int multiplier) { return rib_set(rib_.multiplier, multiplier); }
  Family* Ranges(const std::vector<std::pair<std::int64_t, std::int64_t>>& ranges) {
    std::vector<std::vector<std::int64_t>> lists;
    lists.reserve(ranges.size());
    for (const auto& range : ranges) lists.push_back(CreateRange(range.first, range.second, rib_.multiplier));
    return ArgsProduct(lists);
  }
  Family* Range(std::int64_t low, std::int64_t high) { return Ranges({std::make_pair(low, high)}); }
  Family* RangePair(std::int64_t low1, std::int64_t high1, std::int64_t low2, std::int64_t high2) {
    return Ranges({std::make_pair(low1, high1), std::make_pair(low2, high2)});
  }
  Family* DenseRange(std::int64_t first, std::int64_t last, int step = 1) {
    for (const std::int64_t value : CreateDenseRange(first, last, step)) Arg(value);
    return rib_family();
  }
  Family* ArgNames(const std::vector<std::string>& names) { return rib_set(rib_.argument_names, names); }
  Family* ArgName(const std::string& text) { return ArgNames({text}); }
  const char* GetArgName(int position) const {
    return rib_.argument_names.at(static_cast<std::size_t>(position)).c_str();
  }
  int ArgsCnt() const {
    if (!rib_.arguments.empty()) return static_cast<int>(rib_.arguments.front().size());
    return rib_.argument_names.empty() ? -1 : static_cast<int>(rib_.argument_names.size());
  }

  // In each pair, the first takes the name of an overloaded function or a template, and the second any object
  // that can be called.
  Family* Apply(void (*customise)(Benchmark*)) {
    customise(this);
    return rib_family();
  }
  Family* Apply(void (*customise)(Family*)) {
    customise(rib_family());
    return rib_family();
  }
  template <class Callable>
  Family* Apply(Callable customise) {
    customise(rib_family());
    return rib_family();
  }
  Family* Setup(void (*callback)(const State&)) { return rib_set(rib_.set_up, callback); }
  template <class Callable>
  Family* Setup(Callable callback) {
    return rib_set(rib_.set_up, callback);
  }
  Family* Teardown(void (*callback)(const State&)) { return rib_set(rib_.tear_down, callback); }
  template <class Callable>
  Family* Teardown(Callable callback) {
    return rib_set(rib_.tear_down, callback);
  }
  Family* Complexity(BigOFunc* term) {
    rib_.term = term;
    return Complexity(oLambda);
  }
  template <class Callable>
  Family* Complexity(Callable term) {
    rib_.term = term;
    return Complexity(oLambda);
  }
  Family* Complexity(BigO order = oAuto) { return rib_set(rib_.order, order); }

  Family* Unit(TimeUnit unit) {
    rib_.has_unit = true;
    return rib_set(rib_.unit, unit);
  }
  TimeUnit GetTimeUnit() const { return rib_.has_unit ? rib_.unit : GetDefaultTimeUnit(); }
  Family* Iterations(IterationCount count) { return rib_set(rib_.iterations, count); }
  Family* UseManualTime() { return rib_set(rib_.has_manual_time, true); }

  Family* MinTime(double seconds) { return rib_set(rib_.least_seconds, seconds); }
  Family* MinWarmUpTime(double seconds) { return rib_set(rib_.warm_up_seconds, seconds); }

  // These steer the library's own runner. Here they only show in the name, or do nothing.
  Family* Repetitions(int count) { return rib_set(rib_.repetitions, count); }
  Family* MeasureProcessCPUTime() { return rib_set(rib_.has_process_time, true); }
  Family* UseRealTime() { return rib_set(rib_.has_real_time, true); }
  Family* ReportAggregatesOnly(bool /*only*/ = true) { return rib_family(); }
  Family* DisplayAggregatesOnly(bool /*only*/ = true) { return rib_family(); }
  Family* ComputeStatistics(const std::string& /*name*/, StatisticsFunc* /*statistic*/,
                            StatisticUnit /*unit*/ = kTime) {
    return rib_family();
  }
  Family* ThreadRunner(const threadrunner_factory& /*factory*/) { return rib_family(); }

  Family* Threads(int count) {
    rib_.threads.push_back(count);
    return rib_family();
  }
  Family* ThreadRange(int least, int most) {
    for (const std::int64_t count : CreateRange(least, most, 2)) Threads(static_cast<int>(count));
    return rib_family();
  }
  Family* DenseThreadRange(int least, int most, int stride = 1) {
    for (const std::int64_t count : CreateDenseRange(least, most - 1, stride))
      Threads(static_cast<int>(count));
    return Threads(most);
  }
  Family* ThreadPerCpu() { return Threads(CPUInfo::Get().num_cpus); }

  /// For RIB: calls `visit` with each case of the family.
  void rib_list(std::int64_t family_index, const Length& usual, void* visitor,
                void (*visit)(void*, const ::rib::suite::Case*)) const {
    const std::size_t cases = std::max<std::size_t>(rib_.arguments.size(), 1) * rib_.thread_choices();
    for (std::size_t i = 0; i < cases; ++i) {
      const std::string full_name = rib_.name_of(i);
      const ::rib::suite::Case one = {
          full_name.c_str(),
          GetName(),
          family_index,
          std::int64_t(i),
          rib_.iterations > 0 || rib_.least_seconds > 0 ? rib_.iterations : usual.iterations,
          rib_.least_seconds > 0 ? rib_.least_seconds : usual.least_seconds,
          rib_.warm_up_seconds > 0 ? rib_.warm_up_seconds : usual.warm_up_seconds,
          rib_.threads_of(i),
          GetTimeUnit(),
          rib_.has_manual_time,
          rib_.repetitions > 0 ? rib_.repetitions : usual.repetitions};
      visit(visitor, &one);
    }
  }

  /// For RIB: runs one case, from its set-up to its tear-down.
  void rib_run(std::size_t index, ::rib::suite::Loop* loop) {
    const std::unique_ptr<State, void (*)(State*)> owner(new (loop->state)
                                                             State(rib_.name, rib_.arguments_of(index), loop),
                                                         [](State* made) { made->~State(); });
    State& state = *owner;
    loop->made_state(loop);
    if (rib_.set_up) rib_.set_up(state);
    Run(state);
    if (rib_.tear_down) rib_.tear_down(state);
    loop->label(loop, state.label_.c_str());
    for (const auto& entry : state.counters)
      loop->counter(loop, entry.first.c_str(), entry.second.value, entry.second.flags);
    const ComplexityN n = state.complexity_n_;
    loop->complexity(loop, rib_.order, n, rib_.term ? rib_.term(n) : 0);
  }

 protected:
  explicit Benchmark(const std::string& text) { rib_.name = text; }
  void SetName(const std::string& text) { rib_.name = text; }

 private:
  struct RibOptions {
    std::size_t thread_choices() const { return std::max<std::size_t>(threads.size(), 1); }
    int threads_of(std::size_t index) const { return threads.empty() ? 1 : threads[index % threads.size()]; }
    std::vector<std::int64_t> arguments_of(std::size_t index) const {
      return arguments.empty() ? std::vector<std::int64_t>() : arguments[index / thread_choices()];
    }

    static std::string seconds_suffix(const char* option, double seconds) {
      char text[400];
      std::snprintf(text, sizeof text, "/%s:%.3f", option, seconds);
      return seconds > 0 ? text : "";
    }

    std::string name_of(std::size_t index) const {
      std::string text = name;
      const std::vector<std::int64_t> values = arguments_of(index);
      for (std::size_t i = 0; i < values.size(); ++i) {
        text += '/';
        if (i < argument_names.size() && !argument_names[i].empty()) text += argument_names[i] + ':';
        text += std::to_string(values[i]);
      }
      if (least_seconds > 0) text += seconds_suffix("min_time", least_seconds);
      if (warm_up_seconds > 0) text += seconds_suffix("min_warmup_time", warm_up_seconds);
      if (iterations != 0) text += "/iterations:" + std::to_string(iterations);
      if (repetitions != 0) text += "/repeats:" + std::to_string(repetitions);
      if (has_process_time) text += "/process_time";
      if (has_manual_time || has_real_time) text += has_manual_time ? "/manual_time" : "/real_time";
      if (!threads.empty()) text += "/threads:" + std::to_string(threads_of(index));
      return name.empty() && !text.empty() ? text.substr(1) : text;
    }

    std::string name;
    std::vector<std::vector<std::int64_t>> arguments;
    std::vector<std::string> argument_names;
    std::vector<int> threads;
    int multiplier = 8;
    TimeUnit unit = kNanosecond;
    bool has_unit = false;
    IterationCount iterations = 0;
    double least_seconds = 0;
    double warm_up_seconds = 0;
    int repetitions = 0;
    bool has_process_time = false;
    bool has_real_time = false;
    bool has_manual_time = false;
    BigO order = oNone;
    std::function<BigOFunc> term;
    callback_function set_up;
    callback_function tear_down;
  };

  Family* rib_family() { return reinterpret_cast<Family*>(this); }
  template <class Option, class Value>
  Family* rib_set(Option& option, const Value& value) {
    option = value;
    return rib_family();
  }

  RibOptions rib_;  // a fixture sees the names of this class before the user's global ones
};

}  // namespace internal

class Benchmark : public internal::Benchmark {
 protected:
  explicit Benchmark(const std::string& text) : internal::Benchmark(text) {}
};

namespace internal {

class FunctionBenchmark : public ::benchmark::Benchmark {
 public:
  FunctionBenchmark(const std::string& text, Function* function)
      : ::benchmark::Benchmark(text), function_(function) {}
  void Run(State& state) override { function_(state); }

 private:
  Function* function_;
};

template <class Callable>
class LambdaBenchmark : public ::benchmark::Benchmark {
 public:
  LambdaBenchmark(const std::string& text, Callable callable)
      : ::benchmark::Benchmark(text), callable_(std::move(callable)) {}
  void Run(State& state) override { callable_(state); }

 private:
  Callable callable_;
};

}  // namespace internal

class Fixture : public Benchmark {
 public:
  Fixture() : Benchmark("") {}

  void Run(State& state) override {
    SetUp(state);
    BenchmarkCase(state);
    TearDown(state);
  }

  // A fixture overrides either form.
  virtual void SetUp(const State& /*state*/) {}
  virtual void TearDown(const State& /*state*/) {}
  virtual void SetUp(State& state) { SetUp(static_cast<const State&>(state)); }
  virtual void TearDown(State& state) { TearDown(static_cast<const State&>(state)); }

 protected:
  virtual void BenchmarkCase(State& state) = 0;
};

}  // namespace benchmark
