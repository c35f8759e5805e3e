#include "cli/planning.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/files.hpp"
#include "base/output.hpp"
#include "base/text.hpp"
#include "build/toolchain.hpp"
#include "plan/quantity.hpp"
#include "platform/affinity.hpp"
#include "platform/scheduling.hpp"
#include "report/gnuplot.hpp"
#include "store/store.hpp"

namespace rib {
namespace {

namespace fs = std::filesystem;

void apply_options(ExperimentFile& file, const Arguments& arguments) {
  for (const std::string& assignment : arguments.all("set"))
    override_setting(file, assignment, "--set " + assignment.substr(0, 80));
  for (const std::string key : {"runs", "repeats", "counter-backend"}) {
    if (const auto value = arguments.text(key)) override_setting(file, key + "=" + *value, "--" + key);
  }
  if (arguments.has("counters")) {
    const Setting* const own = file.top.find("counters");
    std::vector<std::string> names = own != nullptr ? own->texts() : std::vector<std::string>();
    std::ranges::copy(arguments.all("counters"), std::back_inserter(names));
    override_setting(file, "counters=" + join(names, ","),
                     own != nullptr ? own->where + " or --counters" : "--counters");
  }
  if (arguments.has("realtime")) override_setting(file, "realtime=true", "--realtime");
}

bool is_outside_cpuset(int cpu) {
  try {
    const VisitToCpu visit(cpu);
    return false;
  } catch (const std::system_error&) {
    return true;
  }
}

}  // namespace

Cpu chosen_cpu(const Arguments& arguments) {
  const auto cpu_number = [](std::string_view text) {
    return static_cast<int>(std::min<std::uint64_t>(parse_count(text), 1'000'000));
  };
  std::vector<int> allowed = allowed_cpus();
  std::vector<int> isolated = isolated_cpus_for(allowed);
  std::erase_if(isolated, is_outside_cpuset);
  std::optional<int> wanted = arguments.parsed("cpu", cpu_number);
  if (!wanted && !isolated.empty()) wanted = choose_cpu(isolated).id;
  // Only the measuring CPU is taken from the isolated ones, which may be meant for other work.
  if (wanted && std::ranges::count(isolated, *wanted) > 0 && std::ranges::count(allowed, *wanted) == 0)
    allowed.push_back(*wanted);
  return choose_cpu(allowed, wanted);
}

std::vector<Option> planning_options() {
  return {{"output,o", "STORE", "the store to add to (default: results/rib.db)"},
          {"runs", "N", "fresh processes for each point"},
          {"repeats", "N", "samples of each point in a run"},
          {"set", "KEY=VALUE", "replace a setting, such as measure.size=[4KiB,64KiB]", true},
          {"counters", "EVENT,...", "count these too, in passes of their own; see rib list counters", true},
          {"counter-backend", "NAME", "auto, perf, perf-user, perf-read or papi (default: auto)"},
          {"realtime", "", "take samples at real-time priority"},
          {"plugin", "FILE", "load workloads from a C++ or C source, or a shared object", true},
          flags_option(),
          main_argument_option(),
          {"cpu", "N", "the CPU to measure on (default: an isolated one, or the last of the fastest kind)"},
          {"scratch", "DIR", "where workloads make their files (default: beside the store)"},
          {"budget", "TIME", "stop after this long, such as 8h"},
          {"timeout", "TIME", "fail a point that takes longer in one run, such as 30s"}};
}

std::vector<Option> study_options(std::vector<Option> own) {
  std::vector<Option> options = planning_options();
  std::erase_if(options, [](const Option& option) {
    return option.name == "set" || option.name == "budget" || option.name.starts_with("counter");
  });
  options.insert(options.end(), {{"awake", "", "keep the vector units in use during the trashing"},
                                 {"dry-run", "", "show the points, memory and time; store nothing"},
                                 format_option(),
                                 {"plots", "DIR", "the folder for the pictures (default: beside the store)"},
                                 {"png", "", "draw them as PNG instead of SVG"}});
  // A study's own option takes the place of the common one with its name.
  std::erase_if(
      options, [&](const Option& option) { return std::ranges::count(own, option.name, &Option::name) > 0; });
  own.insert(own.end(), options.begin(), options.end());
  return own;
}

Option resolve_option() { return {"resolve", "P%", "a ratio within this of 1 is the same (default: 1%)"}; }

Option flags_option() {
  return {"flags", "WORDS", "more flags and sources for the compiler, such as '-O3 util.c -lz'", true};
}

Option main_argument_option() {
  return {"main-arg", "WORD", "an argument for the main function of a Google Benchmark suite", true};
}

Option filter_option() {
  return {"filter", "REGEX",
          "only the benchmarks whose names match; -REGEX for those that do not. Also --benchmark_filter",
          false, "benchmark_filter"};
}

void apply_plugin_options(const Arguments& arguments) {
  std::vector<std::string>& flags = build::given_flags() = {};
  for (const std::string& text : arguments.all("flags"))
    std::ranges::move(build::words_of(one_line(text), "--flags"), std::back_inserter(flags));
  // Every process that loads a suite inherits it. A value that rib itself has inherited is not this
  // command's.
  unsetenv(bridge::main_arguments_variable);
  if (arguments.has("main-arg"))
    setenv(bridge::main_arguments_variable, (join(arguments.all("main-arg"), "\n") + "\n").c_str(), 1);
}

Option up_to_option() { return {"up-to", "SIZE", "the most to trash (default: what makes a call cold)"}; }

Request request_of(const Arguments& arguments) {
  BatchOptions batch{.store = arguments.text("output").value_or("results/rib.db")};
  batch.budget_ns = arguments.parsed("budget", parse_duration_ns).value_or(never_ns);
  batch.timeout_ns = arguments.parsed("timeout", parse_duration_ns).value_or(never_ns);
  batch.cpu = chosen_cpu(arguments);
  batch.resume = arguments.has("resume");
  const auto scratch = arguments.text("scratch");
  batch.scratch = scratch ? fs::absolute(*scratch) : fs::absolute(batch.store).parent_path();
  apply_plugin_options(arguments);
  declare_input(batch.store);
  if (!arguments.has("dry-run") && !arguments.has("list")) {
    Store::require_writable(batch.store);
    if (scratch) require_writable_file(batch.scratch / "rib-scratch");
  }
  Request request{std::move(batch)};
  for (const std::string& plugin : arguments.all("plugin")) request.plugins.push_back(typed_path("", plugin));
  return request;
}

StudyOptions study_options_of(const Arguments& arguments) {
  const auto count = [&](const std::string& option, std::uint64_t most) {
    return arguments.parsed(option, [&](std::string_view text) {
      const std::uint64_t value = parse_count(text);
      require_allowed(count_parameter(option, 1, "").at_least(1).at_most(most), value);
      return value;
    });
  };
  return {request_of(arguments),     count("runs", most_runs), count("repeats", most_repeats),
          arguments.has("realtime"), arguments.has("awake"),   arguments.has("dry-run")};
}

Output output_of(const Arguments& arguments, const fs::path& store, std::optional<Format> format) {
  const Pictures pictures{arguments.text("plots").value_or(plots_beside(store)),
                          arguments.has("png") ? "png" : "svg",
                          arguments.has("plots") || arguments.has("png")};
  if (pictures.are_asked_for && !arguments.has("dry-run")) require_writable_file(pictures.folder / "plot.gp");
  return {format ? *format : arguments.format(), pictures};
}

ProgramOptions program_options_of(const Arguments& arguments) {
  static_cast<void>(arguments.parsed("quantum", parse_quantum_ns));
  return {arguments.has("shell"), arguments.text("quantum"), arguments.text("accept-status"),
          arguments.all("set")};
}

Criteria criteria_of(const Arguments& arguments) {
  const auto parse_resolve = [](std::string_view text) {
    const double share = parse_percentage(text);
    if (share < 2 * least_reach || share >= 1)
      throw InputError(fmt::format("must be at least {:g}% and under 100%", 200 * least_reach));
    return share;
  };
  return {arguments.parsed("resolve", parse_resolve).value_or(Criteria().resolve),
          arguments.parsed("fail-above", parse_percentage)};
}

std::optional<std::uint64_t> up_to_bytes(const Arguments& arguments, Lab& lab) {
  return arguments.parsed("up-to", [&](std::string_view text) {
    std::vector<Cache> caches = lab.request().batch.cpu.caches;
    if (names_llc(text)) caches.push_back({std::string(usable_cache), lab.conditions().llc_bytes});
    try {
      const std::uint64_t bytes = parse_size(text, caches);
      if (bytes < 4 * KiB || bytes > 16 * GiB) throw InputError("must be from 4 KiB to 16 GiB");
      return bytes;
    } catch (const UndeclaredCache& cache) {
      throw InputError("the size of this machine's " + cache.name + " is unknown; write it in bytes");
    }
  });
}

Agenda agenda_of(const Arguments& arguments, Request& request) {
  // Every file is read before any is planned, so that a typing mistake in the last is reported at once.
  std::vector<ExperimentFile> files = experiment_files(arguments.operands(), request);
  for (ExperimentFile& file : files) apply_options(file, arguments);
  std::vector<Experiment> experiments;
  experiments.reserve(files.size());
  for (ExperimentFile& file : files) experiments.push_back(check_file(std::move(file), request));
  return make_agenda(std::move(experiments), request);
}

}  // namespace rib
