#include "report/gnuplot.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "base/hash.hpp"
#include "base/output.hpp"
#include "base/process.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "report/scale.hpp"
#include "report/short_names.hpp"
#include "report/templates.hpp"

namespace rib {
namespace {

namespace fs = std::filesystem;

std::string number(double value) { return std::isfinite(value) ? fmt::format("{:.9g}", value) : "-"; }

/// gnuplot copies text into an SVG almost as it is, so the text must be fit for XML.
std::string fit_for_xml(std::string_view text) {
  using Json = nlohmann::json;
  std::string fit = Json::parse(Json(one_line(text)).dump(-1, ' ', false, Json::error_handler_t::replace));
  for (const char* const forbidden : {"\ufffe", "\uffff"}) fit = replace_all(fit, forbidden, "\ufffd");
  // These two would be taken for markup, so a zero-width space breaks them up.
  return replace_all(replace_all(fit, "&#", "&\u200b#"), "]]>", "]]\u200b>");
}

std::string label(const std::string& text, std::size_t most_bytes) {
  return gnuplot_string(shortened(text, most_bytes));
}

std::string tick_list(const std::vector<Tick>& ticks) {
  std::vector<std::string> entries(ticks.size());
  std::ranges::transform(ticks, entries.begin(), &Tick::label);
  entries = shortened_apart(entries, 28);
  // In a tick's label, % begins a format.
  for (std::size_t i = 0; i < ticks.size(); ++i)
    entries[i] = gnuplot_string(replace_all(entries[i], "%", "%%")) + " " + number(ticks[i].position);
  return "(" + join(entries, ", ") + ")";
}

std::string bar_data_of(const Chart& chart) {
  std::string data = "# A block for each part of the bar. Times are nanoseconds.\n# begin end\n";
  double end = 0;
  for (const Chart::Part& part : chart.parts) {
    const double begin = std::exchange(end, end + part.length);
    data += fmt::format("{} {}\n\n\n", number(begin), number(end));
  }
  return data;
}

std::string grid_data_of(const Chart& chart) {
  std::string data = "# column row value\n";
  for (std::size_t row = 0; row < chart.grid.size(); ++row) {
    for (std::size_t column = 0; column < chart.grid[row].values.size(); ++column)
      data += fmt::format("{} {} {}\n", column, row, number(chart.grid[row].values[column]));
  }
  return data;
}

std::string flame_data_of(const Chart& chart) {
  std::string data = "# A line for each box. Times are nanoseconds.\n# begin end depth shade\n";
  for (const Chart::Flame& box : chart.flames) {
    data += fmt::format("{} {} {} {}\n", number(box.begin), number(box.begin + box.length), box.depth,
                        Hash().add(box.name).value() % 97);
  }
  return data;
}

std::string data_of(const Chart& chart) {
  if (!chart.flames.empty()) return flame_data_of(chart);
  if (!chart.grid.empty()) return grid_data_of(chart);
  if (!chart.parts.empty()) return bar_data_of(chart);
  const XScale scale(chart);
  std::string data =
      "# A block for each curve, in the legend's order. Sizes are bytes, times nanoseconds.\n"
      "# position x y low high idle\n";
  for (std::size_t c = 0; c < chart.curves.size(); ++c) {
    // Side by side within a category, so that the intervals do not hide each other.
    const double shift =
        chart.categories.empty()
            ? 0
            : 0.6 * ((static_cast<double>(c) + 0.5) / static_cast<double>(chart.curves.size()) - 0.5);
    std::vector<Chart::Dot> dots = chart.curves[c].dots;
    std::ranges::sort(dots, {}, &Chart::Dot::x);
    for (const auto& [x, y, idle] : dots) {
      data += fmt::format("{} {} {} {} {} {}\n", number(scale.position(x) + shift), number(x),
                          number(y.value), number(y.low), number(y.high), number(idle));
    }
    data += "\n\n";
  }
  return data;
}

std::string axes_of(const Chart& chart) {
  const XScale x(chart);
  const YScale y(chart);
  const auto [left, right] = x.range();
  std::string script =
      fmt::format("set label {} at screen 0.015, 0.965 font \",14\"\n", label(chart.title, 80));
  script += fmt::format("set label {} at screen 0.015, 0.918 font \",10\" textcolor rgb \"#555555\"\n",
                        label(chart.subtitle, 125));
  script += fmt::format("set xlabel {}\nset ylabel {}\n", label(chart.x.label, 80), label(chart.y.label, 60));
  script += fmt::format("set xrange [{}:{}]\nset yrange [{}:{}]\n", number(left), number(right),
                        number(y.low), number(y.high));
  if (y.logarithmic) script += "set logscale y\n";
  constexpr std::size_t letters_across = 80;
  const bool slanted = std::ranges::any_of(chart.categories, [&](const std::string& name) {
    return std::min<std::size_t>(name.size(), 28) * chart.categories.size() > letters_across;
  });
  if (slanted && chart.categories.front().size() > 12) script += "set lmargin 20\n";  // it reaches leftwards
  script += fmt::format("set xtics font \",10\" {}{}\nset ytics font \",10\" {}\n",
                        slanted ? "rotate by 30 right " : "", tick_list(x.ticks()), tick_list(y.ticks));
  if (!chart.legend.empty()) script += fmt::format("set key title {} left\n", label(chart.legend, 36));
  if (chart.y.unit == Column::Unit::ratio) {
    script += "set arrow from graph 0, first 1 to graph 1, first 1 nohead linecolor rgb \"#999999\" back\n";
  }
  if (std::isfinite(chart.limit)) {
    script += fmt::format(
        "set arrow from graph 0, first {0} to graph 1, first {0} nohead dashtype 2 linewidth 1.5 linecolor "
        "rgb \"#c00000\" back\n"
        "set label {1} at graph 0.005, first {0} offset 0, 0.6 font \",10\" textcolor rgb \"#c00000\"\n",
        number(chart.limit), label(fmt::format("limit {:+.3g}%", 100 * (chart.limit - 1)), 24));
  }
  for (const Chart::Mark& mark : chart.marks) {
    const double at = x.position(mark.x);
    if (at < left || at > right) continue;
    script += fmt::format(
        "set arrow from {0}, graph 0 to {0}, graph 1 nohead dashtype 3 linecolor rgb \"#777777\" back\n"
        "set label {1} at {0}, graph 1.025 center font \",10\" textcolor rgb \"#555555\"\n",
        number(at), label(mark.label, 24));
  }
  return script;
}

std::string preamble(const std::string& format, int height) {
  return fmt::format("set terminal {} size 960,{} noenhanced font \"sans,11\" background \"white\"\n{}\n",
                     format == "png" ? "pngcairo" : "svg dynamic fontscale 1.25", height,
                     embedded_text(report_templates(), "chart.gp"));
}

/// The first part is grey. Each other keeps the colour of its place, whether or not the rest are drawn.
std::string bar_script_of(const Chart& chart, const std::string& format, const std::string& data) {
  double length = 0;
  for (const Chart::Part& part : chart.parts) length += part.length;
  const auto [unit_ns, unit] = time_unit(length);
  std::vector<std::string> plots;
  for (std::size_t p = 0; p < chart.parts.size(); ++p) {
    if (chart.parts[p].length < length / 200 && p > 0) continue;
    plots.push_back(fmt::format(
        "{0} index {1} using ($1/{2}):(0):($1/{2}):($2/{2}):(-1):(1) with boxxyerror {3} title {4}", data, p,
        number(unit_ns), p == 0 ? "linecolor rgb \"#bbbbbb\"" : fmt::format("linetype {}", p),
        label(chart.parts[p].name, 36)));
  }
  return preamble(format, 270) +
         fmt::format(
             "set label {} at screen 0.015, 0.93 font \",14\"\n"
             "set label {} at screen 0.015, 0.836 font \",10\" textcolor rgb \"#555555\"\n"
             "set xlabel {}\nset xrange [0:{}]\nset yrange [-1.3:1.3]\nunset ytics\nunset grid\nset border "
             "1\n"
             "set style fill solid noborder\nset key spacing 1\nplot {}\n",
             label(chart.title, 80), label(chart.subtitle, 125),
             label(fmt::format("{} ({})", chart.x.label, unit), 80), number(length / unit_ns),
             join(plots, ", \\\n     "));
}

/// Names and figures are left out where they would collide.
std::string grid_script_of(const Chart& chart, const std::string& format, const std::string& data) {
  constexpr std::size_t most_named = 40;
  constexpr std::size_t most_figured = 16;
  const std::size_t rows = chart.grid.size();
  const std::size_t columns = chart.categories.size();
  std::vector<Tick> victims;
  std::vector<Tick> neighbours;
  double top = 1.5;
  for (std::size_t row = 0; row < rows; ++row) {
    if (row % (1 + rows / most_named) == 0)
      victims.push_back({static_cast<double>(row), chart.grid[row].name});
    for (const double value : chart.grid[row].values) top = std::fmax(top, value);
  }
  for (std::size_t column = 0; column < columns; column += 1 + 2 * columns / most_named)
    neighbours.push_back({static_cast<double>(column), chart.categories[column]});
  const std::string figures =
      columns > most_figured || rows > most_named
          ? ""
          : fmt::format(R"(, {} using 1:2:(sprintf("%.2f", $3)) with labels font ",10" notitle)", data);
  return preamble(format, 250 + static_cast<int>(std::clamp<std::size_t>(36 * rows, 60, 720))) +
         fmt::format(
             "set label {} at screen 0.015, 1 offset 0, -1 font \",14\"\n"
             "set label {} at screen 0.015, 1 offset 0, -2.4 font \",10\" textcolor rgb \"#555555\"\n"
             "set xlabel {}\nset ylabel {}\nset xrange [-0.5:{}.5]\nset yrange [{}.5:-0.5]\n"
             "set xtics font \",10\" scale 0 rotate by 30 right {}\nset ytics font \",10\" scale 0 {}\n"
             "unset grid\nunset border\nunset colorbox\nset tmargin 4\nset lmargin 27\nset style fill solid "
             "noborder\n"
             "set cbrange [0:log({})]\nset palette defined (0 \"#f7f7f7\", 1 \"#f6c667\", 3 \"#e8743b\")\n"
             "plot {} using 1:2:(0.49):(0.48):(log($3)) with boxxyerror fillcolor palette notitle{}\n",
             label(chart.title, 80),
             label(fmt::format("{}; the darkest shade is {:.2f}", chart.subtitle, top), 125),
             label(chart.x.label, 80), label(chart.y.label, 60), columns - 1, rows - 1, tick_list(neighbours),
             tick_list(victims), number(top), data, figures);
}

/// A box has as much of its name as fits. Its shade only tells it from its neighbours.
std::string flame_script_of(const Chart& chart, const std::string& format, const std::string& data) {
  constexpr double letters_across = 124;
  constexpr int box_pixels = 20;
  double length = 0;
  std::size_t depth = 0;
  for (const Chart::Flame& box : chart.flames) {
    length = std::max(length, box.begin + box.length);
    depth = std::max(depth, box.depth + 1);
  }
  const auto [unit_ns, unit] = time_unit(length);
  std::string names;
  for (const Chart::Flame& box : chart.flames) {
    const auto letters = static_cast<std::size_t>(letters_across * box.length / length);
    if (letters < std::min<std::size_t>(box.name.size() + 1, 8)) continue;
    names += fmt::format("set label {} at {}, {}.5 offset 0.3, 0 font \"monospace,9\" front\n",
                         label(box.name, letters - 1), number(box.begin / unit_ns), box.depth);
  }
  return preamble(format, 150 + box_pixels * static_cast<int>(depth)) +
         fmt::format(
             "set label {} at screen 0.015, 1 offset 0, -1 font \",14\"\n"
             "set label {} at screen 0.015, 1 offset 0, -2.4 font \",10\" textcolor rgb \"#555555\"\n"
             "set xlabel {}\nset xrange [0:{}]\nset yrange [0:{}]\nunset ytics\nunset grid\nunset "
             "colorbox\nset border 1\n"
             "set tmargin 3.6\nset lmargin 2\nset rmargin 2\nset style fill solid border linecolor rgb "
             "\"white\"\n"
             "set cbrange [0:96]\nset palette defined (0 \"#f8dc9b\", 1 \"#f6b25c\", 2 \"#ef8f62\")\n{}"
             "plot {} using ($1/{}):3:($1/{}):($2/{}):3:($3+1):4 with boxxyerror linewidth 1 fillcolor "
             "palette notitle\n",
             label(chart.title, 80), label(chart.subtitle, 125),
             label(fmt::format("{} ({})", chart.x.label, unit), 80), number(length / unit_ns), depth, names,
             data, number(unit_ns), number(unit_ns), number(unit_ns));
}

/// `data` is a quoted file name or a data block.
std::string script_of(const Chart& chart, const std::string& format, const std::string& data) {
  if (!chart.flames.empty()) return flame_script_of(chart, format, data);
  if (!chart.grid.empty()) return grid_script_of(chart, format, data);
  if (!chart.parts.empty()) return bar_script_of(chart, format, data);
  const bool joined = chart.categories.empty();
  const YScale y(chart);
  std::vector<std::string> plots;
  std::vector<std::string> names(chart.curves.size());
  std::ranges::transform(chart.curves, names.begin(), &Chart::Curve::name);
  names = shortened_apart(names, 38);
  bool has_idle = false;
  for (std::size_t c = 0; c < chart.curves.size(); ++c) {
    const Chart::Curve& curve = chart.curves[c];
    const auto add = [&](std::string_view columns, std::string_view style, std::string_view rest) {
      plots.push_back(
          fmt::format("{} index {} using {} with {} linetype {} {}", data, c, columns, style, c + 1, rest));
    };
    if (std::ranges::any_of(curve.dots, [](const Chart::Dot& dot) { return std::isfinite(dot.idle); })) {
      add("1:6", joined ? "lines" : "points",
          joined ? "linewidth 1 dashtype 2 notitle" : "pointtype 2 notitle");
      has_idle = true;
    }
    if (std::ranges::any_of(curve.dots, [](const Chart::Dot& dot) { return dot.y.has_interval(); })) {
      // On a logarithmic axis gnuplot omits a bar that reaches 0, so the least certain would look certain.
      add(y.logarithmic ? fmt::format("1:3:($4 > 0 ? $4 : {}):5", number(y.low)) : "1:3:4:5", "yerrorbars",
          "linewidth 1 pointtype -1 notitle");  // a point of size 0 is a matrix that SVG viewers refuse
    }
    add("1:3", joined ? "linespoints" : "points",
        curve.name.empty() ? "notitle" : "title " + gnuplot_string(names[c]));
  }
  if (has_idle) {
    plots.push_back(
        fmt::format(R"(keyentry with {} linecolor rgb "#555555" title "idle control")",
                    joined ? "lines linewidth 1 dashtype 2" : "points pointtype 2 pointsize 0.6"));
  }
  return preamble(format, 540) + fmt::format("{}plot {}\n", axes_of(chart), join(plots, ", \\\n     "));
}

std::string run_gnuplot(const std::string& script, const fs::path& folder) {
  if (!program_exists("gnuplot"))
    throw std::runtime_error("drawing needs gnuplot; install the package gnuplot-nox");
  const ProcessResult result = run_process({"gnuplot", "--default-settings"}, script, folder);
  if (result.status != 0 || result.out.empty()) throw std::runtime_error("gnuplot failed: " + result.err);
  return result.out;
}

}  // namespace

std::string file_stem(std::string_view name) {
  std::string stem;
  for (const char letter : lower_case(name.substr(0, 120))) {
    const bool plain = std::isalnum(static_cast<unsigned char>(letter)) != 0;
    if (plain || (!stem.empty() && std::isalnum(stem.back()) != 0))
      stem += plain || letter == '.' ? letter : '-';
  }
  if (!stem.empty() && std::isalnum(stem.back()) == 0) stem.pop_back();
  return stem.empty() ? "plot" : stem;
}

std::string gnuplot_string(std::string_view text) {
  // Backquotes run commands even inside quotes, so all but the plainest bytes are written in octal. Versions
  // of gnuplot disagree on how many digits such an escape has, so it ends its string, and the next is joined
  // on.
  std::string quoted = "\"";
  for (const char letter : fit_for_xml(text)) {
    const auto byte = static_cast<unsigned char>(letter);
    const bool plain = std::isalnum(byte) != 0 || byte >= 0x80 ||
                       std::string_view(" .,:=()-_/+%<>").find(letter) != std::string_view::npos;
    quoted += plain ? std::string(1, letter) : fmt::format(R"(\{:03o}".")", byte);
  }
  return quoted + '"';
}

std::vector<fs::path> write_charts(std::span<const Chart> charts, const fs::path& folder,
                                   const std::string& format) {
  std::set<std::string> taken;
  std::vector<fs::path> pictures;
  std::vector<std::string> scripts;
  for (const Chart& chart : charts) {
    std::string stem = file_stem(chart.name);
    for (int copy = 2; !taken.insert(stem).second; ++copy)
      stem = fmt::format("{}-{}", file_stem(chart.name), copy);
    scripts.push_back(script_of(chart, format, gnuplot_string(stem + ".dat")));
    pictures.push_back(folder / fmt::format("{}.{}", stem, format));
    write_output(folder / (stem + ".dat"), data_of(chart));
    write_output(folder / (stem + ".gp"),
                 fmt::format("set output {}\n{}", gnuplot_string(pictures.back().filename().native()),
                             scripts.back()));
  }
  for (std::size_t i = 0; i < pictures.size(); ++i)
    write_output(pictures[i], run_gnuplot(scripts[i], folder));
  return pictures;
}

std::string chart_svg(const Chart& chart) {
  return run_gnuplot(fmt::format("$data << END\n{}END\n{}", data_of(chart), script_of(chart, "svg", "$data")),
                     ".");
}

}  // namespace rib
