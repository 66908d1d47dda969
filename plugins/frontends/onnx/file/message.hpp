// Protocol buffer fields on top of protozero, which only asserts that a field has the expected encoding.
#pragma once

#include <graft/error.hpp>
#include <protozero/pbf_reader.hpp>

namespace graft::onnx {

/// The current field of a message. Each accessor consumes it.
class Field {
 public:
  explicit Field(std::string_view message) : reader_(message.data(), message.size()) {}

  bool next() { return reader_.next(); }
  uint32_t number() const { return reader_.tag(); }
  void skip() { reader_.skip(); }

  int64_t integer() {
    expect(Wire::varint);
    return reader_.get_int64();
  }

  std::string_view bytes() {
    expect(Wire::length_delimited);
    const protozero::data_view view = reader_.get_view();
    return {view.data(), view.size()};
  }

  // A repeated field comes either packed or one value at a time.

  void append_to(std::vector<int64_t>& values) {
    if (reader_.wire_type() == Wire::varint) return values.push_back(reader_.get_int64());
    expect(Wire::length_delimited);
    for (const int64_t value : reader_.get_packed_int64()) values.push_back(value);
  }

  /// Floats and doubles, as an array holds them.
  void append_to(std::string& memory) {
    const auto append = [&](auto bits) { memory.append(reinterpret_cast<const char*>(&bits), sizeof bits); };
    switch (reader_.wire_type()) {
      case Wire::fixed32: return append(reader_.get_fixed32());
      case Wire::fixed64: return append(reader_.get_fixed64());
      default: memory += bytes();
    }
  }

 private:
  using Wire = protozero::pbf_wire_type;

  void expect(Wire wire) const {
    if (reader_.wire_type() != wire) throw protozero::unknown_pbf_wire_type_exception();
  }

  protozero::pbf_reader reader_;
};

/// Calls `visit(Field&)` at each field; it must consume or skip the field.
template <class Visit>
void for_each_field(std::string_view message, const Visit& visit) {
  try {
    for (Field field(message); field.next();) visit(field);
  } catch (const protozero::end_of_buffer_exception&) {
    refuse("the file is truncated, or it is not an ONNX model");
  } catch (const protozero::exception&) {
    refuse("the file is damaged, or it is not an ONNX model");
  }
}

}  // namespace graft::onnx
