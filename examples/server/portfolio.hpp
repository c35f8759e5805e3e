#pragma once

// The server's work, which the plug-in measures too.

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <random>
#include <vector>

/// One client's holdings: 64 KiB in a linked list, which years of trading have left in no order.
class Portfolio {
 public:
  explicit Portfolio(std::uint64_t seed) {
    std::mt19937_64 random(seed);
    std::vector<std::uint32_t> order(holdings_.size());
    std::iota(order.begin(), order.end(), 0);
    std::shuffle(order.begin(), order.end(), random);
    for (const std::uint32_t place : order) {
      holdings_[place] = {first_, static_cast<std::int64_t>(random() % 1000),
                          static_cast<std::int64_t>(random() % 100)};
      first_ = &holdings_[place];
    }
  }
  Portfolio(const Portfolio&) = delete;
  Portfolio& operator=(const Portfolio&) = delete;

  /// What it is worth in one scenario, in which the market has moved by so much.
  [[nodiscard]] std::int64_t value(std::int64_t move) const {
    std::int64_t sum = 0;
    for (const Holding* holding = first_; holding != nullptr; holding = holding->next)
      sum += holding->price + holding->exposure * move;
    return sum;
  }

 private:
  struct alignas(64) Holding {
    const Holding* next = nullptr;
    std::int64_t price = 0;
    std::int64_t exposure = 0;
  };

  std::vector<Holding> holdings_ = std::vector<Holding>(1024);
  const Holding* first_ = nullptr;
};
