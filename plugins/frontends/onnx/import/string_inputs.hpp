// Inputs that are tensors of strings. The caller gives them as nested lists.
#pragma once

#include "importer.hpp"

namespace graft::onnx {

bool takes_strings(const Declaration& input);
Type string_input_type(Module module, const Declaration& input);
/// Replaces the lists among the bound inputs by tensors of strings.
void encode_string_inputs(const Builder& builder, const Source& source, const Graph& graph, Bindings& bindings);

}  // namespace graft::onnx
