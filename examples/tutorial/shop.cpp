// The program of docs/tutorial.md. For some seconds it parses orders, looks up their articles, and writes a
// price.

#include <chrono>
#include <iostream>
#include <map>
#include <random>
#include <regex>

#include "price.hpp"

int main() try {
  constexpr unsigned long articles = 100'000;
  std::mt19937 random(1);
  std::map<std::string, long> cents;
  for (unsigned long i = 0; i < articles; ++i)
    cents["article-" + std::to_string(i)] = static_cast<long>(random() % 5000);

  const std::regex item(R"((\d+) of (article-\d+))");
  std::size_t letters = 0;
  const auto closing_time = std::chrono::steady_clock::now() + std::chrono::seconds(6);
  while (std::chrono::steady_clock::now() < closing_time) {
    std::string order;
    for (int i = 0; i < 2000; ++i)
      order += std::to_string(1 + random() % 9) + " of article-" + std::to_string(random() % articles) + ", ";
    long total = 0;
    for (std::sregex_iterator found(order.begin(), order.end(), item), end; found != end; ++found)
      total += std::stol(found->str(1)) * cents.at(found->str(2));
    letters += format_price(total).size();
  }
  std::cout << "The shop has closed, after " << letters << " letters of prices.\n";
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
