#pragma once

#include <cstdint>
#include <optional>
#include <rib/google/seam.hpp>

#include "runtime/bridge/batching.hpp"
#include "runtime/bridge/deferred_error.hpp"
#include "runtime/bridge/fibre.hpp"
#include "runtime/bridge/first_work.hpp"
#include "runtime/bridge/remarks.hpp"
#include "runtime/bridge/watched_count.hpp"

namespace rib::bridge {

/// A Google Benchmark as a workload. Its function runs on a fibre, and waits inside its loop between samples.
///
/// The loop is endless, so that set-up happens once, unless the benchmark knows how long it is: from
/// `Iterations`, or by reading `max_iterations`. Then it has just that length, and when it is used up the
/// function is called again.
class BenchmarkRun : public Batching {
 public:
  /// Runs the function up to its loop, except in a long run, which begins with `restart` or a sample.
  BenchmarkRun(const suite::Suite& suite, const suite::Case& chosen, Batches batches);
  ~BenchmarkRun() override;

  /// Calls the function afresh, as the library does for the loop that it reports.
  void restart();
  /// Ends the loop, and runs the rest of the function.
  Remarks finish();

 private:
  /// In one line with the tick, so that the benchmark finds `turn` and `pause` there.
  struct alignas(64) OwnLoop : suite::Loop {
    BenchmarkRun* owner;
  };

  [[nodiscard]] std::int64_t iterations_left() const override;
  void make_room(std::int64_t count) override;
  std::int64_t iterate(Meter& meter, std::int64_t count) override;

  void connect();
  void enter(std::int64_t length);
  void advance(detail::Ledger* ledger, std::int64_t count);
  void leave(bool runs_out);
  void resume(const char* if_it_returns);
  void set_length(std::int64_t length);
  [[nodiscard]] bool knows_its_length() const;
  [[nodiscard]] std::int64_t next_length(std::int64_t count) const;

  // On the fibre.
  std::int64_t turn(Ticks now, std::int64_t unused, std::int64_t grain);
  void open_segment();
  void close_segment(Ticks now);

  OwnLoop loop_{};
  detail::Ledger* ledger_ = nullptr;  ///< null while iterations are not timed
  const suite::Suite& suite_;
  suite::Case case_;
  std::optional<Fibre> fibre_;
  DeferredError error_;
  WatchedCount shown_length_;
  std::int64_t length_ = 0;
  std::int64_t wanted_ = 0;  ///< of the next stretch; 0 ends the loop
  std::int64_t grain_ = 1;
  bool has_read_length_ = false;  ///< in an earlier call of the function
  bool is_paused_ = false;
  bool is_over_ = false;  ///< the loop gives no more iterations
  double iteration_ns_;   ///< the least seen, with its pauses
  FirstWork first_work_;
  std::size_t segment_ = 0;
  FirstWork::Segments interfered_;
  Remarks remarks_;
};

}  // namespace rib::bridge
