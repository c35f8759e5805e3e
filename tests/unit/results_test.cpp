// From samples with known values, through the store, to tables and pictures.

#include <bit>
#include <sstream>

#include "base/errors.hpp"
#include "base/files.hpp"
#include "base/process.hpp"
#include "report/experiment_charts.hpp"
#include "report/export.hpp"
#include "report/gnuplot.hpp"
#include "report/headline.hpp"
#include "report/page.hpp"
#include "report/scale.hpp"
#include "report/summary_table.hpp"
#include "report/time_finding.hpp"
#include "run/slurm.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/program.hpp"

namespace rib::test {
namespace {

/// Sizes 0, 1, 4 and 16 KiB against 1 and 16 lanes, with the figure "extents".
class Sweep {
 public:
  explicit Sweep(Store& store, const std::string& name = "E", const std::string& machine = "m")
      : store_(store), machine_{.name = machine} {
    const ExperimentRecord record{
        .machine = {.name = machine, .caches = {{"L1d", 4096}}},
        .name = name,
        .variant = "v",
        .purpose = name,
        .parameters = {parameter_column("interfere1", "accessed", Part::interferer, Column::Unit::bytes),
                       parameter_column("interfere1", "lanes", Part::interferer)},
        .figures = {"extents"}};
    ids_ = store.add_experiment(record, 8, [](std::size_t i) {
      return PointRecord{.parameters = {std::array{0L, 1024L, 4096L, 16384L}[i / 2], i % 2 == 0 ? 1L : 16L},
                         .phases = {"main"},
                         .key = std::to_string(i)};
    });
  }

  /// A run of each point, at 2 ticks a nanosecond. Sample i of 101 has a baseline of (i + 1) * `unit` ticks,
  /// is measured at three times that, and idles at twice.
  void add_run(const std::string& uid, std::uint64_t unit = 1000) {
    std::vector<std::uint64_t> words;
    for (std::uint64_t i = 1; i <= 101; ++i) {
      for (const std::uint64_t factor : {3U, 1U, 2U})
        words.insert(words.end(), {factor * i * unit, 10, 500, std::bit_cast<std::uint64_t>(7.5)});
    }
    std::vector<NewMeasurement> measurements(8);
    for (std::size_t i = 0; i < measurements.size(); ++i) {
      measurements[i] = {
          ids_.points[i],
          {.status = "ok", .worker = {.uid = uid + std::to_string(i), .started = "now", .ticks_per_ns = 2}}};
      for (const char* role : {"measured", "baseline", "idle"}) {
        const std::size_t offset = 4 * measurements[i].series.size();
        measurements[i].series.push_back({{.phase = "main", .arm = role, .samples = 101},
                                          std::span(words).subspan(offset),
                                          12,
                                          {"extents"}});
      }
    }
    store_.add_measurements(measurements, machine_, {{"plan", uid}});
  }

 private:
  Store& store_;
  MachineRecord machine_;
  Store::Ids ids_;
};

std::string printed(const Table& table, Format format) {
  std::ostringstream out;
  write_table(out, table, format);
  return out.str();
}

std::vector<CsvRow> summary_rows(const Store& store) {
  return parse_csv(printed(summary_table(summarise(store)), Format::csv));
}

TEST_CASE("known samples give the known summary, export and view") {
  const Session session;
  Store store = Store::open_or_create(session.path("s.db"));
  Sweep sweep(store);
  sweep.add_run("a", 1000);
  sweep.add_run("b", 4000);

  CsvRow row = summary_rows(store).at(3);
  for (const auto& [column, value] : CsvRow{{"interfere1.accessed", "1024"},
                                            {"interfere1.lanes", "16"},
                                            {"status", "ok"},
                                            {"runs", "2"},
                                            {"samples", "202"},
                                            {"ns", "153000"},
                                            {"mean_ns", "191250"},
                                            {"p99_ns", "593940"},
                                            {"ns_per_op", "15300"},
                                            {"baseline_ns", "51000"},
                                            {"slowdown", "3"},
                                            {"slowdown_low", "3"},
                                            {"idle_slowdown", "2"},
                                            {"interfere_ns", "250"},
                                            {"extents", "7.5"}}) {
    INFO(column);
    CHECK(row[column] == value);
  }

  std::ostringstream exported;
  export_samples(exported, store, Format::csv);
  const std::vector<CsvRow> samples = parse_csv(exported.str());
  REQUIRE(samples.size() == 8 * 2 * 3 * 101);
  for (const auto& [column, value] : samples.back()) {
    INFO(column);
    CHECK(session.query(
              "s.db",
              "SELECT CASE typeof(x) WHEN 'real' THEN printf('%g', x) ELSE x END FROM (SELECT \"" + column +
                  "\" AS x FROM samples WHERE \"interfere1.accessed\" = 16384 AND \"interfere1.lanes\" = 16 "
                  "AND run = 2 AND role = 'idle' AND sample = 101)") == value);
  }
  CHECK(samples.back().at("ns") == "404000");
}

TEST_CASE("one sample, or a baseline of zero, gives null and never NaN") {
  const TemporaryFolder folder;
  Store store = Store::open_or_create(folder / "s.db");
  Sweep(store).add_run("a", 0);
  const std::string json = printed(summary_table(summarise(store)), Format::json);
  CHECK_THAT(json, Says(R"("ns": 0, "ns_low": null)") && Says(R"("slowdown": null)") && !Says("nan") &&
                       !Says("inf"));
}

TEST_CASE("merging adds each run once and keeps machines apart") {
  const Session session;
  Store first = Store::open_or_create(session.path("1.db"));
  Store second = Store::open_or_create(session.path("2.db"));
  Sweep(first).add_run("a", 1000);
  Sweep(second, "E", "other").add_run("b", 9000);
  Sweep(second).add_run("c", 4000);
  second.add_probe({"p", {.name = "third"}, "now", "{}"});

  CHECK(first.merge(session.path("2.db")) == 16);
  CHECK(first.merge(session.path("2.db")) == 0);
  CHECK(first.merge(session.path("1.db")) == 0);
  CHECK(second.merge(session.path("1.db")) == 8);

  std::vector<CsvRow> rows = summary_rows(first);
  REQUIRE(rows.size() == 16);
  CHECK(rows[0]["machine"] + " " + rows[0]["runs"] + " " + rows[0]["ns"] == "m 2 153000");
  CHECK(rows[8]["machine"] + " " + rows[8]["runs"] + " " + rows[8]["ns"] == "other 1 688500");
  CHECK(session.query(
            "1.db", "SELECT count(DISTINCT run) || ' ' || count(extents) FROM samples WHERE machine = 'm'") ==
        "2 4848");
  CHECK(session.query("1.db", "PRAGMA foreign_key_check").empty());
  CHECK(first.probes().at(0).machine.name == "third");
  CHECK(first.state("m") == State{{"plan", "a"}});
}

TEST_CASE("a file that is not a whole store of ours is refused and left as it is") {
  const Session session;
  {
    Store store = Store::open_or_create(session.path("good.db"));
    Sweep(store).add_run("a");
  }
  const std::string good = read_file(session.path("good.db"));
  session.write("newer.db", good);
  Database(session.path("newer.db"), false).execute("PRAGMA user_version = 99");
  Database(session.path("foreign.db"), true).execute("CREATE TABLE notes (text)");
  session.write("text.db", "my notes\n");
  session.write("half.db", good.substr(0, good.size() / 2));
  session.write("short.db", good.substr(0, good.size() - 10));
  session.write("stub.db", good.substr(0, 50));

  for (const auto& [name, message] : CsvRow{{"newer.db", "use a newer RIB"},
                                            {"foreign.db", "not a RIB store"},
                                            {"text.db", "not a RIB store"},
                                            {"half.db", "truncated"},
                                            {"short.db", "truncated"},
                                            {"stub.db", "truncated"}}) {
    INFO(name);
    const std::filesystem::path path = session.path(name);
    const std::string before = read_file(path);
    CHECK_THROWS_WITH(Store::open(path), Says(message));
    CHECK_THROWS_AS(Store::open_or_create(path), InputError);
    CHECK(read_file(path) == before);
  }
}

TEST_CASE("text stays text in every table format") {
  const Table table{{{"name"}, {"n"}},
                    {{"a,\"b\"", -1L}, {"=1+1", 0.5}, {" @x", true}, {"<b>|`L1_miss`\n", Cell()}}};
  CHECK(printed(table, Format::csv) ==
        "name,n\n\"a,\"\"b\"\"\",-1\n\"'=1+1\",0.5\n\"' @x\",true\n\"<b>|`L1_miss`\n\",\n");
  CHECK_THAT(printed(table, Format::json),
             Says(R"({"name": "=1+1", "n": 0.5})") && Says(R"({"name": "<b>|`L1_miss`\n", "n": null})"));
  CHECK_THAT(printed(table, Format::markdown), Says(R"(| &lt;b>\|\`L1_miss\` )"));
  CHECK(printed({{{"name"}}}, Format::json) == "[]\n");
}

const std::string awkward =
    "a,\"b\" L1_miss <b>&amp; `touch ran` $(touch ran) 'x' 100%s @y \\n\n!touch ran\n\u00e9";

TEST_CASE("a comparison of times says which choice is fastest, and only where that is sure") {
  ExperimentSummary summary{{.parameters = {parameter_column("measure", "workload", Part::measured),
                                            parameter_column("measure", "entries", Part::measured)}}};
  const auto add = [&](const char* workload, std::int64_t entries, double ns) {
    summary.rows.push_back({.parameters = {workload, entries}, .phase = "main", .ns = {ns, ns - 5, ns + 5}});
  };
  add("tree", 4, 40);
  add("hash", 4, 45);
  CHECK_THAT(describe_times(summary), Says("no workload is surely the fastest"));
  add("tree", 64, 200);
  add("hash", 64, 50);
  CHECK(describe_times(summary) ==
        "of 2 settings, the fastest workload is hash in 1, not sure in 1; one call takes from 40.0 ns "
        "(workload tree, entries 4) to 200 ns (workload tree, entries 64)");
}

TEST_CASE("text stays text in pictures, pages and job scripts") {
  const Session session;
  Store store = Store::open_or_create(session.path("s.db"));
  Sweep(store, awkward).add_run("a");

  std::vector<Chart> charts = experiment_charts(summarise(store).at(0));
  charts.push_back(
      {.name = "<touch ran", .categories = {"100%s `id`"}, .curves = {{"<b>&#x<`touch ran`", {{0, {1}}}}}});
  const auto pictures = write_charts(charts, session.path(), "svg");
  CHECK_THAT(
      read_file(pictures.at(0)),
      Says("a,\"b\" L1_miss &lt;b>&amp;amp; `touch ran` $(touch ran) 'x' 100%s @y \\n !touch ran \u00e9"));
  CHECK_THAT(read_file(pictures.at(1)), Says("100%s `id`") && !Says("&#x") && !Says("<b>"));

  const std::string html = make_page(store, awkward).html;
  CHECK_THAT(html,
             Says("L1_miss &lt;b&gt;&amp;amp;") && !Says("<b>") && !Says("<script") && !Says("src=\"http"));

  const ArrayJob job{{"printf", "%s|", awkward}, session.path(), session.path("."), 3};
  CHECK(run_process({"env", "SLURM_ARRAY_TASK_ID=2", "sh"}, batch_script(job), session.path()).status == 0);
  CHECK(read_file(session.path("2.log")) ==
        awkward + "|--resume|--shard|2/3|--output|" + (job.parts / "2.db").native() + "|");
  CHECK(!session.has("ran"));
}

TEST_CASE("a sweep is drawn with its amount along x, a curve for each other value, and the caches marked") {
  const TemporaryFolder folder;
  Store store = Store::open_or_create(folder / "s.db");
  Sweep(store).add_run("a");
  const std::vector<Chart> charts = experiment_charts(summarise(store).at(0));
  REQUIRE(charts.size() == 1);
  const Chart& chart = charts[0];
  CHECK(chart.x.label == "amount trashed");
  REQUIRE(chart.curves.size() == 2);
  CHECK(chart.curves[1].name == "16");
  CHECK(chart.curves[1].dots.at(3).y.value == Approx(3));
  CHECK(chart.curves[1].dots.at(3).idle == Approx(2));
  CHECK(chart.marks.at(0).label == "L1d");
  const std::vector<Tick> ticks = XScale(chart).ticks();
  REQUIRE(ticks.size() == 4);
  CHECK(ticks[0].label + ", " + ticks[3].label == "0, 16 KiB");
  CHECK(ticks[3].position - ticks[2].position == ticks[2].position - ticks[1].position);
}

TEST_CASE("long labels lose their middle, and no part of a character") {
  const Session session;
  std::string name = "begin";
  for (int i = 0; i < 40; ++i) name += "\u00e9";
  const std::vector<Chart> charts = {{.name = "c", .curves = {{name + "/end", {{0, {1}}}}}}};
  CHECK_THAT(read_file(write_charts(charts, session.path(), "svg").at(0)),
             Says("begin\u00e9") && Says("\u00e9...\u00e9") && Says("\u00e9/end"));
}

TEST_CASE("an interval that reaches zero is still drawn on a logarithmic axis") {
  const auto strokes = [](double low) {
    const std::string svg = chart_svg({.curves = {{"", {{1, {10, low, 20}}, {2, {1000, 900, 1100}}}}}});
    return std::ranges::count(svg, 'M');
  };
  constexpr int bar_with_two_ends = 3;
  CHECK(strokes(0) >= strokes(unknown) + bar_with_two_ends);
  CHECK(strokes(-5) == strokes(0));
}

TEST_CASE("a finding whose own interval excludes 1 says why it is still unclear") {
  ExperimentSummary summary{{.name = "E", .parameters = {{"measure.size"}}}};
  for (std::int64_t size = 0; size < 50; ++size) {
    PointSummary& row = summary.rows.emplace_back(PointSummary{{size}, "main", "ok"});
    for (const double slowdown : {size == 0 ? 18.0 : 0.9, size == 0 ? 19.0 : 1.1})
      row.runs.push_back({.ns = 1000, .baseline_ns = 1000 / slowdown, .slowdown = slowdown});
    combine_runs(row, 0);
  }
  const Headline headline = headline_of(rank_findings({&summary, 1}).at(0));
  CHECK(headline.rank == Finding::Rank::unclear);
  CHECK_THAT(headline.text, Says("18.49") && Says("by chance"));
}

TEST_CASE("a summary of the latest runs leaves the earlier ones out") {
  const TemporaryFolder folder;
  Store store = Store::open_or_create(folder / "s.db");
  Sweep sweep(store);
  for (const std::string worker : {"a", "b", "c"}) sweep.add_run(worker);
  const ExperimentRecord experiment = store.experiments().at(0);
  CHECK(summarise(store, experiment, 8).rows.at(0).samples == 2 * 101);
  CHECK(summarise(store, experiment).rows.at(0).samples == 3 * 101);
}

TEST_CASE("any number of pieces fits one job array") {
  CHECK(usual_tasks(1) == 1);
  CHECK(usual_tasks(4) == 2);
  CHECK(usual_tasks(220) == 44);
  CHECK(usual_tasks(1'000'000) == 1000);
}

}  // namespace
}  // namespace rib::test
