#pragma once

#include <cstdint>
#include <memory_resource>
#include <string>
#include <string_view>
#include <vector>

#include "plan/levelling.hpp"
#include "runtime/trace/loaded_files.hpp"

namespace rib::trace {

/// The unit of a footprint. Every CPU that can be traced has lines of this size.
inline constexpr std::uint64_t line_bytes = 64;
/// Of one call. The trace ends there.
inline constexpr std::uint64_t most_instructions = 2'000'000;
/// Of data, in all the traced calls together.
inline constexpr std::uint64_t most_lines = 1 << 20;

/// Why a trace ends where it does.
enum class End : std::uint8_t {
  complete,
  too_long,       ///< it reached one of the limits above
  out_of_time,    ///< the job allowed no longer
  starts_thread,  ///< or a process, which would inherit the stepping
  uses_signals,   ///< it changes their handling, which the stepping needs for itself
  forbidden,      ///< the system delivered no step
  unavailable,    ///< this build cannot trace
};

struct Instruction {
  std::uint64_t address = 0;
  std::uint64_t bytes = 0;
  bool is_branch = false;
  std::uint64_t function = 0;  ///< as `function_at` gives it
};

struct DataLine {
  std::uint64_t address = 0;
  std::uint64_t used = 0;        ///< a bit for each byte
  std::uint64_t first_user = 0;  ///< the instruction that touched it first, and so waited for it
  bool is_stack = false;
};

/// What the timed segments of a call touch, at the addresses of the process that measured them. It is the
/// union of several calls.
struct Footprint {
  struct Facts {
    End end = End::complete;
    std::uint64_t calls = 0;
    std::uint64_t executed = 0;      ///< instructions, in the longest call
    std::uint64_t system_calls = 0;  ///< likewise
    std::uint64_t vector_bytes = 0;  ///< of the widest vector or floating-point register used
    std::uint64_t other_threads = 0;
    double coverage = -1;  ///< the share of a new call's lines that it holds; negative after a single call
    bool has_one_path = true;  ///< every call executed the same instructions in the same order
    double tracing_ns = 0;
  };

  explicit Footprint(std::pmr::memory_resource* memory = std::pmr::get_default_resource())
      : code(memory), data(memory) {}

  [[nodiscard]] const LoadedFile* file_at(std::uint64_t address) const { return file_with(files, address); }
  [[nodiscard]] bool holds(const Selection& selection, const DataLine& line) const;

  Facts facts;
  std::pmr::vector<Instruction> code;  ///< each once, in the order of their first use
  std::pmr::vector<DataLine> data;     ///< likewise
  std::vector<LoadedFile> files;
};

/// The address of the first byte of the line that the call uses.
std::uint64_t first_used(const DataLine& line);
/// A bit for each of the line's bytes that lie from `begin` up to `end`.
std::uint64_t bytes_of(std::uint64_t line, std::uint64_t begin, std::uint64_t end);

std::string encode(const Footprint& footprint);
Footprint decode(std::string_view bytes);

}  // namespace rib::trace
