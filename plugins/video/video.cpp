#include <algorithm>
#include <array>
#include <cstdint>
#include <random>
#include <rib/workload.hpp>
#include <vector>

#include "plugins/video/decoder.hpp"
#include "plugins/video/filter_chain.hpp"
#include "plugins/video/generator.hpp"
#include "plugins/video/pipeline.hpp"

namespace rib::video {
namespace {

enum Phase : std::size_t { decode, first, second, both };
constexpr std::array phase_names = {"decode", "first", "second", "both"};
constexpr std::string_view no_filter = "none";

class Video : public Workload {
 public:
  static Declaration declare() {
    return {
        .parameters =
            {choice_parameter("first", {"hqdn3d", "atadenoise", "smartblur", "unsharp"},
                              "A filter of libavfilter"),
             choice_parameter("second",
                              {"unsharp", "hqdn3d", "atadenoise", "smartblur", std::string(no_filter)},
                              "The filter that follows it"),
             count_parameter("buffers", 10, "Frames that the two threads share").at_least(1).at_most(1000),
             choice_parameter("handover", {"batch", "frame"},
                              "A waiting thread wakes when all the buffers are ready for it, or when one is"),
             count_parameter("width", 608, "In pixels; an input is scaled to it").at_least(16).at_most(8190),
             count_parameter("height", 240, "Likewise").at_least(16).at_most(8190),
             count_parameter("frames", 30, "In each phase; a shorter input is repeated")
                 .at_least(1)
                 .at_most(1'000'000),
             input_parameter("input", "A video file; without it, a generated scene")},
        .phases = {phase_names.begin(), phase_names.end()},
        .figures = {{"pair_percent", "In phase both: how much longer the filters take together than apart"}},
        .library_version = av_version_info()};
  }

  static Needs needs(const Setup& setup) {
    const std::uint64_t pixels = setup.count("width") * setup.count("height");
    if (setup.count("width") % 2 != 0 || setup.count("height") % 2 != 0)
      throw Skip("width and height must be even");
    std::uint64_t clip_bytes = setup.count("frames") * pixels / 8;
    if (!setup.path("input").empty()) {
      // A trial, so that a file that is no video is refused before anything is measured.
      const Clip start = clip(setup, 1);
      const std::uint64_t key_frame_bytes = static_cast<std::uint64_t>(start.packets.front()->size);
      clip_bytes =
          std::min<std::uint64_t>(file_size(setup.path("input")), setup.count("frames") * key_frame_bytes);
    }
    constexpr std::uint64_t frames_in_filters = 60;
    constexpr double pixel_ns = 5;  // to make, or to decode and filter
    const double frame_ns = static_cast<double>(pixels) * pixel_ns;
    const double pass_ns = frame_ns * static_cast<double>(setup.count("frames"));
    const bool measured = setup.role() == Role::measured;
    return {.memory_bytes = clip_bytes + (setup.count("buffers") + frames_in_filters) * pixels * 3 / 2,
            .setup_ns = 2e7 + 2 * pass_ns,
            .call_ns = measured ? 4 * pass_ns : 2 * frame_ns,
            .interferences = measured ? 4.0 : 1.0};
  }

  explicit Video(const Setup& setup)
      : frames_(setup.count("frames")),
        handover_(setup.text("handover") == "batch" ? Handover::batch : Handover::frame),
        role_(setup.role()),
        paired_(setup.text("second") != no_filter),
        decoder_(clip(setup, frames_), picture(setup)),
        buffers_(setup.count("buffers")),
        random_(setup.seed()) {
    for (Owned<AVFrame>& buffer : buffers_) buffer = own(av_frame_alloc());
    for (const Phase phase : order_) {
      // Phase decode has a chain too, an empty one, so that entering and leaving a chain cancels out.
      std::vector<std::string> filters;
      if (phase == first || phase == both) filters.push_back(setup.text("first"));
      if ((phase == second || phase == both) && paired_) filters.push_back(setup.text("second"));
      FilterChain& chain = chains_.emplace_back(filters, picture(setup));
      // From its first result on, a chain does a whole frame's work for every frame.
      while (!one_frame(chain)) {
      }
    }
  }

  void run(Meter& meter) override {
    if (role_ == Role::interfering) {
      // On this thread alone: a decoder that ran ahead would run during the other workload's timed part.
      meter.interfere();
      meter.start();
      one_frame(chains_[both]);
      meter.stop();
      return;
    }
    // In a fixed order, a drift of the machine's speed would always favour the same phase.
    std::ranges::shuffle(order_, random_);
    std::array<double, phase_names.size()> ns{};
    for (const Phase phase : order_) {
      meter.phase(phase_names[phase]);
      time_pass(meter, chains_[phase]);
      ns[phase] = meter.elapsed_ns();
    }
    const double apart_ns = (ns[first] - ns[decode]) + (ns[second] - ns[decode]);
    meter.phase(phase_names[both]);
    if (paired_ && apart_ns > 0) meter.report("pair_percent", 100 * ((ns[both] - ns[decode]) / apart_ns - 1));
  }

 private:
  static Picture picture(const Setup& setup) {
    return {static_cast<int>(setup.count("width")), static_cast<int>(setup.count("height"))};
  }

  static Clip clip(const Setup& setup, std::size_t frames) {
    av_log_set_level(
        AV_LOG_QUIET);  // errors arrive as exceptions, and a message would be I/O in a timed part
    return setup.path("input").empty() ? generate_clip(picture(setup), frames, setup.seed())
                                       : read_clip(setup.path("input"), frames);
  }

  bool one_frame(FilterChain& chain) {
    decoder_.next(*buffers_.front());
    return chain.push(*buffers_.front()) != nullptr;
  }

  void time_pass(Meter& meter, FilterChain& chain) {
    decoder_.rewind();
    std::uint64_t filtered = 0;
    const Pipeline::Stage filter = [&](std::size_t buffer) {
      if (chain.push(*buffers_[buffer]) != nullptr) ++filtered;
    };
    Pipeline pipeline(buffers_.size(), frames_, handover_,
                      [this](std::size_t buffer) { decoder_.next(*buffers_[buffer]); });
    meter.interfere();
    meter.start();
    pipeline.run(filter);
    meter.stop(filtered);
  }

  std::size_t frames_;
  Handover handover_;
  Role role_;
  bool paired_;
  Decoder decoder_;
  std::vector<Owned<AVFrame>> buffers_;
  std::vector<FilterChain> chains_;  ///< one for each phase
  std::array<Phase, phase_names.size()> order_ = {decode, first, second, both};
  std::mt19937_64 random_;
};

RIB_REGISTER(Video, "video",
             "Decodes video on one thread and filters it on another; an operation is a frame");

}  // namespace
}  // namespace rib::video
