// Fixes the size of an axis by a check, or by a branch for each size.
#include "lengths.hpp"

#include <graft/ops.hpp>

#include "flow.hpp"

namespace graft::onnx {
namespace {

/// Lowers the node for `size` if the input has that size, and else tries the next.
Node try_sizes(const Builder& outer, Op node, Attr attrs, const Nodes& inputs, const OpenSize& open, int64_t size) {
  if (size > open.most) {
    return outer.raise("ValueError", text("axis ", open.axis, " of input ", open.input, " may have a size of up to ",
                                          open.most, " where that size is not fixed"));
  }
  const auto fits = [&](const Builder& builder, Nodes values) {
    values[open.input] =
        untyped_onnx(builder, "with_size", {values[open.input]}, {{"axis", open.axis}, {"size", size}});
    return builder.create(node, values, attrs, builder.module().any_type());
  };
  const auto differs = [&](const Builder& builder, const Nodes& values) {
    return try_sizes(builder, node, attrs, values, open, size + 1);
  };
  const Node present = outer.untyped(ops::dim, {inputs[open.input], outer.integer(open.axis)});
  return build_branch(outer, outer.untyped(ops::equal, {present, outer.integer(size)}), inputs, fits, differs);
}

/// The part of a shape that a slice gives, which the importer expects to have `size` elements.
Node sliced_shape(const Operation& op) {
  const Value part = op.operand(0);
  if (part.rank() != 1 || is_fixed(part.tensor_type().dim(0))) return part;
  return with_size(part, 0, op.required("size").integer(), "a slice that is part of a shape");
}

}  // namespace

Nodes branch_on_size(const Table::Row& row, const Operation& op, const OpenSize& open) {
  const Op node = op.module().op(text("onnx.", row.signature.name));
  const Node result = try_sizes(op, node, op.attrs().with("guarded", true), op.all_inputs(), open, 0);
  return outputs_of(op, result, op.output_count());
}

Value with_size(const Value& x, int64_t axis, int64_t size, std::string_view role) {
  if (x.tensor_type().dim(axis) == size) return x;
  Values sizes = x.dims();
  Value& present = sizes[static_cast<size_t>(axis)];
  const Value checked = x.checked(equal(present, size), text(role, " must have the length ", size));
  present = present.like(size);
  return checked.reshape(sizes);
}

void add_length_operations(Table& table) {
  table.add_internal("with_size", [](const Operation& op) {
    return with_size(op.input(0), op.required("axis").integer(), op.required("size").integer(), "the input");
  });
  table.add_internal("sliced_shape", sliced_shape);
}

}  // namespace graft::onnx
