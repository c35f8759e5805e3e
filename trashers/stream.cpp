#include <algorithm>
#include <cstdint>
#include <rib/workload.hpp>
#include <span>

#include "platform/chain.hpp"
#include "platform/site.hpp"
#include "trashers/stream/passes.hpp"

namespace rib {
namespace {

class Stream : public Workload {
 public:
  static Declaration declare() {
    return {.parameters = {
                size_parameter("size", 2 * MiB, "The buffer"),
                choice_parameter("access", {"read", "write", "copy"},
                                 "Writing leaves the lines dirty; a copy goes from one half to the other"),
                rounds_parameter(),
                number_parameter("write_share", 0,
                                 "With read: the share of its 16 KiB pieces that it writes instead"),
                flag_parameter("non_temporal", false, "Write past the caches"),
                size_parameter("rate", 0, "The most bytes a second; 0 for no limit"),
                size_parameter("step", 0,
                               "How far one call goes on, a multiple of 4 KiB; 0 for the whole buffer"),
                flag_parameter("wide", false, "Use the widest vectors when it interferes too"),
                page_size_parameter(), cpu_parameter(), node_parameter()}};
  }

  static Needs needs(const Setup& setup) {
    check_site(setup);
    const double share = setup.number("write_share");
    if (share < 0 || share > 1) throw InputError("write_share must lie between 0 and 1");
    if (share > 0 && setup.text("access") != "read") throw Skip("write_share needs access = read");
    if (setup.bytes("step") % (4 * KiB) != 0) throw Skip("step must be a multiple of 4 KiB");
    const auto bytes = static_cast<double>(setup.bytes("size"));
    const double moved =
        setup.bytes("step") > 0 ? std::min(bytes, static_cast<double>(setup.bytes("step"))) : bytes;
    return {
        .memory_bytes = setup.bytes("size"),
        .setup_ns = 0.6 * bytes,
        .call_ns = std::max(0.05, least_byte_ns(setup)) * moved * static_cast<double>(setup.count("rounds"))};
  }

  explicit Stream(const Setup& setup)
      : cpu_(setup),
        memory_(memory_at_site(setup)),
        copies_(setup.text("access") == "copy"),
        length_(copies_ ? memory_.size() / 128 * 64 : memory_.size()),
        step_(setup.bytes("step") > 0 ? setup.bytes("step") / (copies_ ? 2 : 1) : length_),
        pass_(pass_for(setup, setup.text("access"))),
        writing_(pass_for(setup, "write")),
        write_share_(setup.number("write_share")),
        byte_ns_(least_byte_ns(setup)),
        rounds_(setup.count("rounds")) {}

  void run(Meter& meter) override {
    cpu_.go_there();
    const std::span<std::byte> part = memory_.as<std::byte>().subspan(at_, std::min(step_, length_ - at_));
    at_ = at_ + part.size() < length_ ? at_ + part.size() : 0;
    // Copied before the interference, so that the timed part loads nothing but the buffer.
    std::byte* const target = target_of(part);
    const StreamPass pass = pass_;
    const std::uint64_t rounds = rounds_;
    const bool is_plain = write_share_ == 0 && byte_ns_ == 0;
    const std::uint64_t bytes = moved_in(part) * rounds;
    meter.interfere();
    meter.start();
    if (is_plain) {
      pass(part, target, rounds);
    } else {
      pass_in_pieces(part, byte_ns_ * meter.ledger().ticks_per_ns);
    }
    meter.stop(bytes);
  }

 private:
  /// Short enough for a limited stream to be an even load, and long enough for prefetchers to follow.
  static constexpr std::size_t piece_bytes = 16 * KiB;

  static double least_byte_ns(const Setup& setup) {
    return setup.bytes("rate") > 0 ? 1e9 / static_cast<double>(setup.bytes("rate")) : 0;
  }

  /// Only wide vectors reach a cache's bandwidth. But some cores lower their clock for a while after using
  /// them, and whatever ran next would seem to suffer from the lines that it lost.
  static StreamPass pass_for(const Setup& setup, const std::string& access) {
    const bool bypasses = setup.flag("non_temporal");
    const Move move = access == "read"    ? Move::read
                      : access == "write" ? (bypasses ? Move::write_past_caches : Move::write)
                                          : (bypasses ? Move::copy_past_caches : Move::copy);
    return setup.role() == Role::measured || setup.flag("wide") ? widest_stream_pass(move)
                                                                : narrow_stream_pass(move);
  }

  [[nodiscard]] std::byte* target_of(std::span<std::byte> part) const {
    return part.data() + (copies_ ? length_ : 0);
  }

  /// A copy counts what it reads and what it writes.
  [[nodiscard]] std::uint64_t moved_in(std::span<std::byte> part) const {
    return part.size() / sizeof(NarrowVector) * sizeof(NarrowVector) * (copies_ ? 2 : 1);
  }

  void pass_in_pieces(std::span<std::byte> part, double byte_ticks) {
    const Ticks start = tick();
    double due_ticks = 0;
    for (std::uint64_t round = 0; round < rounds_; ++round) {
      for (std::size_t at = 0; at < part.size(); at += piece_bytes) {
        const std::span<std::byte> piece = part.subspan(at, std::min(piece_bytes, part.size() - at));
        owed_writes_ += write_share_;
        const bool writes = owed_writes_ >= 1;
        if (writes) owed_writes_ -= 1;
        (writes ? writing_ : pass_)(piece, target_of(piece), 1);
        due_ticks += byte_ticks * static_cast<double>(moved_in(piece));
        while (due_ticks > 0 && static_cast<double>(tick() - start) < due_ticks) {
        }
      }
    }
  }

  OwnCpu cpu_;
  Mapping memory_;
  bool copies_;
  std::size_t length_;  ///< of the buffer, or of the half that is copied
  std::size_t step_;
  StreamPass pass_;
  StreamPass writing_;
  double write_share_;
  double byte_ns_;
  std::uint64_t rounds_;
  std::size_t at_ = 0;
  double owed_writes_ = 0;
};

RIB_REGISTER(Stream, "stream",
             "Reads, writes or copies a buffer in order; an operation is a byte read or written");

}  // namespace
}  // namespace rib
