// What a reader of a report or a terminal sees first, and that nothing is lost to make it fit.

#include "report/page.hpp"

#include <fmt/format.h>

#include <random>
#include <set>
#include <sstream>

#include "base/text.hpp"
#include "report/attachments.hpp"
#include "report/gnuplot.hpp"
#include "report/headline.hpp"
#include "report/sheet.hpp"
#include "report/short_names.hpp"
#include "store/json.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/temporary_folder.hpp"

namespace rib::test {
namespace {

struct MadeUpRow {
  std::string name;
  Estimate ratio = {};
  std::string verdict = {};
  std::string gate = {};
  Estimate tail = {};
};

AnswerRecord made_up_answer(const std::string& study, const std::string& subject,
                            const std::vector<MadeUpRow>& rows) {
  static int count = 10;
  Sheet sheet(false);
  for (const MadeUpRow& row : rows) {
    sheet.begin_row();
    sheet.add(Field{"subject"}, "new.cpp");
    sheet.add(Field{"name"}, row.name);
    sheet.add(Field{"condition"}, "warm");
    sheet.add(Field{study == "ab" ? "ratio" : "lukewarm_slowdown"}, row.ratio);
    sheet.add(Field{"tail_ratio"}, row.tail);
    sheet.add(Field{"verdict"}, text_cell(row.verdict));
    sheet.add(Field{"gate"}, text_cell(row.gate));
    sheet.add(Field{"status"}, row.ratio.known() ? "ok" : "failed");
    sheet.add(Field{"reason"}, row.ratio.known() ? "" : "it crashed");
  }
  const Table table = std::move(sheet).finish();
  const std::string number = std::to_string(++count);
  return {number,  {.name = "m"},   "time " + number, study,
          subject, {"It says so."}, table.columns,    table.rows};
}

std::string page_with(const std::vector<AnswerRecord>& answers) {
  const TemporaryFolder folder;
  Store store = Store::open_or_create(folder / "s.db");
  store.add_answers(answers);
  return make_page(store, "t").html;
}

std::string in_terminal(const Table& table) {
  std::ostringstream text;
  write_table(text, table, Format::table);
  return text.str();
}

TEST_CASE("a report opens with failed gates, then the largest findings, and then the contents") {
  const std::string page =
      page_with({made_up_answer("bench", "small.cpp", {{"small", {1.5, 1.4, 1.6}}, {"broken"}}),
                 made_up_answer("bench", "noisy.cpp", {{"noisy", {90, 0.5, 900}}}),
                 made_up_answer("bench", "large.cpp", {{"other", {2, 1.9, 2.1}}, {"large", {30, 29, 31}}}),
                 made_up_answer("ab", "passing", {{"f", {1, 0.995, 1.005}, "same", "passed"}}),
                 made_up_answer("ab", "failing",
                                {{"gain", {0.1, 0.09, 0.11}, "faster", "passed"},
                                 {"loss", {1.05, 1.04, 1.06}, "slower", "failed"}})});
  std::size_t at = 0;
  for (const char* const next :
       {"Failed gates", "loss takes 1.050 times as long", "1 row failed. broken: it crashed",
        "Largest findings", "large takes 30.00 times its warm time (29.00 to 31.00)", "small takes 1.500",
        "Contents", "noisy.cpp", "gate passed", "<h2 id"}) {
    INFO(next);
    at = page.find(next, at);
    REQUIRE(at != std::string::npos);
  }
  CHECK_THAT(page.substr(0, page.find("Contents")), !Says("noisy") && !Says("passing"));
}

TEST_CASE("a summary does not deny a loss that it cannot rank") {
  const AnswerRecord program{"1",           {.name = "m"}, "time",
                             "sensitivity", "zstd",        {"It loses 207 us at each interruption."}};
  CHECK_THAT(page_with({program}),
             Says("no finding to rank") && Says("loses 207 us") && !Says("no slowdown"));
}

TEST_CASE("a headline names what failed a gate, and claims nothing that is unclear") {
  const auto headline = [](const std::vector<MadeUpRow>& rows) {
    return headline_of(made_up_answer("ab", "s", rows));
  };
  CHECK_THAT(headline({{"f", {1, 0.99, 1.01}, "slower", "failed", {3, 2, 4}}}).text,
             Says("3.00 times") && Says("slowest calls"));
  CHECK(headline({{"f", {1, 0.99, 1.01}, "same", "passed"}, {"g", {}, "", "failed"}}).text ==
        "g was not compared: it crashed");
  CHECK(headline({{"f", {1, 0.99, 1.01}, "same"}, {"g", {1.5, 0.9, 2}, "unclear"}}).rank ==
        Finding::Rank::unclear);
  CHECK(headline({{"f", {1.005, 1.004, 1.006}, "same"}}).rank == Finding::Rank::negligible);
  CHECK_THAT(headline({{"f", {0.5, 0.4, 0.6}, "faster"}, {"g", {1.03, 1.02, 1.04}, "slower"}}).text,
             Says("g takes"));
}

TEST_CASE("repeats of one question are one section, and another question about the same file has its own") {
  const std::string page = page_with({made_up_answer("ab", "s", {{"f", {2, 1.9, 2.1}, "slower", "failed"}}),
                                      made_up_answer("ab", "s", {{"g", {1, 0.99, 1.01}, "same"}}),
                                      made_up_answer("ab", "s", {{"f", {1, 0.99, 1.01}, "same", "passed"}})});
  CHECK_THAT(page, Says("2. Which is faster") && !Says("3. Which") &&
                       Says("gate passed; it failed in 1 earlier answer") &&
                       Says("The gate failed. When warm, f takes 2.00 times") && !Says("Failed gates"));
}

TEST_CASE("an answer shows its builds and its table, and one comparison has no picture") {
  AnswerRecord answer = made_up_answer("ab", "s", {{"f", {2, 1.9, 2.1}, "slower"}});
  answer.attachments["builds"] =
      builds_to_json({{.name = "<f>.cpp",
                       .commit = "1a2b3c4",
                       .compiler = "g++ 12",
                       .command = {"c++", "-I", "sdk", "-I", "sdk/rib/google", "-O3"}}});
  attach_readable(answer, {{{"warm", Column::Unit::ns}, {"warm"}}, {{1500.0, "twice"}}});
  Chart chart{.categories = {"f"}, .curves = {{"warm", {{0, {2}}}}, {"cold", {{0, {3}}}}}};
  attach_pictures(answer, {&chart, 1});
  CHECK_THAT(page_with({answer}), Says("&lt;f&gt;.cpp, in a tree at commit 1a2b3c4: g++ 12; c++ -O3") &&
                                      Says(">1.50 us</td><td>twice<") && !Says("<img"));
  chart.curves[0].dots.push_back({1, {2}});
  attach_pictures(answer, {&chart, 1});
  CHECK_THAT(page_with({answer}), Says("<img"));
}

TEST_CASE("a gate's picture shows its limit, even far above every ratio") {
  const Chart chart{.y = {"", Column::Unit::ratio}, .curves = {{"", {{1, {1}}, {2, {1.01}}}}}, .limit = 1.5};
  CHECK_THAT(chart_svg(chart), Says("limit +50%") && Says(">1.5<"));
}

TEST_CASE("shortened names keep what tells them apart") {
  std::vector<std::string> names;
  for (const char* const type : {"map", "set"}) {
    for (const char* const size : {"1024", "2048"})
      names.push_back(fmt::format("BM_InsertAndThenFind<std::{}<int>>/with_some_words/{}/real_time/threads:1",
                                  type, size));
  }
  const std::vector<std::string> shown = shortened_apart(names, 28);
  CHECK(std::set(shown.begin(), shown.end()).size() == names.size());
  for (const std::string& name : shown) CHECK(name.size() <= 28);
  CHECK_THAT(shown.back(), Says("set") && Says("204"));
}

TEST_CASE("headings are broken only to make a table fit a terminal, and text only after that") {
  const auto with_cell = [](const std::string& text) {
    return in_terminal({{{"interfere1.accessed"}, {"note"}}, {{1L, text}}});
  };
  CHECK(with_cell(std::string(99, 'x')).starts_with("interfere1.accessed  note\n"));
  CHECK(with_cell(std::string(100, 'x')).starts_with("interfere1.\n   accessed  note\n-----------  -"));
  CHECK(with_cell(std::string(100, 'x') + " and then more").ends_with("x and\n             then more\n"));
}

TEST_CASE("any table fits 120 columns, and loses no letter") {
  std::mt19937 random(1);
  const auto words = [&](std::size_t most) {
    std::string text;
    for (std::size_t i = random() % most; i > 0; --i)
      text += std::array{"x", "x", "x", "\u00e9", " ", "_"}[random() % 6];
    return text;
  };
  for (int trial = 0; trial < 100; ++trial) {
    Table table{{}, std::vector<Row>(3)};
    std::string given;
    for (std::size_t c = 1 + random() % 25; c > 0; --c) {
      given += table.columns.emplace_back(Column{words(40)}).name;
      for (Row& row : table.rows)
        given +=
            format_cell(row.emplace_back(c % 4 == 1 ? Cell(words(300)) : Cell(12345L)), Column::Unit::none);
    }
    const std::string text = in_terminal(table);
    CHECK(std::ranges::count(text, 'x') == std::ranges::count(given, 'x'));
    CHECK(std::ranges::max(split(replace_all(text, "\u00e9", "e"), '\n'), {}, &std::string::size).size() <=
          120);
  }
}

TEST_CASE("a parameter moves into the caption if every row that has it has one value") {
  Sheet sheet(true);
  for (const std::string workload : {"data-chain", "code-chain"}) {
    sheet.begin_row();
    sheet.add(parameter_column("interfere1", "workload", Part::interferer), workload);
    sheet.add(parameter_column("interfere1", "lanes", Part::interferer),
              workload == "data-chain" ? Cell(16L) : Cell());
    sheet.add({"phase", "phase"}, workload == "data-chain" ? Cell("read") : Cell());
  }
  const Table table = std::move(sheet).finish({"title"}, 3);
  CHECK(table.caption.back() == "interfere1: lanes 16");
  CHECK(table.columns.size() == 2);
}

}  // namespace
}  // namespace rib::test
