#include "study/explain/words.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/text.hpp"
#include "base/units.hpp"
#include "report/sheet.hpp"
#include "study/explain/sheet.hpp"

namespace rib::explain {
namespace {

/// A cause gets advice from this share.
constexpr double large_share = 0.15;
/// A path of this share is listed even if it is not sure.
constexpr double named_path_share = 0.08;
constexpr std::uint64_t lines_in_a_page = 64;

std::string percent(double share) { return fmt::format("{:.0f}%", 100 * share); }
std::string bytes(std::uint64_t count) { return format_bytes(static_cast<double>(count)); }
std::uint64_t least_pages(const Extent& extent) {
  return (extent.lines + lines_in_a_page - 1) / lines_in_a_page;
}
std::string lines_on_pages(const Extent& extent) {
  return counted(extent.lines, "line") + " on " + counted(extent.pages, "page");
}

/// ", beginning with X", if an intervention has shown that X costs something.
std::string beginning_with(const std::vector<Place>& places) {
  const std::vector<Place> first = ranked(places, 1);
  return !first.empty() && is_shown(first.front().extra_ns)
             ? ", beginning with " + short_name(first.front().name)
             : "";
}

/// A long one loses its outer calls first, but keeps its end and the user's last function.
std::string chain_of(const Losses::Path& path) {
  constexpr std::size_t most_bytes = 100;
  std::vector<std::string> names;
  names.reserve(path.calls.size());
  for (const std::string& name : path.calls)
    names.push_back(name == Losses::kernel_name ? name : short_function_name(name));
  const auto text = [&] {
    std::vector<std::string> shown;
    std::ranges::unique_copy(
        names, std::back_inserter(shown),
        [](const std::string& one, const std::string& next) { return one == "..." && next == one; });
    return join(shown, " > ");
  };
  for (std::size_t i = 0; i + 2 < names.size() && text().size() > most_bytes; ++i) {
    if (i != path.last_own) names[i] = "...";
  }
  return text();
}

std::string advice_on_path(const Losses::Path& path) {
  const Extent& extent = path.place.extent;
  std::string advice = "Begin with " + chain_of(path) + ".";
  if (extent.lines > 0) {
    advice += fmt::format(" Its code is {}, with {} {}.", lines_on_pages(extent), extent.branches,
                          extent.branches == 1 ? "branch" : "branches");
  }
  if (!path.place.source.empty())
    advice += " The line of yours that loses most is " +
              one_line(std::filesystem::path(path.place.source).filename().native()) + ".";
  return advice;
}

std::string why_it_ends(const trace::Footprint::Facts& facts) {
  using trace::End;
  const std::string first =
      fmt::format("Only the call's first {} were traced, ", counted(facts.executed, "instruction"));
  const std::string rest = " What the rest of it touches counts as other.";
  const std::string without =
      " There is no footprint, so data, translations and most of code count as other.";
  switch (facts.end) {
    case End::complete:
      return "";
    case End::too_long:
      return first +
             fmt::format("since a trace holds at most {} and {} of data.", trace::most_instructions,
                         bytes(trace::most_lines * trace::line_bytes)) +
             rest;
    case End::out_of_time:
      return first + "which is what the time allowed." + rest;
    case End::starts_thread:
      return first + "up to where it starts a thread or a process." + rest;
    case End::uses_signals:
      return first + "up to where it changes the handling of a signal." + rest;
    case End::forbidden:
      return "This system does not let a process step through its own code." + without;
    case End::unavailable:
      return "Tracing is not available: it needs x86-64, and a build with Zydis 4." + without;
  }
  return "";
}

std::string advice_on_data(const Places& places) {
  const Extent& data = places.all_data;
  const std::string use =
      fmt::format("it fetches {} to use {}", bytes(data.fetched_bytes()), bytes(data.used_bytes));
  const std::vector<Place> first = ranked(places.data, 1);
  if (!first.empty() && is_shown(first.front().extra_ns) && first.front().name.starts_with(".got"))
    return fmt::format(
        "{}. The costliest is the table through which {} calls functions. Link it statically, or with "
        "-Bsymbolic-functions.",
        use, one_line(first.front().library));
  return 2 * data.used_bytes < data.fetched_bytes()
             ? fmt::format("{}. Pack what one call uses into fewer lines{}.", use,
                           beginning_with(places.data))
             : fmt::format("{}, so packing gains little. Use less data, or ask for it earlier{}.", use,
                           beginning_with(places.data));
}

std::string advice_on_translations(const Places& places) {
  const auto spare_pages = [](const Extent& extent) { return extent.pages - least_pages(extent); };
  const bool is_code = spare_pages(places.all_code) > spare_pages(places.all_data);
  const Extent& extent = is_code ? places.all_code : places.all_data;
  if (extent.pages < 2) return "it uses so few pages that there is little to gain.";
  if (extent.pages < 2 * least_pages(extent))
    return fmt::format("it fills its {} well, so only huge pages would need fewer.",
                       counted(extent.pages, "page"));
  return fmt::format("its {} has {}, which would fit on {}. {} them together, or use huge pages.",
                     is_code ? "code" : "data", lines_on_pages(extent), least_pages(extent),
                     is_code ? "Link" : "Allocate");
}

std::string advice_on_code(const Places& places, const std::filesystem::path& order_file) {
  std::string advice = fmt::format("it runs {}. Make the path shorter.", bytes(places.all_code.used_bytes));
  if (places.functions.empty()) return "make the path shorter.";

  std::map<std::string, std::uint64_t> lines_by_file;
  for (const Place& function : places.functions) lines_by_file[function.library] += function.extent.lines;
  const auto& [file, lines] =
      *std::ranges::max_element(lines_by_file, {}, [](const auto& one) { return one.second; });
  if (lines_by_file.size() > 1 && !file.empty() && 2 * lines > places.all_code.lines)
    advice += fmt::format(" Most of it is in {}.", one_line(file));
  if (order_file.empty() || places.all_code.pages < 2 * least_pages(places.all_code)) return advice;
  return advice + fmt::format(
                      " To link its {} side by side, build them into one file with -ffunction-sections and "
                      "-fuse-ld=lld {}",
                      counted(places.functions.size(), "function"),
                      shell_word("-Wl,--symbol-ordering-file=" + order_file.native()));
}

std::string advice_on_branches(const Causes& causes) {
  if (is_shown(causes.targets_ns) && 2 * causes.targets_ns.value > causes.extra_of(Cause::branches).value) {
    return "the CPU has forgotten where they lead. Take fewer jumps and calls, by inlining or a "
           "profile-guided "
           "build.";
  }
  return "the CPU has forgotten which way they go. Replace those that depend on the data by arithmetic or "
         "tables.";
}

}  // namespace

std::string describe_total(const Explanation& explanation) {
  const Causes& causes = explanation.causes;
  const double slowed_ns = causes.warm_ns + causes.total_ns.value;
  const std::string interval = format_interval(causes.total_ns, Column::Unit::ns);
  return fmt::format("{} takes {} when warm and {} {}: {:.2f} times, or {} more{}.",
                     one_line(explanation.title), format_ns(causes.warm_ns), format_ns(slowed_ns),
                     one_line(explanation.after), slowed_ns / causes.warm_ns,
                     format_ns(causes.total_ns.value), interval.empty() ? "" : " (" + interval + ")");
}

std::vector<std::string> describe_causes(const Explanation& explanation) {
  const Causes& causes = explanation.causes;
  if (causes.finding == Causes::Finding::nothing)
    return {"There is nothing to explain: it is hardly slower, if at all."};
  if (explanation.lacking_ns > 0) {
    return {fmt::format("There was no time to find the causes; give rib explain a --budget of {:.0f}s.",
                        std::ceil(explanation.lacking_ns / 1e9))};
  }
  if (causes.finding == Causes::Finding::unclear)
    return {
        "No slowdown is shown, so there is nothing to explain yet; more --runs would narrow the interval."};
  std::vector<std::string> parts;
  for (const Cause cause : causes.shown()) {
    parts.push_back(
        fmt::format("{} {}", cause_names[static_cast<std::size_t>(cause)], percent(causes.share_of(cause))));
  }
  if (parts.empty()) return {"No intervention showed a cause."};
  std::vector lines = {"The extra time is due to: " + join(parts, ", ") + "."};
  if (causes.not_told_apart() >= 0.005)
    lines.back() += fmt::format(" The other {} could not be told apart.", percent(causes.not_told_apart()));
  constexpr double least_learnt = 0.25;
  if (explanation.facts.has_one_path && explanation.facts.calls > 1 && is_shown(causes.learnt_ns) &&
      causes.learnt_ns.value > least_learnt * causes.warm_ns &&
      causes.share_of(Cause::branches) >= large_share) {
    lines.push_back(
        fmt::format("The warm time is too kind if real inputs vary: every call takes one path, and without "
                    "the predictor's "
                    "memory of it a warm call takes {} more.",
                    format_ns(causes.learnt_ns.value)));
  }
  return lines;
}

std::vector<std::string> describe_losses(const Explanation& explanation) {
  if (!explanation.not_sampled.empty())
    return {"Its functions have no times, since " + one_line(explanation.not_sampled) + "."};
  const Losses& losses = explanation.losses;
  if (losses.functions.empty()) return {};
  const double total_ns = explanation.causes.total_ns.value;
  std::vector<std::string> lines = {
      "These paths lose most. Each holds its last function, and the lesser calls that it makes."};
  for (const Losses::Path& path : losses.paths) {
    const Estimate share = path.place.extra_ns.times(1 / total_ns);
    if (!is_shown(share) && share.value < named_path_share) continue;
    lines.push_back(fmt::format("{:>4} in {}{}", percent(std::min(share.value, 1.0)), chain_of(path),
                                is_shown(share) ? "" : ", which may be noise; more --runs would tell"));
  }
  double kernel_ns = 0;
  for (const Losses::Function& function : losses.functions) kernel_ns += function.kernel_ns;
  if (kernel_ns >= 0.01 * total_ns) {
    lines.push_back(fmt::format(
        "The kernel has {} of the extra time. That counts for the functions that made the system calls, "
        "above all {}.",
        percent(std::min(kernel_ns / total_ns, 1.0)),
        short_function_name(
            std::ranges::max_element(losses.functions, {}, &Losses::Function::kernel_ns)->place.name)));
  }
  return lines;
}

std::vector<std::string> describe_footprint(const Explanation& explanation) {
  if (!explanation.is_traced) return {};
  const trace::Footprint::Facts& facts = explanation.facts;
  const Places& places = explanation.places;
  std::vector<std::string> lines;
  if (!places.functions.empty()) {
    lines.push_back(fmt::format("A call runs {} in {}. Its code is {}, and its data {}.",
                                counted(facts.executed, "instruction"),
                                counted(places.functions.size(), "function"), lines_on_pages(places.all_code),
                                lines_on_pages(places.all_data)));
  }
  if (!places.functions.empty() && explanation.phases > 1) {
    lines.push_back(
        fmt::format("The times are this phase's, but all lines and pages are those of its {} together.",
                    counted(explanation.phases, "phase")));
  }
  std::map<std::string, std::size_t> unnamed;
  for (const Place& function : places.functions) {
    if (function.symbol.empty() && !function.library.empty() && !function.name.starts_with(".plt"))
      ++unnamed[function.library];
  }
  for (const auto& [library, count] : unnamed)
    lines.push_back(fmt::format("{} is stripped, so addresses stand for the names of {}.", one_line(library),
                                counted(count, "function")));
  if (facts.end != trace::End::complete) {
    lines.push_back(why_it_ends(facts));
  } else if (facts.coverage < 0) {
    lines.emplace_back(
        "There was time to trace only one call. If others touch other memory, that counts as other.");
  } else if (facts.coverage < 0.99) {
    lines.push_back(
        fmt::format("Calls differ. That is the union of {}, which covers {} of a new call's lines; the rest "
                    "counts as other.",
                    facts.calls, percent(facts.coverage)));
  }
  if (facts.system_calls > 0) {
    lines.push_back(
        fmt::format("It makes {}. The kernel's code and data are not traced, so their cause is mostly other.",
                    counted(facts.system_calls, "system call")));
  }
  if (facts.other_threads > 0) lines.emplace_back("It has other threads, which are not traced.");
  return lines;
}

std::string linker_order(const Explanation& explanation) {
  if (std::ranges::count(explanation.causes.shown(large_share), Cause::code) == 0) return "";
  std::string symbols;
  for (const Place& function : explanation.places.functions) {
    if (!function.symbol.empty()) symbols += one_line(function.symbol) + '\n';
  }
  return symbols;
}

std::vector<std::string> advise(const Explanation& explanation, const std::filesystem::path& order_file) {
  std::vector<std::string> lines;
  const std::vector<Losses::Path>& paths = explanation.losses.paths;
  if (!paths.empty() && is_shown(paths.front().place.extra_ns))
    lines.push_back(advice_on_path(paths.front()));
  for (const Cause cause : explanation.causes.shown(large_share)) {
    const std::string advice =
        cause == Cause::data           ? advice_on_data(explanation.places)
        : cause == Cause::code         ? advice_on_code(explanation.places, order_file)
        : cause == Cause::translations ? advice_on_translations(explanation.places)
        : cause == Cause::branches
            ? advice_on_branches(explanation.causes)
            : "they had gone to sleep. Try narrower vectors, or use the units shortly before the call.";
    lines.push_back(fmt::format("For {}: {}", cause_names[static_cast<std::size_t>(cause)], advice));
  }
  return lines;
}

}  // namespace rib::explain
