#pragma once

// The classes by which a suite's `main` hooks into the library's runner. They are here so that such a suite
// compiles. RIB writes its own reports, and never calls them.

#include <cstdint>
#include <iostream>
#include <limits>
#include <rib/google/machine.hpp>
#include <rib/google/values.hpp>
#include <string>
#include <vector>

namespace benchmark {

class MemoryManager {
 public:
  enum : std::int64_t { TombstoneValue = INT64_MAX };
  struct Result {
    std::int64_t num_allocs = 0;
    std::int64_t max_bytes_used = 0;
    std::int64_t total_allocated_bytes = TombstoneValue;
    std::int64_t net_heap_growth = TombstoneValue;
    IterationCount memory_iterations = 0;
  };

  virtual ~MemoryManager() = default;
  virtual void Start() = 0;
  // Before version 1.8 it took a pointer.
  virtual void Stop(Result& /*result*/) {}
  virtual void Stop(Result* /*result*/) {}
};
inline void RegisterMemoryManager(MemoryManager* /*manager*/) {}

class ProfilerManager {
 public:
  virtual ~ProfilerManager() = default;
  virtual void AfterSetupStart() = 0;
  virtual void BeforeTeardownStop() = 0;
};
inline void RegisterProfilerManager(ProfilerManager* /*manager*/) {}

struct BenchmarkName {
  std::string str() const {
    std::string whole;
    for (const std::string* part : {&function_name, &args, &min_time, &min_warmup_time, &iterations,
                                    &repetitions, &time_type, &threads})
      whole.append(whole.empty() || part->empty() ? "" : "/").append(*part);
    return whole;
  }

  std::string function_name, args, min_time, min_warmup_time, iterations, repetitions, time_type, threads;
};

namespace internal {
enum Skipped : unsigned { NotSkipped, SkippedWithMessage, SkippedWithError };
}

class BenchmarkReporter {
 public:
  struct Context {
    const CPUInfo& cpu_info = CPUInfo::Get();
    const SystemInfo& sys_info = SystemInfo::Get();
    std::size_t name_field_width = 0;
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wpragmas"
#pragma GCC diagnostic ignored "-Wc++17-extensions"
    static inline const char* executable_name = "";
#pragma GCC diagnostic pop
  };

  struct Run {
    enum RunType { RT_Iteration, RT_Aggregate };
    enum : std::int64_t { no_repetition_index = -1 };

    std::string benchmark_name() const {
      return run_name.str() + (run_type == RT_Aggregate ? "_" + aggregate_name : "");
    }
    double GetAdjustedRealTime() const { return per_iteration(real_accumulated_time); }
    double GetAdjustedCPUTime() const { return per_iteration(cpu_accumulated_time); }
    double per_iteration(double seconds) const {
      return seconds * GetTimeUnitMultiplier(time_unit) /
             static_cast<double>(iterations > 0 ? iterations : 1);
    }

    BenchmarkName run_name;
    std::int64_t family_index = 0;
    std::int64_t per_family_instance_index = 0;
    RunType run_type = RT_Iteration;
    std::string aggregate_name;
    StatisticUnit aggregate_unit = kTime;
    std::string report_label;
    internal::Skipped skipped = internal::NotSkipped;
    std::string skip_message;
    bool error_occurred = false;
    std::string error_message;
    IterationCount iterations = 1;
    std::int64_t threads = 1;
    std::int64_t repetition_index = 0;
    std::int64_t repetitions = 0;
    TimeUnit time_unit = kNanosecond;
    double real_accumulated_time = 0;
    double cpu_accumulated_time = 0;
    double max_heapbytes_used = 0;
    bool use_real_time_for_initial_big_o = false;
    BigO complexity = oNone;
    BigOFunc* complexity_lambda = nullptr;
    ComplexityN complexity_n = 0;
    bool report_big_o = false;
    bool report_rms = false;
    UserCounters counters;
    MemoryManager::Result memory_result;
    double allocs_per_iter = 0;
  };

  virtual ~BenchmarkReporter() = default;
  virtual bool ReportContext(const Context& context) = 0;
  virtual void ReportRunsConfig(double /*min_time*/, bool /*has_iterations*/, IterationCount /*iterations*/) {
  }
  virtual void ReportRuns(const std::vector<Run>& runs) = 0;
  virtual void Finalize() {}

  void SetOutputStream(std::ostream* stream) { output_stream_ = stream; }
  void SetErrorStream(std::ostream* stream) { error_stream_ = stream; }
  std::ostream& GetOutputStream() const { return *output_stream_; }
  std::ostream& GetErrorStream() const { return *error_stream_; }
  static void PrintBasicContext(std::ostream* /*stream*/, const Context& /*context*/) {}

 private:
  std::ostream* output_stream_ = &std::cout;
  std::ostream* error_stream_ = &std::cerr;
};

namespace internal {

class SilentReporter : public BenchmarkReporter {
 public:
  bool ReportContext(const Context& /*context*/) override { return true; }
  void ReportRuns(const std::vector<Run>& /*runs*/) override {}
};

}  // namespace internal

class JSONReporter : public internal::SilentReporter {};
class CSVReporter : public internal::SilentReporter {};

class ConsoleReporter : public internal::SilentReporter {
 public:
  enum OutputOptions { OO_None, OO_Color, OO_Tabular, OO_ColorTabular, OO_Defaults = OO_ColorTabular };

  explicit ConsoleReporter(OutputOptions options = OO_Defaults) : output_options_(options) {}

 protected:
  virtual void PrintRunData(const Run& /*run*/) {}
  virtual void PrintHeader(const Run& /*run*/) {}

  OutputOptions output_options_;
  std::size_t name_field_width_ = 0;
  UserCounters prev_counters_;
  bool printed_header_ = false;
};

/// The caller may delete it.
inline BenchmarkReporter* CreateDefaultDisplayReporter() { return new ConsoleReporter(); }

}  // namespace benchmark
