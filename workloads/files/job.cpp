#include "workloads/files/job.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <string>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "plan/quantity.hpp"
#include "plan/user_files.hpp"
#include "platform/memory.hpp"
#include "platform/page_cache.hpp"
#include "workloads/files/reader.hpp"

namespace rib::files {
namespace {

constexpr std::size_t most_patterns = 128;

/// "random 4KiB", "1 MiB sequential", or either part alone.
Stream pattern_of(const std::string& typed, Stream usual) {
  std::string rest = lower_case(typed);
  const bool is_random = rest.find("random") != std::string::npos;
  if (const std::string order = is_random ? "random" : "sequential"; rest.find(order) != std::string::npos) {
    usual.is_random = is_random;
    rest.erase(rest.find(order), order.size());
  }
  try {
    if (!trim(rest).empty()) usual.block_bytes = names_cache(rest) ? 0 : parse_size(rest, {});
  } catch (const InputError&) {
    usual.block_bytes = 0;
  }
  if (usual.block_bytes > 0) return usual;
  throw InputError(fmt::format(
      R"(streams: cannot read '{}'; give each an order and a block, as in "random 4KiB, sequential 1MiB")",
      one_line(trim(typed))));
}

std::vector<Stream> reading_streams(const Setup& setup, const std::vector<std::uint64_t>& sizes) {
  const Stream usual{.block_bytes = setup.bytes("read_block"),
                     .is_random = setup.text("read_order") == "random",
                     .amount_bytes = setup.bytes("read_amount")};
  std::vector<Stream> patterns;
  for (const std::string& typed : split(setup.text("streams"), ',')) {
    if (!trim(typed).empty()) patterns.push_back(pattern_of(typed, usual));
  }
  if (patterns.size() > most_patterns)
    throw InputError(fmt::format("streams: the limit is {}", most_patterns));
  if (patterns.empty()) patterns.push_back(usual);
  std::vector<Stream> streams(std::max(patterns.size(), sizes.size()));
  for (std::size_t i = 0; i < streams.size(); ++i) {
    streams[i] = patterns[i % patterns.size()];
    streams[i].file_bytes = sizes[i % sizes.size()];
    streams[i].block_bytes = std::min(streams[i].block_bytes, streams[i].file_bytes);
  }
  return streams;
}

/// Returns their sizes. Direct reading leaves out the part of a page with which a file may end.
std::vector<std::uint64_t> take_existing(const Setup& setup, std::vector<std::filesystem::path>& taken) {
  const std::uint64_t unit = setup.flag("direct") ? page_bytes() : 1;
  std::vector<std::uint64_t> sizes;
  for (const std::filesystem::path& path : files_at(setup.path("path"), most_user_files)) {
    const std::uint64_t bytes = std::filesystem::file_size(path) / unit * unit;
    if (bytes == 0) continue;
    taken.push_back(path);
    sizes.push_back(bytes);
  }
  if (sizes.empty())
    throw InputError(fmt::format("path: '{}' holds nothing to read", one_line(setup.text("path"))));
  return sizes;
}

}  // namespace

std::vector<Parameter> Job::parameters() {
  const std::vector<std::string> modes = {"separate", "interleaved"};
  return {
      count_parameter("count", 2, "How many files").at_least(1).at_most(128).ignored_with("path"),
      size_parameter("size", 16 * MiB, "The size of each file")
          .at_least(1)
          .at_most(1024 * GiB)
          .ignored_with("path"),
      choice_parameter("write_mode", modes, "One file after another, or a block of each in turn")
          .ignored_with("path"),
      choice_parameter("read_mode", modes, "The same for reading; with streams, interleaved is the default"),
      size_parameter("write_block", 32 * KiB, "What a file gets in one turn")
          .at_least(1)
          .ignored_with("path"),
      size_parameter("read_block", 32 * KiB, "What a file gives in one turn")
          .at_least(1)
          .ignored_with("streams"),
      choice_parameter("read_order", {"sequential", "random"}, "Random draws blocks with replacement")
          .ignored_with("streams"),
      size_parameter("buffer", 0, "The most that one system call moves; 0 for a whole block"),
      flag_parameter("sync", false, "Write with O_SYNC, so that each call waits for the device")
          .ignored_with("path"),
      flag_parameter("direct", false, "Write and read with O_DIRECT, past the page cache"),
      choice_parameter("access", {"read", "write"}, "What it does to one block a call when it interferes"),
      number_parameter(
          "cached", 0,
          "The share of each file, from its start, that is in the page cache when reading begins"),
      input_parameter("path", "A file or folder of yours to read, in place of new files"),
      text_parameter("streams", "",
                     "An order and a block for each file in turn, as in random 4KiB, sequential 1MiB"),
      size_parameter("read_amount", 0,
                     "The most that each stream reads in a pass; 0 for the size of its file"),
      choice_parameter(
          "phases", {"both", "read"},
          "What is timed; read, if the experiment sets parameters of reading and none of writing"),
  };
}

Job::Job(const Setup& setup)
    : options{.files = setup.count("count"),
              .file_bytes = setup.bytes("size"),
              .sync = setup.flag("sync"),
              .direct = setup.flag("direct")},
      cached(setup.number("cached")),
      times_writing(setup.role() == Role::measured && setup.text("phases") == "both"),
      interferes_by_writing(setup.role() == Role::interfering && setup.text("access") == "write") {
  if (cached < 0 || cached > 1) throw InputError("cached must lie between 0 and 1");
  std::vector<std::uint64_t> sizes(options.files, options.file_bytes);
  if (setup.text("path").empty()) {
    const Stream each{options.file_bytes, std::min(setup.bytes("write_block"), options.file_bytes)};
    writing = Schedule(std::vector(options.files, each), setup.text("write_mode") == "interleaved");
  } else if (times_writing || interferes_by_writing) {
    throw InputError("the files of path are never written; leave out phases and access");
  } else {
    sizes = take_existing(setup, existing);
  }
  reading = Schedule(reading_streams(setup, sizes), setup.text("read_mode") == "interleaved", setup.seed());

  for (const auto& [pass, mode] : {std::pair(&writing, "write_mode"), std::pair(&reading, "read_mode")}) {
    std::uint64_t most_turns = 0;
    for (const Stream& stream : pass->streams()) {
      options.call_bytes = std::max(options.call_bytes, stream.block_bytes);
      most_turns = std::max(most_turns, stream.turns());
    }
    if (most_turns == 1 && setup.text(mode) == "interleaved") setup.warn("one-block");
  }
  if (setup.bytes("buffer") > 0) options.call_bytes = std::min(options.call_bytes, setup.bytes("buffer"));
}

void Job::require_alignment(std::uint64_t bytes) const {
  for (const Schedule* pass : {&writing, &reading}) {
    for (const Stream& stream : pass->streams()) {
      if (stream.file_bytes % bytes == 0 && stream.block_bytes % bytes == 0 &&
          options.call_bytes % bytes == 0)
        continue;
      throw Skip(fmt::format("with direct, size, blocks and buffer must be multiples of {} B", bytes));
    }
  }
}

std::uint64_t Job::reading_calls() const {
  std::uint64_t calls = 0;
  for (const Stream& stream : reading.streams())
    calls += stream.turns() * ((stream.block_bytes + options.call_bytes - 1) / options.call_bytes);
  return calls;
}

Needs Job::needs(Role role) const {
  // A solid-state disk: so much a byte, and so much more for each call that has to wait for it.
  struct Pass {
    double ns = 0;
    double blocks = 0;
  };
  const auto price = [&](const Schedule& schedule, double byte_ns, double call_ns, double random_call_ns) {
    Pass pass;
    for (const Stream& stream : schedule.streams()) {
      const auto call_bytes = static_cast<double>(std::min(stream.block_bytes, options.call_bytes));
      pass.blocks += static_cast<double>(stream.turns());
      pass.ns += static_cast<double>(stream.turns() * stream.block_bytes) *
                 (byte_ns + (stream.is_random ? random_call_ns : call_ns) / call_bytes);
    }
    return pass;
  };
  const Pass write = price(writing, 1.5, options.sync ? 4e5 : options.direct ? 1e5 : 1e3, 0);
  const Pass read = price(reading, 0.5, options.direct ? 5e4 : 1e3, 5e4 * (1 - cached));

  std::uint64_t total_bytes = 0;
  std::uint64_t largest_bytes = 0;
  for (const Stream& stream :
       std::span(reading.streams()).first(existing.empty() ? options.files : existing.size())) {
    total_bytes += stream.file_bytes;
    largest_bytes = std::max(largest_bytes, stream.file_bytes);
  }
  const auto total = static_cast<double>(total_bytes);
  if (cached > 0 && options.direct)
    throw Skip("direct reading goes past the page cache, so cached must be 0");
  if (cached > 0 && cached * total > static_cast<double>(available_memory_bytes()))
    throw Skip("the cached share is more than the memory that is available");

  const double checking_ns = 0.5 * total * (existing.empty() ? 1 + cached : cached);
  const double making_ns = existing.empty() ? write.ns + 0.5 * total : 0;
  Needs needs{.memory_bytes = 3 * options.call_bytes + largest_bytes / (4 * KiB) + 1 * MiB +
                              8 * std::min(reading_calls(), Reader::most_times),
              // Files take whole blocks, and the file system needs some for its own records.
              .disk_bytes = existing.empty() ? total_bytes + total_bytes / 100 + options.files * 4 * KiB : 0,
              .setup_ns = 2e6 + static_cast<double>(options.call_bytes),
              .call_ns = 5e6 + read.ns + checking_ns,
              .interferences = times_writing ? 2.0 : 1.0};
  if (!interferes_by_writing) (times_writing ? needs.call_ns : needs.setup_ns) += making_ns;
  if (role == Role::interfering)
    needs.call_ns = interferes_by_writing ? write.ns / write.blocks : read.ns / read.blocks;
  return needs;
}

}  // namespace rib::files
