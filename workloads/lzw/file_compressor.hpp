#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "base/files.hpp"
#include "workloads/lzw/compressor.hpp"

namespace rib::lzw {

/// Feeds a Compressor from a file, a buffer at a time, and tells an observer where work ends and I/O begins.
class FileCompressor {
 public:
  /// The calls that an observer gets. I/O happens only between `stop` and `start`.
  struct Unobserved {
    void have_read() {}
    void have_written() {}
    void start() {}
    void stop(std::uint64_t /*input_bytes*/) {}
  };

  FileCompressor(FileDescriptor input, unsigned maxbits) : input_(std::move(input)), compressor_(maxbits) {}

  /// Compresses one buffer, and returns whether more may follow. After the last it starts a new stream.
  template <class Observer>
  bool step(const FileDescriptor& output, Observer& observer) {
    std::string_view rest = input_.read_at(offset_, buffer_);
    const std::size_t read_bytes = rest.size();
    const bool last = read_bytes < buffer_.size();
    observer.have_read();

    observer.start();
    if (offset_ == 0) compressor_.begin();
    rest.remove_prefix(compressor_.consume(rest));
    while (compressor_.output_full()) {
      observer.stop(0);
      write(output);
      observer.have_written();
      observer.start();
      rest.remove_prefix(compressor_.consume(rest));
    }
    if (last) compressor_.finish();
    observer.stop(read_bytes);

    while (last && !compressor_.output().empty()) write(output);
    offset_ = last ? 0 : offset_ + read_bytes;
    return !last;
  }

  template <class Observer = Unobserved>
  void compress_all(const FileDescriptor& output, Observer observer = {}) {
    while (step(output, observer)) {
    }
  }

  [[nodiscard]] std::uint64_t compressed_bytes() const { return compressor_.compressed_bytes(); }

 private:
  void write(const FileDescriptor& output) {
    output.write_all(compressor_.output());
    compressor_.drop_output();
  }

  FileDescriptor input_;
  std::uint64_t offset_ = 0;
  Compressor compressor_;
  std::array<char, buffer_bytes> buffer_{};
};

}  // namespace rib::lzw
