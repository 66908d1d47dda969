// A file that a program has opened. Failures are Python's errors.
#pragma once

#include <sys/types.h>

#include <atomic>
#include <cstdio>
#include <graft/launch.hpp>
#include <memory>

namespace graft::files {

/// Raises the subclass of OSError that `errno` stands for.
[[noreturn]] void raise_system_error(std::string_view path = {});

/// Raises ValueError if it has a zero byte.
std::string system_path(std::string_view path);

class File {
 public:
  enum class LineEnds : uint8_t { Plain, Any, Translated };

  File(std::string_view path, std::string_view mode, LineEnds line_ends = LineEnds::Plain, bool is_utf8 = false);
  /// An empty one without a name.
  File();
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File();

  /// Whatever looks at a file calls this first, since other objects may have buffered writes to it.
  ///
  /// Python keeps those back while the program refers to the object, and flushes them when its last reference goes.
  /// graft knows the first of an object that is held. It takes any other for dropped, and raises NotImplementedError
  /// if a later use shows that this was wrong.
  static void settle_writes_to(const std::string& path);

  void hold() { is_held_ = true; }

  bool is_closed() const { return stream_ == nullptr; }
  void close();
  void flush();
  int64_t seek(int64_t offset, int64_t whence);
  void write(std::string_view bytes);
  /// Returns how many bytes there were.
  size_t read_into(void* bytes, size_t count);
  /// A negative size is no limit. The launch can interrupt it.
  std::string read(const Launch& launch, int64_t size, bool stops_at_line_end);
  /// The rest of the block that the last read has entered, if it has entered one. Python decodes whole blocks.
  std::string look_ahead();

 private:
  using Identity = std::pair<dev_t, ino_t>;

  static void settle_writes(Identity identity, const File* reader);
  void settle();
  int close_stream();
  void require_open() const;
  void require_never_dropped() const;
  void turn(bool to_writing);
  bool take_if(bool (*is_wanted)(int byte), std::string& out);

  std::FILE* stream_ = nullptr;
  LineEnds line_ends_;
  bool is_utf8_;
  bool can_read_;
  bool can_write_;
  bool is_writing_ = false;
  /// Only a regular file has one.
  Identity identity_{};
  /// Other threads may look at these three.
  std::atomic<size_t> unflushed_ = 0;
  std::atomic<bool> is_held_ = false;
  std::atomic<bool> is_taken_for_dropped_ = false;
  /// What is left of the last block that `look_ahead` has seen; negative once a read has gone beyond it.
  int64_t left_in_block_ = 0;
};

inline constexpr const char* k_file_type = "file";

void set_file_result(Launch& launch, std::unique_ptr<File> file);
inline File& file_of(const GraftValue& value) { return *static_cast<File*>(opaque_of(value).data); }

}  // namespace graft::files
