#include "study/explain/study.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <sstream>

#include "base/python_files.hpp"
#include "base/text.hpp"
#include "report/gnuplot.hpp"
#include "stats/flags.hpp"
#include "study/explain/sheet.hpp"
#include "study/explain/words.hpp"

namespace rib::explain {

Study::Study(Lab& lab, Question question) : lab_(lab), question_(std::move(question)) {
  constexpr std::size_t most_explained = 16;
  const std::vector<Subject>& subjects = question_.subjects;
  if (subjects.size() > most_explained) {
    throw InputError(fmt::format("{} has {} points, and rib explain takes at most {}; choose some with --set",
                                 question_.operand, subjects.size(), most_explained));
  }
  if (kind_of(subjects) == Subject::Kind::program)
    throw InputError("a whole program cannot be explained; rib sensitivity shows what it loses");
  Effort effort{.needs_footprint = question_.footprint_file.has_value()};
  if (question_.budget_ns) effort.budget_ns = *question_.budget_ns / static_cast<double>(subjects.size());
  for (const Subject& subject : subjects) inquiries_.emplace_back(lab, subject, question_.after, effort);
}

void Study::ask() {
  for (Inquiry& inquiry : inquiries_) inquiry.ask();
}

void Study::foresee() {
  for (Inquiry& inquiry : inquiries_) inquiry.foresee();
}

Answer Study::answer_of(const Explanation& explanation, Findings& findings) const {
  // A changed copy has the same workloads, so the file tells the two answers apart.
  const std::string file = file_part(question_.operand);
  const bool has_file = is_whole_plugin(file);
  Answer answer{explanation.title + (has_file ? " in " + file : ""),
                {describe_total(explanation)},
                table_of({&explanation, 1}, false)};
  const auto say = [&](const std::vector<std::string>& lines) {
    answer.sentences.insert(answer.sentences.end(), lines.begin(), lines.end());
  };
  say(describe_causes(explanation));
  answer.lead = answer.sentences.size();
  if (explanation.is_slower()) answer.readable = table_of({&explanation, 1}, true);
  answer.readable.caption = {explanation.title + " " + explanation.after};
  say(describe_losses(explanation));
  say(describe_footprint(explanation));

  // It tells their pictures apart too. Names of files are cut short, and the end of a path says most.
  constexpr std::size_t most_letters = 40;
  const std::string origin =
      has_file ? " in " + file_stem(file.substr(file.size() - std::min(file.size(), most_letters))) : "";
  std::filesystem::path order_file;
  // Advice on inlining and linking is of no use to someone who writes Python.
  const bool is_compiled = !is_python(file);
  if (std::string order = linker_order(explanation); is_compiled && !order.empty()) {
    order_file = question_.folder / (file_stem("explain " + explanation.title + origin) + ".order");
    findings.files[order_file] = std::move(order);
    findings.notes.push_back("Order for the linker: " + order_file.native());
  }
  if (const std::vector<std::string> advice = advise(explanation, order_file); !advice.empty()) {
    say(is_compiled ? advice
                    : std::vector<std::string>{"This code is the interpreter's and its extensions', so run "
                                               "less of it: make fewer calls and objects."});
    say({one_line(fmt::format(
        "To test a change, make it in a copy, and run: rib ab {} COPY --under warm,{}{}",
        shell_word(question_.operand), question_.after.condition == Condition::cold ? "cold" : "lukewarm",
        question_.ab_options))});
  }
  answer.charts = charts_of(explanation, lab_.machine());
  for (Chart& chart : answer.charts) chart.name += origin;
  return answer;
}

Findings Study::answer() {
  Findings findings;
  std::vector<Explanation> all;
  Table footprints;
  std::string folded;
  FlagNotes notes;
  for (Inquiry& inquiry : inquiries_) {
    for (Explanation& one : inquiry.explanations()) {
      one.lacking_ns *= static_cast<double>(inquiries_.size());
      notes.add({}, one.flags);
      if (one.obstacle.empty()) {
        findings.answers.push_back(answer_of(one, findings));
      } else {
        findings.notes.push_back(fmt::format("rib: no explanation of {}, which {}", one.title, one.obstacle));
        findings.status = 1;
      }
      folded += folded_stacks(one.losses, one.title);
      all.push_back(std::move(one));
    }
    if (!question_.footprint_file) continue;
    Table table = inquiry.footprint_rows();
    footprints.columns = table.columns;
    std::ranges::move(table.rows, std::back_inserter(footprints.rows));
  }
  findings.rows = table_of(all, false);
  std::ranges::move(notes.lines(), std::back_inserter(findings.notes));
  if (question_.folded_file) findings.files[*question_.folded_file] = folded;
  if (question_.footprint_file) {
    std::ostringstream text;
    write_table(text, footprints, Format::csv);
    findings.files[*question_.footprint_file] = text.str();
  }
  return findings;
}

}  // namespace rib::explain
