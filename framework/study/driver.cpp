#include "study/driver.hpp"

#include <iostream>

#include "base/output.hpp"
#include "report/attachments.hpp"
#include "run/describe.hpp"

namespace rib {

void print_findings(const Findings& findings, Format format, std::ostream& out) {
  if (findings.document) {
    out << *findings.document;
  } else if (!is_for_people(format) && (findings.rows || !findings.answers.empty())) {
    write_table(out, findings.rows ? *findings.rows : findings.answers.front().rows, format);
  }
  for (const Answer& answer : findings.answers) {
    const auto rest =
        answer.sentences.begin() + static_cast<std::ptrdiff_t>(is_for_people(format) ? answer.lead : 0);
    if (is_for_people(format)) {
      Table table = answer.readable;
      table.caption.insert(table.caption.begin() + (table.caption.empty() ? 0 : 1), answer.sentences.begin(),
                           rest);
      write_table(out, table, format);
    } else if (findings.answers.size() > 1) {
      print_notes({answer.subject});
    }
    if (rest != answer.sentences.end()) print_sentences({rest, answer.sentences.end()}, format, out);
  }
  print_notes(findings.notes);
}

std::vector<AnswerRecord> records_of(const std::string& command, const Findings& findings,
                                     const MachineRecord& machine, const std::string& started) {
  std::vector<AnswerRecord> records;
  for (const Answer& answer : findings.answers) {
    records.push_back({new_uid(), machine, started, command, answer.subject, answer.sentences,
                       answer.rows.columns, answer.rows.rows, answer.attachments});
    attach_pictures(records.back(), answer.charts);
    attach_readable(records.back(), answer.readable);
  }
  return records;
}

int drive(const std::string& command, Study& study, Lab& lab, const Output& output) {
  std::optional<Stopped> stopped;
  try {
    study.ask();
  } catch (const Stopped& stop) {
    stopped = stop;
  } catch (const Lab::DryRun&) {
    study.foresee();
    const Agenda agenda = lab.agenda();
    print_dry_run(agenda, lab.first_runs(agenda), lab.request().batch, output.format);
    print_notes({"That is what it begins with. Its results decide what follows."});
    return 0;
  }

  Findings findings = study.answer();
  std::vector<Chart> charts;
  for (Answer& answer : findings.answers) {
    if (stopped) answer.sentences.emplace_back("It was interrupted, so this is only what was known by then.");
    charts.insert(charts.end(), answer.charts.begin(), answer.charts.end());
  }
  print_findings(findings, output.format);
  if (!lab.options().is_dry_run) lab.store(records_of(command, findings, lab.machine(), lab.started()));
  if (stopped) throw Stopped{stopped->signal};
  for (const auto& [path, text] : findings.files) write_output(path, text);
  if (findings.draws_unasked || output.pictures.are_asked_for) output.pictures.draw(charts);
  return findings.status;
}

}  // namespace rib
