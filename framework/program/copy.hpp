#pragma once

#include <sys/types.h>

#include <filesystem>
#include <stdexcept>
#include <string>
#include <vector>

#include "base/files.hpp"
#include "plan/point.hpp"
#include "program/messages.hpp"

namespace rib::program {

/// The program of the stage with this name has failed.
struct Failed : std::runtime_error {
  Failed(std::string name, const std::string& reason) : std::runtime_error(reason), stage(std::move(name)) {}

  std::string stage;
};

/// One copy of a command's program, which can be run again and again. It has the CPUs of the thread that
/// makes it. When the program fails, its functions throw Failed.
class Copy {
 public:
  /// In the stage's scratch folder, `name` tells the copies apart.
  Copy(const Stage& stage, detail::Host& host, const std::string& name, Patience patience);
  Copy(const Copy&) = delete;
  Copy& operator=(const Copy&) = delete;
  ~Copy();

  /// A trial is watched more closely for the files that it writes and the time that it waits.
  void prepare(bool is_trial = false);
  /// Lets it run for this long, or to its end.
  void take_turn(double quantum_ns) { give({Order::Kind::turn, quantum_ns}); }
  /// Cleans up. Returns the files of its own, outside its scratch folder, that changed while it ran.
  std::vector<std::string> finish();

  [[nodiscard]] const Invocation& invocation() const { return invocation_; }
  [[nodiscard]] const Progress& progress() const { return progress_; }
  /// For the failure of its run.
  [[nodiscard]] Failed failure(std::string_view reason) const { return {stage_, std::string(reason)}; }
  /// The process from which all of the program's descend.
  [[nodiscard]] pid_t keeper() const { return keeper_; }

 private:
  std::string_view give(Order order);

  Invocation invocation_;
  std::string stage_;
  FileDescriptor socket_;
  pid_t keeper_ = 0;
  Progress progress_;
  bool is_prepared_ = false;
  std::vector<char> buffer_ = std::vector<char>(sizeof(Reply) + most_reply_text);
};

}  // namespace rib::program
