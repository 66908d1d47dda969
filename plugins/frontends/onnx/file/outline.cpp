// Walks the protocol buffer while it reads it, and enters only the large fields that lead to tensors. It judges
// nothing: where it cannot follow, it reads the rest, and the parser reports the fault.
#include "outline.hpp"

#include <protozero/exception.hpp>
#include <protozero/types.hpp>
#include <protozero/varint.hpp>

#include "model.hpp"

namespace graft::onnx {
namespace {

enum class Part : uint8_t { Model, Function, Graph, Node, Attribute, Tensor, RawData };

struct Nesting {
  Part outer;
  uint64_t field;  ///< Its number in onnx.proto.
  Part inner;
};

constexpr Nesting k_nestings[] = {
    {Part::Model, 7, Part::Graph},      {Part::Model, 25, Part::Function}, {Part::Function, 7, Part::Node},
    {Part::Graph, 1, Part::Node},       {Part::Graph, 5, Part::Tensor},    {Part::Node, 5, Part::Attribute},
    {Part::Attribute, 5, Part::Tensor}, {Part::Attribute, 6, Part::Graph}, {Part::Tensor, 9, Part::RawData},
};

class OutlineReader {
 public:
  OutlineReader(Module module, const InputFile& file, std::span<char> bytes)
      : module_(module), file_(file), bytes_(bytes) {}

  void read() {
    try {
      walk(Part::Model, 0, bytes_.size(), 0);
    } catch (const protozero::exception&) {  // NOLINT(bugprone-empty-catch): the parser meets the same fault.
    }
    read_up_to(bytes_.size());
  }

 private:
  void read_up_to(size_t end) {
    constexpr size_t k_read_ahead = 8192;
    if (end <= done_) return;
    end = std::min(end + k_read_ahead, bytes_.size());
    file_.read(module_, done_, bytes_.subspan(done_, end - done_));
    done_ = end;
  }

  uint64_t take_varint(size_t& at, size_t end) {
    end = std::min<size_t>(end, at + protozero::max_varint_length);
    read_up_to(end);
    const char* next = bytes_.data() + at;
    const uint64_t value = protozero::decode_varint(&next, bytes_.data() + end);
    at = static_cast<size_t>(next - bytes_.data());
    return value;
  }

  void walk(Part part, size_t at, size_t end, int depth) {
    using Wire = protozero::pbf_wire_type;
    if (part == Part::RawData) done_ = std::max(done_, end);
    while (part != Part::RawData && at < end && depth < k_max_nesting) {
      const uint64_t key = take_varint(at, end);
      const auto wire = static_cast<Wire>(key & 7);
      const uint64_t number = wire == Wire::varint || wire == Wire::length_delimited ? take_varint(at, end) : 0;
      const uint64_t size = wire == Wire::length_delimited ? number
                            : wire == Wire::fixed64        ? 8
                            : wire == Wire::fixed32        ? 4
                                                           : 0;
      if (size > end - at) return;
      for (const Nesting& nesting : k_nestings) {
        if (size >= k_least_left_out && nesting.outer == part && nesting.field == key >> 3)
          walk(nesting.inner, at, at + size, depth + 1);
      }
      at += size;
    }
  }

  Module module_;
  const InputFile& file_;
  std::span<char> bytes_;
  size_t done_ = 0;  // All before it has been read or left out.
};

}  // namespace

Bytes read_outline(Module module, const InputFile& file) {
  Bytes bytes(file.size(), Bytes::Use::Sparse);
  OutlineReader(module, file, bytes.span()).read();
  return bytes;
}

}  // namespace graft::onnx
