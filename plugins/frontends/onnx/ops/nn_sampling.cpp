// Operations that read an image at places which are data: sampling grids, deformable convolution, regions and boxes.
#include <graft/ops.hpp>

#include "nn.hpp"

namespace graft::onnx {
namespace {

/// How values between the elements of an image, and outside it, are found.
struct Sampler {
  const Operation& op;
  std::string_view mode = "linear";
  std::string_view outside = "zeros";
  bool align_corners = false;

  /// For x [batch, channels, spatial...] and, for each spatial axis, coordinates [batch, points] that count elements.
  /// The result is [batch, channels, points].
  Value sample(const Value& x, const Values& coordinates) const {
    const int64_t rank = std::ssize(coordinates);
    const Values border(coordinates.size(), op.number(outside == "zeros" ? 1 : 0));
    const Value image = pad_last(x, border, border, x.like(0.0));
    // Each axis adds its taps as a new leading axis.
    Value rows = op.iota(x.dim(0)).expand_dims({1});
    Value weights = x.like(1.0);
    for (int64_t axis = 0; axis < rank; ++axis) {
      const Taps own = taps(coordinates[axis], x.dim(2 + axis).cast(x.dtype()));
      const Dims earlier = axis_range(1, 1 + axis);
      rows = rows * image.dim(2 + axis) + own.positions.expand_dims(earlier);
      weights = weights * own.weights.expand_dims(earlier);
    }
    const Value table = image.move_axis(1, rank + 1).reshape({x.dim(0) * image.size(2, rank + 2), x.dim(1)});
    const Value values = table.gather(rows, 0);
    return (values * weights.expand_dims({rank + 2})).reduce("sum", axis_range(0, rank), false).transpose({0, 2, 1});
  }

  Taps taps(Value at, const Value& size) const {
    if (mode == "nearest") {
      const Value position = at.apply(ops::round).expand_dims({0});
      return {indices(position, size), op.full(op.numbers({1, 1, 1}), at.dtype(), 1)};
    }
    // Further out, all taps read the same value.
    if (outside != "reflection") at = clamp(at, -2, size + 1);
    const bool cubic = mode.ends_with("cubic");
    const Value positions = neighbours(op, at, op.number(cubic ? 2 : 1));
    const Value distance = (positions - at).apply(ops::abs);
    return {indices(positions, size), cubic ? cubic_weight(distance, -0.75) : linear_weight(distance)};
  }

  /// With zeros outside, the image has a border of them. Positions that are not numbers give the first index.
  Value indices(Value positions, const Value& size) const {
    Value last = size - 1;
    if (outside == "zeros") {
      positions = positions + 1;
      last = size + 1;
    } else if (outside == "reflection") {
      const Value period = maximum((align_corners ? last : size) * 2, 1);
      const Value phase = positions % period;
      positions = minimum(phase, period - phase - (align_corners ? 0 : 1));
    }
    return minimum(select(positions > 0, positions, 0), last).cast(DType::I64);
  }
};

Results grid_sample(const Operation& op) {
  const Value input = op.input(0);
  const Value given = float_input(op, 1, 3);
  const int64_t rank = given.rank() - 2;
  with_rank(input, rank + 2, "the input");
  const bool precise = given.dtype() == DType::F64 || size_of(input.dtype()) > (is_float(input.dtype()) ? 4 : 2);
  const Value x = input.cast(precise ? DType::F64 : DType::F32);
  const Values points = some_dims(given, 1, rank + 1);
  const Value grid = with_shape(given, some_dims(x, 0, 1) + points + op.numbers({rank}), "the grid")
                         .reshape({x.dim(0), given.size(1, rank + 1), op.number(rank)})
                         .cast(x.dtype());
  const Sampler sampler{op, op.choice("mode", {"linear", "nearest", "cubic", "bilinear", "bicubic"}),
                        op.choice("padding_mode", {"zeros", "border", "reflection"}), op.flag("align_corners")};
  Values coordinates;
  for (int64_t axis = 0; axis < rank; ++axis) {
    const Value shifted = grid.index(2, rank - 1 - axis) + 1;
    const Value size = x.dim(2 + axis).cast(x.dtype());
    coordinates.push_back(sampler.align_corners ? shifted / 2 * (size - 1) : (shifted * size - 1) / 2);
  }
  return sampler.sample(x, coordinates).reshape(some_dims(x, 0, 2) + points).cast(input.dtype());
}

Results affine_grid(const Operation& op) {
  const Values sizes = op.integer_inputs(1);
  const int64_t rank = std::ssize(sizes) - 2;
  if (rank != 2 && rank != 3) type_error(text("the size must have 4 or 5 entries, got ", sizes.size()));
  const Value given = with_shape(float_input(op, 0), {sizes[0], op.number(rank), op.number(rank + 1)}, "theta");
  const Value theta = widen(given);
  const Dims spatial = axis_range(1, 1 + rank);
  Value grid = theta.index(2, rank).expand_dims(spatial);
  for (int64_t axis = 0; axis < rank; ++axis) {
    const Value count = sizes[2 + axis].checked(sizes[2 + axis] >= 0, "a size is negative");
    const Value twice = op.iota(count).cast(theta.dtype()) * 2;
    const Value size = count.cast(theta.dtype());
    const Value line = (op.flag("align_corners") ? twice / maximum(size - 1, 1) : (twice + 1) / size) - 1;
    const Value direction = theta.index(2, rank - 1 - axis).expand_dims(spatial);
    grid = grid + placed_at(line, 0, rank + 1 - axis) * direction;
  }
  return grid.cast(given.dtype());
}

/// Samples the displaced windows, then mixes them with a convolution of size 1.
Results deformable_conv(const Operation& op) {
  const Value input = float_input(op, 0, 3);
  const Value x = widen(input);
  const int64_t rank = x.rank() - 2;
  const Dims strides = sizes_attribute(op, "strides", rank, 1);
  const Dims dilations = sizes_attribute(op, "dilations", rank, 1);
  const Dims pads = sizes_attribute(op, "pads", 2 * rank, 0);
  const Value weights = widen(with_kernel(op, op.input(1), rank));
  Values counts;
  for (int64_t axis = 0; axis < rank; ++axis) {
    const Value room =
        x.dim(2 + axis) + (pads[axis] + pads[rank + axis] - 1) - (weights.dim(2 + axis) - 1) * dilations[axis];
    counts.push_back(floor_divide(room.checked(room >= 0, "the window is larger than the input"), strides[axis]) + 1);
  }
  const Value groups = op.number(size_attribute(op, "offset_group", 1, 1));
  const Value window = weights.size(2, x.rank());
  const Value images = x.dim(0) * groups;
  const Value offsets =
      with_shape(widen(op.input(2)), Values{x.dim(0), groups * window * rank} + counts, "the offsets");
  const Value points = window * offsets.size(2, x.rank());
  const Value by_axis = offsets.reshape(Values{images} + some_dims(weights, 2) + op.numbers({rank}) + counts);
  Values coordinates;
  for (int64_t axis = 0; axis < rank; ++axis) {
    const Value within = placed_at(op.iota(weights.dim(2 + axis)) * dilations[axis], axis, 2 * rank);
    const Value origins = placed_at(op.iota(counts[axis]) * strides[axis] - pads[axis], rank + axis, 2 * rank);
    const Value regular = (within + origins).cast(x.dtype());
    coordinates.push_back((by_axis.index(1 + rank, axis) + regular).reshape({images, points}));
  }
  const Value grouped = x.reshape(Values{images, divide_evenly(x.dim(1), groups, "the channels")} + some_dims(x, 2));
  Value columns = Sampler{op}.sample(grouped, coordinates);
  if (op.has(4)) {
    const Value mask = with_shape(widen(op.input(4)), Values{x.dim(0), groups * window} + counts, "the mask");
    columns = columns * mask.reshape({images, op.number(1), points});
  }
  const Value mixing = weights.reshape(Values{weights.dim(0), weights.size(1, x.rank())} + op.numbers(Dims(rank, 1)));
  const Node bias = op.has(3) ? widen(op.input(3)) : op.none();
  return columns.reshape(Values{x.dim(0), x.dim(1) * window} + counts)
      .apply(ops::conv, {mixing, bias}, {{"groups", size_attribute(op, "group", 1, 1)}})
      .cast(input.dtype());
}

Results roi_align(const Operation& op) {
  const bool half_pixel = op.opset() >= 16 && op.choice("coordinate_transformation_mode",
                                                        {"half_pixel", "output_half_pixel"}) == "half_pixel";
  const Dims size{size_attribute(op, "output_height", 1, 1), size_attribute(op, "output_width", 1, 1)};
  return op.make(ops::roi_align, {op.input(0), op.input(1), index_input(op, 2)},
                 {{"kind", op.choice("mode", {"avg", "max"}) == "avg" ? "average" : "maximum"},
                  {"size", size},
                  {"samples", size_attribute(op, "sampling_ratio", 0, 0)},
                  {"scale", op.real("spatial_scale", 1)},
                  {"half_pixel", half_pixel}});
}

Results max_roi_pool(const Operation& op) {
  op.required("pooled_shape");
  const Value regions = with_shape(float_input(op, 1, 2), {op.input(1).dim(0), op.number(5)}, "the regions");
  const Value images = regions.index(1, 0).cast(DType::I64);
  return op.make(ops::roi_pool, {op.input(0), regions.slice(1, op.number(1), op.none()), images},
                 {{"size", sizes_attribute(op, "pooled_shape", 2, 1)}, {"scale", op.real("spatial_scale", 1)}});
}

Results non_max_suppression(const Operation& op) {
  const auto is_given = [&](size_t index) { return op.has(index) && op.input(index).type().element_count() != 0; };
  const Node limit = is_given(2) ? op.integer_input(2) : op.number(0);
  const Node overlap = is_given(3) ? op.scalar_input(3) : op.real(0.0);
  const Node least_score = is_given(4) ? op.scalar_input(4) : op.none();
  return op.make(ops::non_max_suppression, {op.input(0), op.input(1), limit, overlap, least_score},
                 {{"centers", op.flag("center_point_box")}});
}

}  // namespace

void add_sampling_operations(Table& table) {
  table.add({"GridSample", 16, "align_corners mode padding_mode"}, grid_sample);
  table.add({"AffineGrid", 20, "align_corners"}, affine_grid);
  table.add({"DeformConv", 19, "dilations group kernel_shape offset_group pads strides"}, deformable_conv);
  table.add({"RoiAlign", 10,
             "coordinate_transformation_mode>15 mode output_height output_width sampling_ratio spatial_scale"},
            roi_align);
  table.add({"MaxRoiPool", 1, "pooled_shape spatial_scale"}, max_roi_pool);
  table.add({"NonMaxSuppression", 10, "center_point_box"}, non_max_suppression);
}

}  // namespace graft::onnx
