// Paths, whole-file reading and atomic writing.
#pragma once

#include <cstddef>
#include <stdexcept>
#include <string>
#include <string_view>

namespace graft::host {

/// A file or a text could not be read or written. The message names it.
class IoError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Replaces a leading `~` or `~user` by that home folder, as a shell does. Any other path comes back as it is.
std::string expand_home(const std::string& path);

/// Whether the path ends in `extension`, such as ".py", in any case.
bool has_extension(std::string_view path, std::string_view extension);

inline constexpr size_t k_max_file_bytes = size_t{64} << 30;

/// The bytes of a file: mapped if it is a regular one of `least_mapped` bytes or more, else read to its end, so that
/// pipes work too.
class FileContents {
 public:
  explicit FileContents(const std::string& path, size_t limit = k_max_file_bytes, size_t least_mapped = 1);
  FileContents(const FileContents&) = delete;
  FileContents& operator=(const FileContents&) = delete;
  ~FileContents();

  std::string_view bytes() const { return mapped_.empty() ? std::string_view(copy_) : mapped_; }

 private:
  std::string_view mapped_;
  std::string copy_;
};

/// A file that appears under its name whole, on `commit`, or not at all. A device or a pipe is written directly.
class AtomicFile {
 public:
  explicit AtomicFile(std::string path);
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;
  ~AtomicFile();

  void write(std::string_view bytes);
  /// Ends the writing, and so frees the descriptor, without making the file appear yet.
  void close();
  void commit();

 private:
  std::string path_;
  std::string temporary_;
  int descriptor_ = -1;
  bool nameless_ = false;
};

void write_file(const std::string& path, std::string_view bytes);

/// Creates a folder and its parents, unless they exist.
void make_folder(const std::string& path);

}  // namespace graft::host
