#include "plugins/video/clip.hpp"

namespace rib::video {
namespace {

Owned<AVFormatContext> open(const std::filesystem::path& path, const std::string& failure) {
  // The name is no address and no numbered pattern, and a playlist may not lead to the network.
  AVDictionary* options = nullptr;
  av_dict_set(&options, "protocol_whitelist", "file", 0);
  av_dict_set(&options, "pattern_type", "none", 0);
  AVFormatContext* file = nullptr;
  const int result = avformat_open_input(&file, ("file:" + path.native()).c_str(), nullptr, &options);
  av_dict_free(&options);
  check(result, failure);
  return own(file);
}

}  // namespace

Clip read_clip(const std::filesystem::path& path, std::size_t frames) {
  Clip clip{.name = "'" + path.native() + "'"};
  const std::string failure = "cannot read " + clip.name + " as video";
  const Owned<AVFormatContext> file = open(path, failure);
  check(avformat_find_stream_info(file.get(), nullptr), failure);
  const int stream = check(av_find_best_stream(file.get(), AVMEDIA_TYPE_VIDEO, -1, -1, nullptr, 0), failure);
  check(avcodec_parameters_copy(clip.codec.get(), file->streams[stream]->codecpar), failure);
  // FFmpeg would draw any .txt file as a scrolling terminal.
  if (clip.codec->codec_id == AV_CODEC_ID_ANSI) throw std::runtime_error(failure + ": it is text");

  while (clip.packets.size() < frames) {
    Owned<AVPacket> packet = own(av_packet_alloc());
    const int result = av_read_frame(file.get(), packet.get());
    if (result == AVERROR_EOF) break;
    check(result, failure);
    if (packet->stream_index != stream || packet->size == 0) continue;
    if (clip.packets.empty() && (packet->flags & AV_PKT_FLAG_KEY) == 0) continue;
    // An edit list may hide the first frames from a player. They cost the same to decode.
    packet->flags &= ~AV_PKT_FLAG_DISCARD;
    clip.packets.push_back(std::move(packet));
  }
  if (clip.packets.empty()) throw std::runtime_error(failure + ": it has no key frame");
  return clip;
}

}  // namespace rib::video
