#include "file.hpp"

#include <fcntl.h>
#include <stdio_ext.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cerrno>
#include <memory>
#include <mutex>
#include <set>
#include <system_error>

namespace graft::files {
namespace {

constexpr size_t k_block = size_t{1} << 16U;

/// The regular files that can be written. It is never destroyed, since an instance may outlast the static variables.
struct Writers {
  std::mutex mutex;
  std::set<File*> files;

  static Writers& get() {
    static Writers& writers = *new Writers();
    return writers;
  }
};

[[noreturn]] void reject_unflushed() {
  raise_error("NotImplementedError",
              "the program has looked at a file while another object still had buffered writes to it, and graft cannot "
              "tell how many of those Python would have shown; flush or close that object first");
}

const char* error_name(int number) {
  switch (number) {
    case ENOENT: return "FileNotFoundError";
    case EEXIST: return "FileExistsError";
    case EISDIR: return "IsADirectoryError";
    case ENOTDIR: return "NotADirectoryError";
    case EACCES:
    case EPERM: return "PermissionError";
    default: return "OSError";
  }
}

/// As Python's repr writes it, if its characters past ASCII can be printed.
std::string quoted_path(std::string_view path) {
  const char quote = path.find('\'') != std::string_view::npos && path.find('"') == std::string_view::npos ? '"' : '\'';
  std::string out(1, quote);
  for (const char c : path) {
    const size_t special = std::string_view("\n\t\r").find(c);
    if (c == quote || c == '\\' || special != std::string_view::npos) out += '\\';
    out += special != std::string_view::npos ? "ntr"[special] : c;
  }
  return out + quote;
}

int flags_of(std::string_view mode) {
  const auto count = [&](std::string_view letters) {
    return std::ranges::count_if(mode, [&](char letter) { return letters.find(letter) != std::string_view::npos; });
  };
  if (count("rwxabt+") != std::ssize(mode) || count("rwxa") != 1 || count("bt") > 1 || count("+") > 1) {
    raise_error("ValueError", text("invalid mode: '", mode, "'"));
  }
  const int access = count("+") > 0 ? O_RDWR : count("r") > 0 ? O_RDONLY : O_WRONLY;
  if (count("r") > 0) return access;
  return access | O_CREAT | (count("w") > 0 ? O_TRUNC : count("x") > 0 ? O_EXCL : O_APPEND);
}

}  // namespace

void raise_system_error(std::string_view path) {
  const int number = errno;
  raise_error(error_name(number), text("[Errno ", number, "] ", std::generic_category().message(number),
                                       path.data() == nullptr ? "" : ": " + quoted_path(path)));
}

void set_file_result(Launch& launch, std::unique_ptr<File> file) {
  const auto destroy = [](void* data) { delete static_cast<File*>(data); };
  GraftOpaque* opaque = launch.runtime().opaque_create(launch.context(), k_file_type, file.release(), destroy);
  launch.set_result(object_value(GRAFT_KIND_OPAQUE, &Launch::checked(opaque)->object));
}

std::string system_path(std::string_view path) {
  if (path.find('\0') != std::string_view::npos) raise_error("ValueError", "embedded null byte");
  return std::string(path);
}

File::File(std::string_view path, std::string_view mode, LineEnds line_ends, bool is_utf8)
    : line_ends_(line_ends),
      is_utf8_(is_utf8),
      can_read_((flags_of(mode) & O_ACCMODE) != O_WRONLY),
      can_write_((flags_of(mode) & O_ACCMODE) != O_RDONLY) {
  const int flags = flags_of(mode);
  const bool appends = (flags & O_APPEND) != 0;
  if (can_write_) settle_writes_to(system_path(path));
  const int descriptor = ::open(system_path(path).c_str(), flags | O_CLOEXEC, 0666);
  if (descriptor < 0) raise_system_error(path);
  struct stat status{};
  if (fstat(descriptor, &status) == 0 && S_ISDIR(status.st_mode)) {
    errno = EISDIR;
  } else {
    if (appends) lseek(descriptor, 0, SEEK_END);
    stream_ = fdopen(descriptor, !can_write_ ? "r" : appends ? (can_read_ ? "a+" : "a") : can_read_ ? "r+" : "w");
  }
  if (stream_ == nullptr) {
    ::close(descriptor);
    raise_system_error(path);
  }
  if (!S_ISREG(status.st_mode)) return;
  identity_ = {status.st_dev, status.st_ino};
  const std::lock_guard lock(Writers::get().mutex);
  if (can_write_) Writers::get().files.insert(this);
}

File::File()
    : stream_(std::tmpfile()), line_ends_(LineEnds::Plain), is_utf8_(false), can_read_(true), can_write_(true) {
  if (stream_ == nullptr) raise_system_error();
}

File::~File() {
  if (stream_ != nullptr) close_stream();
}

int File::close_stream() {
  {
    const std::lock_guard lock(Writers::get().mutex);
    Writers::get().files.erase(this);
  }
  return std::fclose(std::exchange(stream_, nullptr));
}

void File::settle_writes_to(const std::string& path) {
  if (struct stat status{}; stat(path.c_str(), &status) == 0) settle_writes({status.st_dev, status.st_ino}, nullptr);
}

void File::settle_writes(Identity identity, const File* reader) {
  const std::lock_guard lock(Writers::get().mutex);
  for (File* file : Writers::get().files) {
    if (file != reader && file->identity_ == identity && file->unflushed_ != 0) file->settle();
  }
}

void File::settle() {
  constexpr size_t k_smallest_buffer = 4096;
  // One that is locked is in use on another thread.
  if (ftrylockfile(stream_) != 0) return;
  const std::unique_ptr<std::FILE, void (*)(std::FILE*)> lock(stream_, funlockfile);
  if (is_held_) {
    if (unflushed_ >= k_smallest_buffer || __fpending(stream_) != unflushed_) reject_unflushed();
    return;
  }
  std::fflush(stream_);
  unflushed_ = 0;
  is_taken_for_dropped_ = true;
}

void File::require_never_dropped() const {
  if (is_taken_for_dropped_) reject_unflushed();
}

void File::require_open() const {
  if (is_closed()) raise_error("ValueError", "I/O operation on closed file.");
  require_never_dropped();
}

void File::close() {
  if (is_closed()) return;
  const bool has_lost_data = is_writing_ && std::ferror(stream_) != 0;
  if (close_stream() != 0) raise_system_error();
  if (has_lost_data) raise_error("OSError", "an earlier write to the file has failed");
  require_never_dropped();
}

void File::flush() {
  require_open();
  unflushed_ = 0;
  if (is_writing_ && std::fflush(stream_) != 0) raise_system_error();
}

int64_t File::seek(int64_t offset, int64_t whence) {
  require_open();
  if (whence < 0 || whence > 2) raise_error("ValueError", text("whence value ", whence, " unsupported"));
  if (whence == SEEK_END) settle_writes(identity_, this);
  if (fseeko(stream_, offset, static_cast<int>(whence)) != 0) raise_system_error();
  if (offset != 0 || whence != SEEK_CUR) {
    left_in_block_ = 0;
    unflushed_ = 0;
  }
  return ftello(stream_);
}

/// A C stream must be positioned between a read and a write.
void File::turn(bool to_writing) {
  require_open();
  if (!(to_writing ? can_write_ : can_read_))
    raise_error("UnsupportedOperation", to_writing ? "not writable" : "not readable");
  if (std::exchange(is_writing_, to_writing) != to_writing) {
    if (!to_writing && std::fflush(stream_) != 0) raise_system_error();
    fseeko(stream_, 0, SEEK_CUR);
  }
  if (to_writing) return;
  unflushed_.store(0, std::memory_order_relaxed);
  settle_writes(identity_, this);
  std::clearerr(stream_);  // The file may have grown since its end was reached.
}

void File::write(std::string_view bytes) {
  turn(true);
  unflushed_ += bytes.size();
  if (bytes.empty() || std::fwrite(bytes.data(), 1, bytes.size(), stream_) == bytes.size()) return;
  std::clearerr(stream_);
  raise_system_error();
}

size_t File::read_into(void* bytes, size_t count) {
  turn(false);
  const size_t found = count == 0 ? 0 : std::fread(bytes, 1, count, stream_);
  if (std::ferror(stream_) != 0) raise_system_error();
  return found;
}

bool File::take_if(bool (*is_wanted)(int byte), std::string& out) {
  const int byte = getc_unlocked(stream_);
  if (byte == EOF) return false;
  if (is_wanted(byte)) return --left_in_block_, out += static_cast<char>(byte), true;
  std::ungetc(byte, stream_);
  return false;
}

std::string File::read(const Launch& launch, int64_t size, bool stops_at_line_end) {
  turn(false);
  const std::unique_ptr<std::FILE, void (*)(std::FILE*)> lock((flockfile(stream_), stream_), funlockfile);
  std::string out;
  for (uint64_t count = 1; count <= static_cast<uint64_t>(size); ++count) {
    if (count % k_block == 0) {
      // A string of this size would count against the instance's limit on memory, so ask for as much.
      launch.workspace<char>(std::bit_floor(out.size()));
      launch.poll();
    }
    const int byte = getc_unlocked(stream_);
    if (byte == EOF) break;
    --left_in_block_;
    out += static_cast<char>(byte);
    for (int more = is_utf8_ ? std::countl_one(static_cast<uint8_t>(byte)) - 1 : 0; more > 0; --more) {
      take_if([](int next) { return (next & 0xC0) == 0x80; }, out);
    }
    const bool is_return = byte == '\r' && line_ends_ != LineEnds::Plain;
    const auto is_line_feed = [](int next) { return next == '\n'; };
    if (is_return && line_ends_ == LineEnds::Translated) {
      if (take_if(is_line_feed, out)) out.pop_back();
      out.back() = '\n';
    } else if (is_return && stops_at_line_end && count < static_cast<uint64_t>(size)) {
      take_if(is_line_feed, out);
    }
    if (stops_at_line_end && (is_return || byte == '\n')) break;
  }
  if (std::ferror(stream_) != 0) raise_system_error();
  return out;
}

std::string File::look_ahead() {
  constexpr int64_t k_decoded_at_once = 8192;
  if (left_in_block_ >= 0) return {};
  left_in_block_ = (left_in_block_ % k_decoded_at_once + k_decoded_at_once) % k_decoded_at_once;
  std::string rest(static_cast<size_t>(left_in_block_), '\0');
  const ssize_t found = pread(fileno(stream_), rest.data(), rest.size(), ftello(stream_));
  rest.resize(static_cast<size_t>(std::max<ssize_t>(found, 0)));
  // The end of a block may split a character.
  for (size_t back = 1; is_utf8_ && back <= std::min<size_t>(rest.size(), 3); ++back) {
    const auto length = static_cast<size_t>(std::countl_one(static_cast<uint8_t>(rest[rest.size() - back])));
    if (length > back && length <= 4) rest.resize(rest.size() - back);
    if (length != 1) break;
  }
  return rest;
}

}  // namespace graft::files
