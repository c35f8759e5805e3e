#include "plugins/video/decoder.hpp"

#include <utility>

namespace rib::video {
namespace {

// FFmpeg's vector code wants aligned rows, and may touch a little past the last.
constexpr int alignment_bytes = 64;

Owned<AVBufferPool> pool_for(Picture picture) {
  const int bytes = av_image_get_buffer_size(Picture::format, picture.width, picture.height, alignment_bytes);
  return own(av_buffer_pool_init(static_cast<std::size_t>(check(bytes, "bad frame size")) + alignment_bytes,
                                 nullptr));
}

}  // namespace

Decoder::Decoder(Clip clip, Picture picture)
    : clip_(std::move(clip)),
      picture_(picture),
      failure_("cannot decode " + clip_.name),
      pool_(pool_for(picture)) {
  const AVCodec* const codec = avcodec_find_decoder(clip_.codec->codec_id);
  if (codec == nullptr) check(AVERROR_DECODER_NOT_FOUND, failure_);
  codec_ = own(avcodec_alloc_context3(codec));
  check(avcodec_parameters_to_context(codec_.get(), clip_.codec.get()), failure_);
  codec_->thread_count = 1;
  check(avcodec_open2(codec_.get(), codec, nullptr), failure_);
}

void Decoder::rewind() {
  avcodec_flush_buffers(codec_.get());
  next_packet_ = 0;
  decoded_since_rewind_ = false;
}

void Decoder::next(AVFrame& frame) {
  decode();
  frame.buf[0] = av_buffer_pool_get(pool_.get());
  if (frame.buf[0] == nullptr) throw std::bad_alloc();
  frame.width = picture_.width;
  frame.height = picture_.height;
  frame.format = Picture::format;
  frame.pts = frames_given_++;
  check(av_image_fill_arrays(frame.data, frame.linesize, frame.buf[0]->data, Picture::format, frame.width,
                             frame.height, alignment_bytes),
        failure_);
  scale_into(frame);
}

void Decoder::decode() {
  for (;;) {
    const int result = avcodec_receive_frame(codec_.get(), decoded_.get());
    if (result == AVERROR(EAGAIN)) {
      // No packet means the end, and makes the codec give up the frames that it holds back.
      const AVPacket* const packet =
          next_packet_ < clip_.packets.size() ? clip_.packets[next_packet_++].get() : nullptr;
      check(avcodec_send_packet(codec_.get(), packet), failure_);
    } else if (result == AVERROR_EOF) {
      if (!decoded_since_rewind_) throw std::runtime_error(failure_ + ": it has no whole frame");
      rewind();
    } else {
      check(result, failure_);
      decoded_since_rewind_ = true;
      return;
    }
  }
}

/// A plain copy when size and format agree.
void Decoder::scale_into(AVFrame& frame) {
  // Not sws_getCachedContext, which starts afresh for every frame in one of JPEG's formats.
  const std::array source = {decoded_->width, decoded_->height, decoded_->format};
  if (source != scaler_source_) {
    scaler_.reset(sws_getContext(decoded_->width, decoded_->height,
                                 static_cast<AVPixelFormat>(decoded_->format), frame.width, frame.height,
                                 Picture::format, SWS_BILINEAR, nullptr, nullptr, nullptr));
    scaler_source_ = source;
  }
  if (!scaler_) throw std::runtime_error(failure_ + ": its frames cannot be scaled");
  check(sws_scale(scaler_.get(), decoded_->data, decoded_->linesize, 0, decoded_->height, frame.data,
                  frame.linesize),
        failure_);
}

}  // namespace rib::video
