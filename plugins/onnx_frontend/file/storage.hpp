// A model's files in memory, and the tensors that they hold.
#pragma once

#include <graft/ir.hpp>
#include <map>

#include "model.hpp"

namespace graft::onnx {

/// A read-only mapping of a regular file. Tensors that borrow from it keep it alive.
class MappedFile {
 public:
  explicit MappedFile(const std::string& path);
  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;
  ~MappedFile();

  std::string_view bytes() const { return bytes_; }

 private:
  std::string_view bytes_;
};

class Storage {
 public:
  Storage(Module module, std::string path);

  std::string_view model_bytes() const { return model_->bytes(); }
  /// The tensor as a known type. Large, aligned data is borrowed from its file.
  Type load(const StoredTensor& tensor);
  /// A tensor of 2-bit or 4-bit integers with 8 bits for each, or none if it has another element type.
  Type load_widened(const StoredTensor& tensor);

 private:
  struct Fields;
  using File = std::shared_ptr<const MappedFile>;

  Type load_dense(std::string_view message);
  Type load_sparse(std::string_view message);
  Attr data_of(const Fields& fields, DType dtype, size_t size);
  Attr external_data(const Fields& fields, DType dtype, size_t size);
  Attr mapped_data(const File& file, std::string_view data, DType dtype) const;
  Attr copied_data(std::string_view data, DType dtype) const;
  const File& external_file(std::string_view location);

  Module module_;
  std::string path_;
  File model_;
  std::map<std::string_view, File> external_;
};

/// Refuses a number that is none of graft's element types.
DType element_type_of(int64_t number);

}  // namespace graft::onnx
