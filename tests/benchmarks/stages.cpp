#include "stages.hpp"

#include <absl/container/btree_map.h>
#include <fftw3.h>
#include <fmt/format.h>
#include <re2/re2.h>
#include <sqlite3.h>
#include <zlib.h>

#include <algorithm>
#include <map>
#include <memory>
#include <nlohmann/json.hpp>
#include <regex>
#include <vector>

#include "suites/records.hpp"

namespace {

constexpr std::size_t requests = 64;
using Work = std::function<std::size_t(std::size_t request)>;

std::vector<std::string> texts_of(std::size_t bytes) {
  const std::string all = log_of(requests * bytes);
  std::vector<std::string> texts(requests);
  for (std::size_t i = 0; i < requests; ++i) texts[i] = all.substr(i * bytes, bytes);
  return texts;
}

Bytef* bytes_of(std::string& text) { return reinterpret_cast<Bytef*>(text.data()); }

Work parse_json() {
  std::vector<std::string> texts = texts_of(60);
  for (std::size_t i = 0; i < requests; ++i) {
    nlohmann::json order = {{"id", i * 7919}, {"note", texts[i]}};
    for (std::size_t item = 0; item < 6; ++item)
      order["items"].push_back({{"code", item * i}, {"price", 0.25 * static_cast<double>(i + item)}});
    texts[i] = order.dump();
  }
  return [texts](std::size_t request) { return nlohmann::json::parse(texts[request]).size(); };
}

Work query() {
  sqlite3* opened = nullptr;
  sqlite3_open(":memory:", &opened);
  const std::shared_ptr<sqlite3> database(opened, sqlite3_close);
  sqlite3_exec(opened,
               "CREATE TABLE orders(id INTEGER PRIMARY KEY, customer, amount);"
               "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 4000)"
               "INSERT INTO orders SELECT i, i * 7 % 500, i * 31 % 997 FROM n;"
               "CREATE INDEX by_customer ON orders(customer)",
               nullptr, nullptr, nullptr);
  return [database](std::size_t request) {
    const std::string sql = "SELECT sum(amount) FROM orders WHERE customer = " + std::to_string(7 * request);
    if (sqlite3_exec(database.get(), sql.c_str(), nullptr, nullptr, nullptr) != SQLITE_OK)
      throw std::runtime_error(sqlite3_errmsg(database.get()));
    return sql.size();
  };
}

Work pack() {
  return [texts = texts_of(1024), packed = std::string(2048, ' '),
          stream = std::shared_ptr<z_stream>()](std::size_t request) mutable {
    if (!stream) deflateInit((stream = std::make_shared<z_stream>()).get(), 6);
    deflateReset(stream.get());
    stream->next_in = bytes_of(texts[request]);
    stream->avail_in = 1024;
    stream->next_out = bytes_of(packed);
    stream->avail_out = 2048;
    deflate(stream.get(), Z_FINISH);
    return std::size_t{stream->total_out};
  };
}

Work unpack() {
  std::vector<std::string> texts = texts_of(2048);
  for (std::string& text : texts) {
    std::string packed(4096, ' ');
    uLongf size = packed.size();
    compress(bytes_of(packed), &size, bytes_of(text), text.size());
    text = packed.substr(0, size);
  }
  return [texts, plain = std::string(2048, ' ')](std::size_t request) mutable {
    uLongf size = plain.size();
    uncompress(bytes_of(plain), &size, bytes_of(texts[request]), texts[request].size());
    return std::size_t{size};
  };
}

Work capture() {
  return [texts = texts_of(512),
          pattern = std::make_shared<RE2>(R"((\S+) POST /orders/(\d+) (\d+))")](std::size_t request) {
    re2::StringPiece rest(texts[request]);
    std::string address;
    std::size_t found = 0;
    for (int order = 0; RE2::FindAndConsume(&rest, *pattern, &address, &order);) ++found;
    return found;
  };
}

Work search() {
  return [texts = texts_of(128), pattern = std::regex("/items/[0-9]+ 503")](std::size_t request) {
    return std::size_t{std::regex_search(texts[request], pattern)};
  };
}

Work look_up() {
  absl::btree_map<std::size_t, std::size_t> prices;
  for (std::size_t key = 0; key < 20'000; ++key) prices[key] = key / 3;
  return [prices](std::size_t request) {
    std::size_t sum = 0;
    for (std::size_t i = 0; i < 48; ++i) sum += prices.at((request * 48 + i) * 7919 % 20'000);
    return sum;
  };
}

Work print() {
  return [](std::size_t request) {
    std::string page;
    for (std::size_t row = 0; row < 24; ++row)
      page += fmt::format("{:>8} {:x} {:.3f}\n", request * row, request + row,
                          static_cast<double>(request + row) / 7);
    return page.size();
  };
}

Work transform() {
  constexpr int points = 2048;
  const std::shared_ptr<double> in(fftw_alloc_real(points), fftw_free);
  const std::shared_ptr<double> out(fftw_alloc_real(2 * std::size_t{points}), fftw_free);
  const std::shared_ptr<fftw_plan_s> plan(
      fftw_plan_dft_r2c_1d(points, in.get(), reinterpret_cast<fftw_complex*>(out.get()), FFTW_ESTIMATE),
      fftw_destroy_plan);
  return [=, texts = texts_of(points)](std::size_t request) {
    std::ranges::copy(texts[request], in.get());
    fftw_execute(plan.get());
    return static_cast<std::size_t>(*out);
  };
}

Work order() {
  return [texts = texts_of(400)](std::size_t request) {
    std::string text = texts[request];
    std::ranges::stable_sort(text);
    return text.find('5');
  };
}

}  // namespace

std::function<void()> make_stage(const std::string& name) {
  const std::map<std::string, Work (*)()> all = {
      {"btree", look_up},   {"deflate", pack}, {"fftw", transform}, {"fmt", print},  {"inflate", unpack},
      {"json", parse_json}, {"re2", capture},  {"regex", search},   {"sort", order}, {"sqlite", query}};
  return [work = all.at(name)(), next = std::size_t{0}]() mutable { work(next++ % requests); };
}
