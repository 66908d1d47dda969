// Files through POSIX, which unlike the standard streams says why something failed.
#include "core/io/file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <pwd.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <tuple>
#include <utility>

#include "core/io/resources.hpp"

namespace graft::host {
namespace {

/// A pipe or a device does not tell its size, so an endless one must be stopped before memory runs out.
constexpr size_t k_max_stream_bytes = size_t{1} << 30;
constexpr size_t k_first_stream_capacity = 4096;
constexpr const char* k_open_files = "/proc/self/fd";

[[noreturn]] void fail(std::string_view action, const std::string& path, int error = errno) {
  throw IoError(fmt::format("cannot {} '{}': {}", action, path, std::generic_category().message(error)));
}

void check_size(const std::string& path, size_t size, size_t limit) {
  if (size > limit)
    throw IoError(fmt::format("cannot read '{}': it is larger than the limit of {} bytes", path, limit));
}

struct Descriptor {
  int number;
  ~Descriptor() {
    if (number >= 0) ::close(number);
  }
};

auto version_of(const struct stat& file) { return std::tuple(file.st_size, file.st_mtim.tv_sec, file.st_mtim.tv_nsec); }

std::string folder_of(const std::string& path) {
  const std::filesystem::path folder = std::filesystem::path(path).parent_path();
  return folder.empty() ? "." : folder;
}

/// Returns once the file is on the disk. Pipes and some file systems have no such operation, which is no fault.
void sync_to_disk(int descriptor, const std::string& path) {
  if (::fsync(descriptor) != 0 && errno != EINVAL && errno != EROFS && errno != ENOTSUP) fail("write", path);
}

/// Such a file vanishes with a process that is killed. Not every system has them, or a way to name them later.
int open_nameless_beside(const std::string& path) {
  if (::access(k_open_files, X_OK) != 0) return -1;
  return ::open(folder_of(path).c_str(), O_WRONLY | O_TMPFILE | O_CLOEXEC, 0666);
}

/// `create` fails as a system call does.
template <class Create>
std::string claim_temporary_name(const std::string& path, const Create& create) {
  static std::atomic<unsigned> next = 0;
  for (;;) {
    std::string name =
        std::filesystem::path(path).replace_filename(fmt::format("graft-{}-{}.part", ::getpid(), next++));
    if (create(name.c_str()) >= 0) return name;
    if (errno != EEXIST) fail("write", path);
  }
}

/// Of the user who runs the process, if `user` is empty. Empty if it is not known.
std::string home_folder(const std::string& user) {
  if (const char* home = std::getenv("HOME"); user.empty() && home != nullptr && *home != '\0') return home;
  passwd entry{};
  passwd* found = nullptr;
  std::array<char, 16384> strings{};
  user.empty() ? ::getpwuid_r(::getuid(), &entry, strings.data(), strings.size(), &found)
               : ::getpwnam_r(user.c_str(), &entry, strings.data(), strings.size(), &found);
  return found != nullptr ? found->pw_dir : "";
}

}  // namespace

std::string expand_home(const std::string& path) {
  if (!path.starts_with('~')) return path;
  const size_t end = std::min(path.find('/'), path.size());
  const std::string home = home_folder(path.substr(1, end - 1));
  return home.empty() ? path : home + path.substr(end);
}

std::string expand_homes(const std::string& paths) {
  std::string expanded;
  for (size_t start = 0, end = 0; start <= paths.size(); start = end + 1) {
    end = std::min(paths.find(':', start), paths.size());
    expanded += (start == 0 ? "" : ":") + expand_home(paths.substr(start, end - start));
  }
  return expanded;
}

bool has_extension(std::string_view path, std::string_view extension) {
  const auto lower = [](char c) { return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c; };
  return path.size() >= extension.size() &&
         std::ranges::equal(path.substr(path.size() - extension.size()), extension, {}, lower, lower);
}

FileContents::FileContents(const std::string& path, size_t limit) {
  const Descriptor file{::open(path.c_str(), O_RDONLY | O_CLOEXEC)};
  struct stat before{}, after{};
  if (file.number < 0 || ::fstat(file.number, &before) != 0) fail("read", path);
  const size_t known_size = S_ISREG(before.st_mode) ? static_cast<size_t>(before.st_size) : 0;
  if (known_size == 0) limit = std::min(limit, k_max_stream_bytes);
  check_size(path, known_size, limit);
  // One byte to spare lets the read that finds the end do without more memory.
  size_t capacity = known_size != 0 ? known_size + 1 : k_first_stream_capacity;
  reserve(capacity, path);
  while (const ssize_t count = ::read(file.number, data_.get() + size_, capacity - size_)) {
    if (count < 0 && errno != EINTR) fail("read", path);
    if (count > 0) size_ += static_cast<size_t>(count);
    check_size(path, size_, limit);
    if (size_ == capacity) reserve(capacity = std::min(2 * capacity, limit + 1), path);
  }
  if (known_size != 0 && (::fstat(file.number, &after) != 0 || version_of(after) != version_of(before)))
    throw IoError(fmt::format("cannot read '{}': it changed while it was read", path));
}

void FileContents::discard(std::string_view part) {
  const auto page = static_cast<size_t>(::sysconf(_SC_PAGESIZE));
  void* start = data_.get() + (part.data() - data_.get());
  size_t size = part.size();
  if (std::align(page, page, start, size) != nullptr) ::madvise(start, size / page * page, MADV_DONTNEED);
}

void FileContents::reserve(size_t capacity, const std::string& path) {
  // Large pages make filling fresh memory several times as fast. Many systems give them only on request.
  constexpr size_t k_large_page = size_t{2} << 20, k_alignment = 64;
  const bool is_large = capacity >= k_large_page;
  void* memory = nullptr;
  if ((is_large && capacity > usable_memory()) ||
      ::posix_memalign(&memory, is_large ? k_large_page : k_alignment, capacity) != 0) {
    fail("read", path, ENOMEM);
  }
  if (is_large) ::madvise(memory, capacity / k_large_page * k_large_page, MADV_HUGEPAGE);
  std::copy_n(data_.get(), size_, static_cast<char*>(memory));
  data_.reset(static_cast<char*>(memory));
}

AtomicFile::AtomicFile(std::string path) : path_(std::move(path)) {
  struct stat status{};
  const bool exists = ::stat(path_.c_str(), &status) == 0;
  if (exists && !S_ISREG(status.st_mode)) {
    descriptor_ = ::open(path_.c_str(), O_WRONLY | O_CLOEXEC);
  } else {
    // Renaming onto a symbolic link would replace the link, not the file.
    std::error_code error;
    if (exists && std::filesystem::is_symlink(path_, error)) {
      if (const auto target = std::filesystem::canonical(path_, error); !error) path_ = target.string();
    }
    descriptor_ = open_nameless_beside(path_);
    nameless_ = descriptor_ >= 0;
    if (!nameless_) {
      temporary_ = claim_temporary_name(path_, [&](const char* name) {
        return descriptor_ = ::open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
      });
    }
    if (exists && descriptor_ >= 0) ::fchmod(descriptor_, status.st_mode & 0777);
  }
  if (descriptor_ < 0) fail("write", path_);
}

AtomicFile::~AtomicFile() {
  if (descriptor_ >= 0) ::close(descriptor_);
  if (!temporary_.empty()) ::unlink(temporary_.c_str());
}

void AtomicFile::write(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = ::write(descriptor_, bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) fail("write", path_);
    if (count > 0) bytes.remove_prefix(static_cast<size_t>(count));
  }
}

void AtomicFile::close() {
  // A name that reaches the disk before the data does would, after a crash, stand for an empty file.
  if (descriptor_ >= 0) sync_to_disk(descriptor_, path_);
  if (std::exchange(nameless_, false)) {
    const std::string link = fmt::format("{}/{}", k_open_files, descriptor_);
    temporary_ = claim_temporary_name(
        path_, [&](const char* name) { return ::linkat(AT_FDCWD, link.c_str(), AT_FDCWD, name, AT_SYMLINK_FOLLOW); });
  }
  if (descriptor_ >= 0 && ::close(std::exchange(descriptor_, -1)) != 0) fail("write", path_);
}

void AtomicFile::commit() {
  close();
  if (temporary_.empty()) return;
  if (::rename(temporary_.c_str(), path_.c_str()) != 0) fail("write", path_);
  temporary_.clear();
  // The new name is a change to the folder. One that may only be written cannot be opened.
  const Descriptor folder{::open(folder_of(path_).c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)};
  if (folder.number >= 0) sync_to_disk(folder.number, path_);
}

void write_file(const std::string& path, std::string_view bytes) {
  AtomicFile file(path);
  file.write(bytes);
  file.commit();
}

std::filesystem::file_time_type time_of_last_write(const std::string& path) {
  std::error_code absent;
  return std::filesystem::last_write_time(path, absent);
}

void remove_file(const std::string& path) {
  if (::unlink(path.c_str()) != 0 && errno != ENOENT) fail("remove", path);
}

void make_folder(const std::string& path) {
  std::error_code error;
  std::filesystem::create_directories(path, error);
  if (error) fail("create the folder", path, error.value());
}

}  // namespace graft::host
