#include "report/page.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/text.hpp"
#include "base/units.hpp"
#include "report/answer_section.hpp"
#include "report/distinction.hpp"
#include "report/experiment_charts.hpp"
#include "report/html.hpp"
#include "report/probe_report.hpp"
#include "report/profile_report.hpp"
#include "report/summary_table.hpp"
#include "report/templates.hpp"

namespace rib {
namespace {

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
    std::vector<PageSection> sections = answer_sections(answers_, painter_);
    for (const Finding& finding : rank_findings(own)) sections.push_back(experiment(finding, own));
    for (const ProfileSummary& summary : profiles_) sections.push_back(profile(summary));
    add_machines(sections);
    if (!probes_.empty()) sections.push_back(probes());
    if (own_count_ < summaries_.size()) sections.push_back(study_experiments());
    const std::string body = html_element("h1", title) + html_sections(sections);
    return {fmt::format(
                "<!doctype html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
                "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
                "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; img-src data:; "
                "style-src 'unsafe-inline'\">\n{}<style>\n{}</style></head><body>\n{}</body></html>\n",
                html_element("title", title), embedded_text(report_templates(), "page.css"), body),
            painter_.obstacle()};
  }

 private:
  PageSection study_experiments() {
    const std::span built = std::span(summaries_).subspan(own_count_);
    std::string html;
    for (const ExperimentSummary& summary : built) {
      const Table table = readable_summary(summary);
      html += html_element("h3", name_among(summary.experiment, built)) + html_list(gaps_of(summary)) +
              html_folded_table(table, "rib summary");
    }
    return {.title = "The studies' measurements",
            .html = html_folded(counted(built.size(), "experiment"), html)};
  }

  void add_machines(std::vector<PageSection>& sections) {
    std::map<std::string, std::pair<MachineRecord, WorkerRecord>> latest;
    for (const ProbedMachine& probe : probes_) latest[probe.machine.name].first = probe.machine;
    for (const ProfileSummary& summary : profiles_)
      latest[summary.latest().machine.name].first = summary.latest().machine;
    for (const ExperimentSummary& summary : summaries_) {
      auto& [machine, worker] = latest[summary.experiment.machine.name];
      machine = summary.experiment.machine;
      if (summary.last_worker.started >= worker.started) worker = summary.last_worker;
    }
    for (const auto& [name, records] : latest) sections.push_back(machine(records.first, records.second));
  }

  PageSection machine(const MachineRecord& record, const WorkerRecord& worker) {
    std::string facts = html_entry(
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
    facts += html_entry("Caches", caches.empty() ? "unknown: the machine declares none" : html_list(caches));
    if (!worker.started.empty()) {
      facts += html_entry("Timer", fmt::format("steps by {}; an empty region takes {}",
                                               format_ns(worker.step_ticks / worker.ticks_per_ns),
                                               format_ns(worker.floor_ticks / worker.ticks_per_ns)));
      facts += html_entry("Last run", escape_html(fmt::format("{} on CPU {}; Linux {}, huge pages {}; RIB {}",
                                                              worker.started, worker.cpu, worker.kernel,
                                                              worker.huge_page_policy, worker.release)));
    }
    if (probes_.empty()) facts += html_entry("Geometry", "To add it, run rib probe -o STORE.");
    return {.title = "Machine " + record.name, .html = "<dl>\n" + facts + "</dl>\n"};
  }

  PageSection probes() {
    const Table table = readable_probes(probes_);
    return {.title = table.caption[0],
            .html = html_list(std::span(table.caption).subspan(1)) + html_table(table) +
                    html_folded("The curves behind it", painter_.html(probe_charts(probes_)))};
  }

  PageSection experiment(const Finding& finding, std::span<const ExperimentSummary> all) {
    const ExperimentSummary& summary = *finding.summary;
    const ExperimentRecord& record = summary.experiment;
    const Headline headline = headline_of(finding);
    Table table = readable_summary(summary);
    std::vector<std::string> settings(table.caption.begin() + (record.purpose.empty() ? 1 : 2),
                                      table.caption.end());
    settings.push_back(fmt::format("each run: {} after {} of warm-up; seed {}",
                                   counted(static_cast<std::size_t>(record.repeats), "repeat"), record.warmup,
                                   record.seed));
    std::string html =
        html_element("small", fmt::format("{}, variant {}", record.machine.name, record.variant));
    html +=
        html_builds(record.builds) + "<div class=\"answer\">" + html_list({&headline.text, 1}) + "</div>\n";
    html += fmt::format("<dl>\n{}{}{}{}</dl>\n", html_entry("Purpose", escape_html(record.purpose)),
                        html_entry("Parameters", html_list(settings)),
                        html_entry("Expected", escape_html(record.expect)),
                        html_entry("Published", escape_html(record.published)));
    html += painter_.html(experiment_charts(summary));

    std::vector<std::string> warnings = gaps_of(summary);
    std::ranges::copy(flag_notes({&summary, 1}), std::back_inserter(warnings));
    if (!warnings.empty()) html += "<div class=\"warnings\">" + html_list(warnings) + "</div>\n";

    html += html_folded_table(std::move(table), "rib summary");
    std::string source = record.source;
    for (const std::string& assignment : record.overrides) source += "\n# --set " + assignment;
    if (!source.empty()) html += html_folded("Experiment file", html_element("pre", source));
    return {"experiment", name_among(record, all), headline, html};
  }

  PageSection profile(const ProfileSummary& summary) {
    std::string title;
    std::string html;
    for (const Table& table : readable_profile(summary, most_page_rows)) {
      title.empty() ? title = table.caption[0] : html += html_element("h3", table.caption[0]);
      html += html_list(std::span(table.caption).subspan(1));
      if (table.rows.empty()) continue;
      Table worst = table;
      worst.rows.resize(std::min(table.rows.size(), most_open_rows));
      html += html_table(worst);
      if (table.rows.size() > most_open_rows)
        html += html_folded("All " + counted(table.rows.size(), "row"), html_table(table));
    }
    const std::vector<std::string> notes = profile_notes({&summary, 1});
    if (!notes.empty()) html += "<div class=\"warnings\">" + html_list(notes) + "</div>\n";
    return {.title = title, .html = html + painter_.html(profile_charts(summary))};
  }

  std::vector<ExperimentSummary> summaries_;
  std::vector<ProbedMachine> probes_;
  std::vector<ProfileSummary> profiles_;
  std::vector<AnswerRecord> answers_;
  std::size_t own_count_ = 0;  ///< the first so many summaries are of experiment files
  Painter painter_;
};

}  // namespace

Page make_page(const Store& store, const std::string& title, std::vector<ProfileRun> profiles,
               Calibration calibration) {
  return PageMaker(store, std::move(profiles), calibration).make(title);
}

}  // namespace rib
