// The text form (.gir). Printing is deterministic, and parsing what was printed gives the same module.
#pragma once

#include <graft/ir.hpp>

namespace graft::host {

inline constexpr int k_text_version = 1;
/// This version adds names for types. Only a text that has such a name says so.
inline constexpr int k_text_version_with_type_names = 2;

struct PrintOptions {
  bool locations = true;
  /// Leaves out the elements of large tensors, after which the text cannot be parsed.
  bool abbreviate = false;
  /// Where set, the bytes of large tensors are appended here and printed as their position, `#3`.
  std::vector<Attr>* blobs = nullptr;
  /// Writes each long type once, at the top, and refers to it by its position there, `$3`.
  bool names_types = false;
};

std::string print_module(Module module, const PrintOptions& options = {});
std::string print_type(Type type);
/// As an application declares it.
std::string print_interface_type(Type type);
std::string print_attr(Attr attr);

/// Fills an empty module. `file` names the text in errors, which are refusals with a location. Nodes without a
/// location of their own get their place in the text. Types and attributes nest at most 200 deep.
void parse_module(Module module, std::string_view source, std::string_view file, const std::vector<Attr>& blobs = {});

/// One type, such as `f32[?,batch]`, `(int, float)` or `{rate: float}`.
Type parse_type(Module module, std::string_view source);

}  // namespace graft::host
