#include "report/print.hpp"

#include <iostream>

#include "base/text.hpp"
#include "report/gnuplot.hpp"

namespace rib {

void print_notes(const std::vector<std::string>& notes) {
  std::cout.flush();
  for (const std::string& note : notes) std::cerr << one_line(note) << '\n';
}

void print_sentences(const std::vector<std::string>& sentences, Format format, std::ostream& out) {
  if (!is_for_people(format)) return print_notes(sentences);
  out << '\n';
  for (const std::string& line : sentences)
    out << (format == Format::markdown ? "- " : "") << as_text(line, format) << '\n';
  out.flush();
}

void Pictures::draw(std::span<const Chart> charts) const {
  try {
    for (const auto& picture : write_charts(charts, folder, format))
      print_notes({"Plot: " + picture.native()});
  } catch (const std::runtime_error& error) {
    print_notes({std::string("rib: warning: no picture: ") + error.what()});
  }
}

}  // namespace rib
