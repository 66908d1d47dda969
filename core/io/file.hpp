// Paths, whole-file reading and atomic writing.
#pragma once

#include <cstddef>
#include <cstdlib>
#include <filesystem>
#include <memory>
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

/// The same for each path of a list that ':' separates.
std::string expand_homes(const std::string& paths);

/// Whether the path ends in `extension`, such as ".py", in any case.
bool has_extension(std::string_view path, std::string_view extension);

/// The earliest possible time for a file that does not exist.
std::filesystem::file_time_type time_of_last_write(const std::string& path);

inline constexpr size_t k_max_file_bytes = size_t{64} << 30;

/// The bytes of a file or a pipe, read to its end. They are a copy, which nothing that happens to the file can reach; a
/// mapping would change with the file, and end in a bus error once that is truncated.
class FileContents {
 public:
  explicit FileContents(const std::string& path, size_t limit = k_max_file_bytes);

  /// Aligned to 64 bytes.
  std::string_view bytes() const { return {data_.get(), size_}; }
  /// Gives the memory of a part that is not read again back to the system.
  void discard(std::string_view part);

 private:
  void reserve(size_t capacity, const std::string& path);

  std::unique_ptr<char, void (*)(void*)> data_{nullptr, std::free};
  size_t size_ = 0;
};

/// A file that appears under its name whole, on `commit`, or not at all, even if the power fails. A device or a pipe is
/// written directly.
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

/// A file that is absent already is no error.
void remove_file(const std::string& path);

/// Creates a folder and its parents, unless they exist.
void make_folder(const std::string& path);

}  // namespace graft::host
