// Look-ups in a hash table. Start here: it shows parameters, set-up and one sample.
//
//   rib sensitivity examples/hash_table.cpp --set lookups=256

#include <cstdint>
#include <random>
#include <rib/workload.hpp>
#include <unordered_map>
#include <vector>

class HashTable : public rib::Workload {
 public:
  // Each row becomes a key of the experiment file, a column of the results and a line of `rib list`.
  static rib::Declaration declare() {
    return {
        .parameters = {
            rib::count_parameter("entries", 100'000, "Keys in the table").at_least(1).at_most(100'000'000),
            rib::count_parameter("lookups", 256, "Keys looked up in one call").at_most(100'000'000)}};
  }

  // Set-up is not timed. The seed differs between runs, so that no one lucky layout decides the result.
  explicit HashTable(const rib::Setup& setup) {
    std::mt19937_64 random(setup.seed());
    std::vector<std::uint64_t> keys(setup.count("entries"));
    for (std::uint64_t& key : keys) {
      key = random();
      table_[key] = key / 2;
    }
    wanted_.resize(setup.count("lookups"));
    for (std::uint64_t& key : wanted_) key = keys[random() % keys.size()];
  }

  // Every call asks for the same keys, as a benchmark's loop would: warm, they all sit in the nearest cache.
  void run(rib::Meter& meter) override {
    meter.interfere();  // here the rest of the program would get its turn
    meter.start();
    std::uint64_t sum = 0;
    for (const std::uint64_t key : wanted_) sum += table_.at(key);
    rib::keep(sum);              // or the compiler may drop the work
    meter.stop(wanted_.size());  // gives the time of one look-up too
  }

 private:
  std::unordered_map<std::uint64_t, std::uint64_t> table_;
  std::vector<std::uint64_t> wanted_;
};
RIB_REGISTER(HashTable, "hash-table", "Looks keys up in a std::unordered_map; an operation is a look-up");
