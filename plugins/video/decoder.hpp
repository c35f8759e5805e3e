#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>

#include "plugins/video/clip.hpp"

namespace rib::video {

/// Plays a clip over and over.
class Decoder {
 public:
  Decoder(Clip clip, Picture picture);

  void rewind();
  /// Gives the empty `frame` the next picture, in a buffer that nobody else holds. A filter may then work in
  /// place whether it comes first or second, so its place in a chain does not change its work.
  void next(AVFrame& frame);

 private:
  void decode();
  void scale_into(AVFrame& frame);

  Clip clip_;
  Picture picture_;
  std::string failure_;
  Owned<AVCodecContext> codec_;
  Owned<AVFrame> decoded_ = own(av_frame_alloc());
  Owned<AVBufferPool> pool_;
  Owned<SwsContext> scaler_;
  std::array<int, 3> scaler_source_{};  ///< width, height and format
  std::size_t next_packet_ = 0;
  bool decoded_since_rewind_ = false;
  std::int64_t frames_given_ = 0;
};

}  // namespace rib::video
