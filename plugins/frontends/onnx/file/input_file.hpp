// Reads a model's files into memory of the process's own. A mapping would change with its file, and end in a bus error
// once that is truncated.
#pragma once

#include <sys/stat.h>

#include <graft/ir.hpp>
#include <graft/weight_memory.hpp>

namespace graft::onnx {

/// Memory that is aligned for kernels, and not initialized.
class Bytes {
 public:
  enum class Use : uint8_t { Whole, Sparse };

  explicit Bytes(size_t size, Use use = Use::Whole);

  std::span<char> span() const { return {static_cast<char*>(data_.get()), size_}; }
  /// Hands the memory to the module, which frees it once no node uses it.
  Attr give_to(Module module) &&;

 private:
  WeightMemory data_;
  size_t size_;
};

/// Returns the memory of the whole pages in a part of some Bytes to the system. They then read as zeros.
void drop_pages(std::string_view part);

/// An open, regular file.
class InputFile {
 public:
  explicit InputFile(std::string path);

  size_t size() const { return static_cast<size_t>(status_.st_size); }
  /// The range must lie in the file. Refuses a file that has changed, since the parts would not belong together.
  void read(Module module, size_t offset, std::span<char> into) const;
  Bytes read(Module module, size_t offset, size_t count) const;

 private:
  struct Descriptor {
    explicit Descriptor(int opened) : number(opened) {}
    Descriptor(const Descriptor&) = delete;
    Descriptor& operator=(const Descriptor&) = delete;
    ~Descriptor();

    int number;
  };

  [[noreturn]] void fail(std::string_view cause, std::string hint = {}) const;

  std::string path_;
  Descriptor file_;
  struct stat status_{};
};

}  // namespace graft::onnx
