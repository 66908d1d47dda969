#include "input_file.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <system_error>
#include <tuple>

namespace graft::onnx {
namespace {

/// The limits of the compilation are checked after each.
constexpr size_t k_read_step = size_t{16} << 20;

auto version_of(const struct stat& file) { return std::tuple(file.st_size, file.st_mtim.tv_sec, file.st_mtim.tv_nsec); }

std::string last_problem() { return std::generic_category().message(errno); }

}  // namespace

Bytes::Bytes(size_t size, Use use) : size_(size) {
  if (use == Use::Whole) {
    data_ = allocate_weights(size);
    return;
  }
  // Only the small pages that are touched take memory.
  const size_t mapped = std::max<size_t>(size, 1);
  void* const memory = mmap(nullptr, mapped, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) throw std::bad_alloc();
  data_ = {memory, FreeWeights{mapped}};
  madvise(memory, mapped, MADV_NOHUGEPAGE);
}

Attr Bytes::give_to(Module module) && {
  const void* const data = data_.get();
  return module.bytes(
      data, size_, [](void* owner) { delete static_cast<WeightMemory*>(owner); }, new WeightMemory(std::move(data_)));
}

void drop_pages(std::string_view part) {
  const auto page = static_cast<size_t>(sysconf(_SC_PAGESIZE));
  const size_t lead = (page - reinterpret_cast<uintptr_t>(part.data()) % page) % page;
  if (part.size() < lead + page) return;
  madvise(const_cast<char*>(part.data()) + lead, (part.size() - lead) / page * page, MADV_DONTNEED);
}

InputFile::Descriptor::~Descriptor() {
  if (number >= 0) close(number);
}

// Without O_NONBLOCK, opening a named pipe would wait for a writer.
InputFile::InputFile(std::string path)
    : path_(std::move(path)), file_(open(path_.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
  if (file_.number < 0 || fstat(file_.number, &status_) != 0) fail(last_problem());
  if (!S_ISREG(status_.st_mode)) fail("it is not a regular file");
}

void InputFile::read(Module module, size_t offset, std::span<char> into) const {
  while (!into.empty()) {
    module.poll();
    const ssize_t count =
        pread(file_.number, into.data(), std::min(into.size(), k_read_step), static_cast<off_t>(offset));
    if (count == 0) break;
    if (count < 0 && errno != EINTR) fail(last_problem());
    if (count < 0) continue;
    into = into.subspan(static_cast<size_t>(count));
    offset += static_cast<size_t>(count);
  }
  struct stat now{};
  if (!into.empty() || fstat(file_.number, &now) != 0 || version_of(now) != version_of(status_))
    fail("it changed while it was read", "try again once it is written");
}

Bytes InputFile::read(Module module, size_t offset, size_t count) const {
  Bytes bytes(count);
  read(module, offset, bytes.span());
  return bytes;
}

void InputFile::fail(std::string_view cause, std::string hint) const {
  refuse(text("cannot read '", path_, "': ", cause), std::move(hint));
}

}  // namespace graft::onnx
