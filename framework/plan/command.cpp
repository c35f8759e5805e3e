#include "plan/command.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "base/files.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "plan/command_line.hpp"
#include "plan/quantity.hpp"

namespace rib {
namespace {

constexpr std::string_view vars_prefix = "vars.";
constexpr std::string_view env_prefix = "env.";

/// Whole numbers and ranges get a numeric column, so that they sort and plot as numbers. All else is passed
/// on as it was typed.
Parameter variable_parameter(const Setting& setting) {
  std::string bounds;
  bool is_text = false;
  for (const auto& item : setting.items) {
    if (const Range* const range = std::get_if<Range>(&item)) {
      bounds += range->from + range->to + (range->geometric ? "" : range->by);
      continue;
    }
    const auto& text = std::get<std::string>(item);
    is_text |= text.empty() || text.size() > 18 || (text.size() > 1 && text[0] == '0') ||
               text.find_first_not_of("0123456789") != std::string::npos;
  }
  if (std::ranges::any_of(bounds, [](unsigned char letter) { return std::isalpha(letter) != 0; }))
    return size_parameter(setting.key, 0, "");
  if (bounds.find_first_of(".-") != std::string::npos) return number_parameter(setting.key, 0, "");
  return is_text && bounds.empty() ? text_parameter(setting.key, "", "")
                                   : count_parameter(setting.key, 0, "");
}

std::string plain_text(const Value& value) {
  return std::visit([](const auto& plain) { return fmt::format("{}", plain); }, value);
}

class InvocationReader {
 public:
  InvocationReader(const WorkloadType& type, std::span<const Value> values, const std::string& scratch)
      : folder_(type.folder) {
    for (std::size_t i = 0; i < values.size(); ++i) {
      const std::string& name = type.declaration.parameters[i].name;
      if (plain_text(values[i]).find('\0') != std::string::npos)
        throw InputError(name + ": no program can be given a NUL character");
      given_[name] = values[i];
      if (name.starts_with(vars_prefix))
        placeholders_[name.substr(vars_prefix.size())] = plain_text(values[i]);
    }
    placeholders_["scratch"] = scratch;
  }

  [[nodiscard]] Invocation read() const {
    Invocation result{
        .prepare = script("prepare"),
        .cleanup = script("cleanup"),
        .environment = environment(),
        .folder = typed_path(folder_, fill_in(text("folder"), placeholders_)).native(),
        .scratch = placeholders_.at("scratch"),
        .quantum_ns = parsed("quantum", parse_quantum_ns),
        .every = std::get<std::uint64_t>(given_.at("every")),
        .by_wall_clock = text("clock") == "wall",
        .accepted_status = static_cast<int>(std::get<std::uint64_t>(given_.at("accept_status"))),
        .copies =
            static_cast<Copies>(std::ranges::find(copies_names, text("copies")) - copies_names.begin())};
    result.line = std::get<bool>(given_.at("shell")) ? script("line") : words("line");
    const auto program = std::ranges::find_if_not(result.line, is_assignment);
    result.environment.insert(result.environment.end(), result.line.begin(), program);
    result.line.erase(result.line.begin(), program);
    if (result.line.empty()) throw InputError(R"(line: name a program, as in line = "gzip -k -c data")");
    result.input = text("stdin").empty()
                       ? "/dev/null"
                       : typed_path(result.folder, fill_in(text("stdin"), placeholders_)).native();
    for (const std::string& path : split(text("uncached"), '\n')) {
      if (!trim(path).empty())
        result.uncached.push_back(typed_path(result.folder, fill_in(trim(path), placeholders_)));
    }
    // Side by side, one copy would fetch the files for the other.
    if (!result.uncached.empty() && result.copies != Copies::trial) result.copies = Copies::apart;
    if (trim(text("head_start")) != "0") result.head_start_ns = parsed("head_start", parse_duration_ns);
    require_no_slip();
    return result;
  }

 private:
  [[nodiscard]] const std::string& text(const std::string& key) const {
    return std::get<std::string>(given_.at(key));
  }

  template <class Parse>
  [[nodiscard]] auto parsed(const std::string& key, Parse parse) const -> decltype(parse("")) {
    try {
      return parse(text(key));
    } catch (const InputError& error) {
      throw InputError(key + ": " + error.what());
    }
  }

  [[nodiscard]] std::vector<std::string> words(const std::string& key) const {
    return parsed(key, [&](std::string_view line) { return split_line(line, placeholders_); });
  }

  [[nodiscard]] std::vector<std::string> script(const std::string& key) const {
    if (trim(text(key)).empty()) return {};
    return shell_command(replace_all(text(key), "\r\n", "\n"), placeholders_);
  }

  [[nodiscard]] std::vector<std::string> environment() const {
    std::vector<std::string> all = words("env");
    for (const auto& [name, value] : given_) {
      if (name.starts_with(env_prefix))
        all.push_back(name.substr(env_prefix.size()) + "=" + fill_in(plain_text(value), placeholders_));
    }
    const auto odd = std::ranges::find_if_not(all, is_assignment);
    if (odd != all.end()) throw InputError(fmt::format("env: '{}' is not NAME=VALUE", one_line(*odd)));
    return all;
  }

  /// A variable that nothing uses, beside a {NAME} that nothing fills, would sweep one program unchanged.
  void require_no_slip() const {
    std::string all;
    for (const auto& [name, value] : given_)
      all += name.starts_with(vars_prefix) ? "" : plain_text(value) + " ";
    const std::string rest = fill_in(all, placeholders_);
    for (const auto& [name, value] : placeholders_) {
      if (name == "scratch" || fill_in(all, {{name, ""}}) != all) continue;
      for (const std::string& part : split(rest, '{')) {
        const std::string typed = part.substr(0, part.find('}'));
        if (typed.size() < part.size() && name_key(typed) != name &&
            suggest(typed, {&name, 1}).starts_with("did you mean"))
          throw InputError(fmt::format("{{{}}} is not in the table vars; did you mean '{}'?", typed, name));
      }
    }
  }

  std::filesystem::path folder_;
  std::map<std::string, Value> given_;
  Placeholders placeholders_;
};

}  // namespace

WorkloadType command_type() {
  return {
      std::string(command_workload),
      "Runs any program, and stops it after each quantum; its time is the CPU time of all its processes",
      {.parameters =
           {text_parameter("line", "",
                           "The program and its arguments, with {scratch} and each {NAME} of the table vars"),
            flag_parameter("shell", false, "Have /bin/sh run the line"),
            text_parameter("quantum", std::string(usual_quantum),
                           "How long it runs between interferences; whole never stops it"),
            count_parameter("every", 0,
                            "Interfere before one turn in so many; 0 chooses by the interference's length")
                .at_most(1'000'000),
            text_parameter("prepare", "", "A shell's line, run untimed before each run of each copy"),
            text_parameter("cleanup", "", "The same, after it"),
            text_parameter("stdin", "", "The file that is its standard input"),
            text_parameter("env", "", "NAME=VALUE words for its environment; or write a table"),
            text_parameter("folder", "",
                           "Where it runs, such as {scratch}; by default, beside the experiment file"),
            input_parameter("depends_on", "A file, such as a script, whose contents keep results apart"),
            choice_parameter("clock", {"cpu", "wall"}, "With wall, its time is the wall time of its turns"),
            text_parameter("head_start", "100ms", "How long a neighbour runs before it first interferes"),
            count_parameter("accept_status", 0, "An exit status of the line that is no failure, beside 0")
                .at_most(255),
            choice_parameter("copies", {copies_names.begin(), copies_names.end()},
                             "Whether they run side by side; chosen keeps them apart if a run alone shows "
                             "that they would write one file, and trial takes only that run"),
            text_parameter(
                "uncached", "",
                "Files and folders to drop from the page cache before each run; a list is no sweep")},
       .figures = {{"lost_ns_per_turn", "what each interference adds to its time"},
                   {"idle_ns_per_turn", "what just waiting as long adds"},
                   {"interferences", "the turns that began with one"},
                   {"turns", "how often it was let run"},
                   {"runnable_threads", "the mean number of its threads that were running or ready to"},
                   {"peak_bytes", "the most memory that its processes were seen to have resident"},
                   {"busy_cpus", "its CPU time over the wall time of its turns"}}}};
}

WorkloadType command_type_for(const WorkloadType& plain, const Section& section) {
  WorkloadType type = plain;
  std::vector<Parameter>& parameters = type.declaration.parameters;
  for (const Setting& setting : section.settings) {
    if (setting.items.size() != 1 || std::holds_alternative<Range>(setting.items.front())) {
      if (!setting.same_as) type.swept.insert(setting.key);
    }
    if (setting.key == "vars") setting.refuse("must be a table, such as vars = { level = [1, 9] }");
    if (setting.key == "vars.scratch") setting.refuse("{scratch} is RIB's own; choose another name");
    if (setting.key.starts_with(vars_prefix) || setting.key.starts_with(env_prefix))
      parameters.push_back(variable_parameter(setting));
  }
  const Setting* const workload = section.find("workload");
  const bool has_folder = workload != nullptr && !workload->folder.empty();
  type.folder = std::filesystem::absolute(has_folder ? workload->folder : std::filesystem::current_path());
  return type;
}

Needs command_needs(const WorkloadType& type, const NeedsQuery& query) {
  // Nothing is known of a program before it has run.
  constexpr double usual_run_ns = 200e6;
  constexpr double usual_interferences = 200;
  constexpr double keeper_ns = 10e6;
  const Invocation invocation = invocation_of(type, query.values, query.scratch);
  if (query.role == Role::measured) {
    return {.disk_bytes = 1,
            .setup_ns = keeper_ns,
            .call_ns = usual_run_ns,
            .interferences = invocation.quantum_ns ? usual_interferences : 1};
  }
  return {.disk_bytes = 1,
          .setup_ns = keeper_ns + invocation.head_start_ns,
          .call_ns = invocation.quantum_ns.value_or(usual_run_ns)};
}

Invocation invocation_of(const WorkloadType& type, std::span<const Value> values,
                         const std::string& scratch) {
  return InvocationReader(type, values, scratch).read();
}

std::optional<double> parse_quantum_ns(std::string_view text) {
  constexpr double least_ns = 50e3;
  if (name_key(text) == whole_runs) return std::nullopt;
  const double ns = parse_duration_ns(text);
  if (ns < least_ns)
    throw InputError("must be at least 50us, since stopping a program takes a good part of that");
  return ns;
}

}  // namespace rib
