#include "report/page.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/text.hpp"
#include "base/units.hpp"
#include "report/answer_pictures.hpp"
#include "report/distinction.hpp"
#include "report/experiment_charts.hpp"
#include "report/findings_section.hpp"
#include "report/gnuplot.hpp"
#include "report/html.hpp"
#include "report/probe_report.hpp"
#include "report/profile_report.hpp"
#include "report/summary_table.hpp"
#include "report/templates.hpp"

namespace rib {
namespace {

constexpr std::size_t most_open_rows = 30;
constexpr std::size_t most_rows = 2000;
constexpr std::size_t most_open_pictures = 3;
constexpr std::size_t most_open_sentences = 8;

std::string entry(std::string_view term, const std::string& html) {
  return html.empty() ? "" : fmt::format("<dt>{}</dt><dd>{}</dd>\n", term, html);
}

std::string folded(const std::string& label, const std::string& html) {
  return fmt::format("<details>{}{}</details>\n", html_element("summary", label), html);
}

std::string folded_table(Table table, std::string_view command) {
  const std::size_t rows = table.rows.size();
  table.rows.resize(std::min(rows, most_rows));
  return folded(rows > most_rows
                    ? fmt::format("Table: the first {} of {} rows; {} has all", most_rows, rows, command)
                    : "Table: " + counted(rows, "row"),
                html_table(table));
}

std::string question_of(const AnswerRecord& answer) {
  static const std::map<std::string, std::pair<std::string, std::string>> questions = {
      {"ab", {"Which is faster: ", "?"}},
      {"bench", {"How much slower are the benchmarks of ", " when they are not warm?"}},
      {"explain", {"Why is ", " slower?"}},
      {"predict", {"What will a neighbour cost ", "?"}},
      {"sensitivity", {"What is ", " sensitive to?"}},
      {"watch", {"What does sharing cost inside ", "?"}}};
  const auto known = questions.find(answer.study);
  return known == questions.end() ? answer.subject
                                  : known->second.first + answer.subject + known->second.second;
}

/// "3 rows failed: reason", for each reason.
std::vector<std::string> gaps_of(const ExperimentSummary& summary) {
  std::map<std::pair<std::string, std::string>, std::size_t> counts;
  for (const PointSummary& row : summary.rows) {
    if (row.status != status::ok) ++counts[{row.status, row.reason}];
  }
  std::vector<std::string> gaps;
  gaps.reserve(counts.size());
  for (const auto& [cause, rows] : counts)
    gaps.push_back(fmt::format("{} {}: {}", counted(rows, "row"), cause.first, cause.second));
  return gaps;
}

class PageMaker {
 public:
  PageMaker(const Store& store, std::vector<ProfileRun> profiles, Calibration calibration)
      : summaries_(summarise(store, calibration)),
        probes_(latest_probes(store.probes())),
        profiles_(summarise_profiles(std::move(profiles))),
        answers_(store.answers()) {
    // The answer of a study speaks for the experiments that it built.
    const auto of_studies = std::ranges::stable_partition(
        summaries_, [](const ExperimentSummary& one) { return one.experiment.origin == Origin::user; });
    own_count_ = summaries_.size() - of_studies.size();
  }

  Page make(const std::string& title) {
    const std::span own = std::span(summaries_).first(own_count_);
    std::string body = html_element("h1", title);
    for (const AnswerRecord& record : answers_) body += answer(record);
    body += html_findings(own);
    for (const ProfileSummary& summary : profiles_) body += profile(summary);
    for (const ExperimentSummary& summary : own) body += experiment(summary);
    body += machines() + study_experiments();
    return {fmt::format(
                "<!doctype html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
                "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
                "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; img-src data:; "
                "style-src 'unsafe-inline'\">\n{}<style>\n{}</style></head><body>\n{}</body></html>\n",
                html_element("title", title), embedded_text(report_templates(), "page.css"), body),
            missing_pictures_};
  }

 private:
  std::string answer(const AnswerRecord& record) {
    const std::span sentences(record.sentences);
    const std::size_t told =
        sentences.size() > most_open_sentences ? most_open_sentences - 2 : sentences.size();
    std::string html = html_element("h2", question_of(record)) +
                       html_element("small", fmt::format("rib {}, on {} at {}", record.study,
                                                         record.machine.name, record.started)) +
                       "<div class=\"answer\">" + html_list(sentences.first(told)) + "</div>\n" +
                       pictures(pictures_of(record));
    if (told < sentences.size()) html += folded("More on that", html_list(sentences.subspan(told)));
    Table table{record.columns, record.rows};
    drop_empty_columns(table);
    return html + folded_table(std::move(table), "rib summary --answers");
  }

  std::string study_experiments() {
    const std::span built = std::span(summaries_).subspan(own_count_);
    if (built.empty()) return "";
    std::string html;
    for (const ExperimentSummary& summary : built) {
      const Table table = readable_summary(summary);
      html += html_element("h3", name_among(summary.experiment, built)) + html_list(gaps_of(summary)) +
              folded_table(table, "rib summary");
    }
    return "<h2>The studies' measurements</h2>\n" + folded(counted(built.size(), "experiment"), html);
  }

  std::string machines() {
    std::map<std::string, std::pair<MachineRecord, WorkerRecord>> latest;
    for (const ProbedMachine& probe : probes_) latest[probe.machine.name].first = probe.machine;
    for (const ProfileSummary& summary : profiles_)
      latest[summary.latest().machine.name].first = summary.latest().machine;
    for (const ExperimentSummary& summary : summaries_) {
      auto& [machine, worker] = latest[summary.experiment.machine.name];
      machine = summary.experiment.machine;
      if (summary.last_worker.started >= worker.started) worker = summary.last_worker;
    }
    std::string html;
    for (const auto& [name, records] : latest) html += machine(records.first, records.second);
    return html + probes();
  }

  std::string machine(const MachineRecord& record, const WorkerRecord& worker) {
    std::string facts = entry(
        "Processor",
        escape_html(fmt::format("{} {} ({}), {} pages", record.cpu_model, record.core_type,
                                record.architecture, format_bytes(static_cast<double>(record.page_bytes)))));
    std::vector<std::string> caches;
    caches.reserve(record.caches.size());
    for (const MachineRecord::Cache& cache : record.caches) {
      caches.push_back(
          fmt::format("{} {}{}, used by CPU {}", cache.name, format_bytes(static_cast<double>(cache.bytes)),
                      cache.ways > 0 ? fmt::format(", {} ways", cache.ways) : "", cache.shared_by));
    }
    facts += entry("Caches", caches.empty() ? "unknown: the machine declares none" : html_list(caches));
    if (!worker.started.empty()) {
      facts += entry("Timer", fmt::format("steps by {}; an empty region takes {}",
                                          format_ns(worker.step_ticks / worker.ticks_per_ns),
                                          format_ns(worker.floor_ticks / worker.ticks_per_ns)));
      facts += entry("Last run", escape_html(fmt::format("{} on CPU {}; Linux {}, huge pages {}; RIB {}",
                                                         worker.started, worker.cpu, worker.kernel,
                                                         worker.huge_page_policy, worker.release)));
    }
    return html_element("h2", "Machine " + record.name) + "<dl>\n" + facts + "</dl>\n";
  }

  std::string probes() {
    if (probes_.empty())
      return html_element("small", "To add a machine's measured geometry, run rib probe -o STORE.");
    const Table table = readable_probes(probes_);
    return html_element("h2", table.caption[0]) + html_list(std::span(table.caption).subspan(1)) +
           html_table(table) + folded("The curves behind it", pictures(probe_charts(probes_)));
  }

  std::string pictures(std::span<const Chart> charts) {
    std::string open;
    std::string rest;
    try {
      for (std::size_t i = 0; i < charts.size() && missing_pictures_.empty(); ++i) {
        (i < most_open_pictures ? open : rest) += html_picture(chart_svg(charts[i]), charts[i].title);
      }
    } catch (const std::runtime_error& error) {
      missing_pictures_ = error.what();
    }
    if (!missing_pictures_.empty()) return html_element("p", "No pictures: " + missing_pictures_);
    return rest.empty() ? open
                        : open + folded(counted(charts.size() - most_open_pictures, "more picture"), rest);
  }

  std::string experiment(const ExperimentSummary& summary) {
    const ExperimentRecord& record = summary.experiment;
    Table table = readable_summary(summary);
    std::vector<std::string> settings(table.caption.begin() + (record.purpose.empty() ? 1 : 2),
                                      table.caption.end());
    settings.push_back(fmt::format("each run: {} after {} of warm-up; seed {}",
                                   counted(static_cast<std::size_t>(record.repeats), "repeat"), record.warmup,
                                   record.seed));
    std::string html = fmt::format("<h2 id=\"experiment-{}\">{}</h2>\n", record.id, escape_html(record.name));
    html += html_element("small", fmt::format("{}, variant {}", record.machine.name, record.variant));
    html +=
        fmt::format("<dl>\n{}{}{}{}</dl>\n", entry("Purpose", escape_html(record.purpose)),
                    entry("Parameters", html_list(settings)), entry("Expected", escape_html(record.expect)),
                    entry("Published", escape_html(record.published)));
    html += pictures(experiment_charts(summary));

    std::vector<std::string> warnings = gaps_of(summary);
    std::ranges::copy(flag_notes({&summary, 1}), std::back_inserter(warnings));
    if (!warnings.empty()) html += "<div class=\"warnings\">" + html_list(warnings) + "</div>\n";

    html += folded_table(std::move(table), "rib summary");
    std::string source = record.source;
    for (const std::string& assignment : record.overrides) source += "\n# --set " + assignment;
    return source.empty() ? html : html + folded("Experiment file", html_element("pre", source));
  }

  std::string profile(const ProfileSummary& summary) {
    std::string html;
    for (const Table& table : readable_profile(summary, most_rows)) {
      html += html_element(html.empty() ? "h2" : "h3", table.caption[0]) +
              html_list(std::span(table.caption).subspan(1));
      if (table.rows.empty()) continue;
      Table worst = table;
      worst.rows.resize(std::min(table.rows.size(), most_open_rows));
      html += html_table(worst);
      if (table.rows.size() > most_open_rows)
        html += folded("All " + counted(table.rows.size(), "row"), html_table(table));
    }
    const std::vector<std::string> notes = profile_notes({&summary, 1});
    if (!notes.empty()) html += "<div class=\"warnings\">" + html_list(notes) + "</div>\n";
    return html + pictures(profile_charts(summary));
  }

  std::vector<ExperimentSummary> summaries_;
  std::vector<ProbedMachine> probes_;
  std::vector<ProfileSummary> profiles_;
  std::vector<AnswerRecord> answers_;
  std::size_t own_count_ = 0;  ///< the first so many summaries are of experiment files
  std::string missing_pictures_;
};

}  // namespace

Page make_page(const Store& store, const std::string& title, std::vector<ProfileRun> profiles,
               Calibration calibration) {
  return PageMaker(store, std::move(profiles), calibration).make(title);
}

}  // namespace rib
