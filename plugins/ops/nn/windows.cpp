// Operations that slide a window over the spatial axes of a tensor [batch, channels, spatial...].
//
// All decompose through two steps: `unfold` gathers the elements of each window, and its adjoint `fold` adds them
// back. A convolution is a matrix product after the first, a transposed one a product before the second. So the size
// of an expansion depends on the rank alone, and any size may be unknown until the program runs.
#include "nn_ops.hpp"

namespace graft::nn {
namespace {

constexpr size_t k_max_spatial_rank = 6;
constexpr int64_t k_max_attribute = std::numeric_limits<int32_t>::max();
constexpr const char* k_window_too_large = "the window is larger than the padded input";

/// A list with one entry per axis, which is `least` throughout when absent.
Dims bounded_list(const Application& application, const char* name, size_t count, int64_t least) {
  if (!application.attr(name)) return Dims(count, least);
  Dims values = application.attr(name).integers();
  if (values.size() != count) type_error(text("'", name, "' must have ", count, " entries, got ", values.size()));
  for (const int64_t value : values) {
    if (value < least || value > k_max_attribute) {
      refuse(text("'", name, "' must be from ", least, " to ", k_max_attribute, ", got ", value));
    }
  }
  return values;
}

/// a * b + c
int64_t multiply_add(int64_t a, int64_t b, int64_t c) {
  int64_t result = 0;
  if (__builtin_mul_overflow(a, b, &result) || __builtin_add_overflow(result, c, &result)) {
    raise_error("ValueError", "the size of a window operation overflows");
  }
  return result;
}

/// How the window moves along one axis.
struct Slide {
  int64_t stride;
  int64_t dilation;
  int64_t before;
  int64_t after;
  bool ceil_mode;
  bool truncates;  ///< Whether the number of moves is rounded toward zero, so that the window may exceed the input.

  bool may_overhang() const { return ceil_mode || truncates; }
  /// The least room that gives a result: in a truncating slide, one without positions.
  int64_t least_room() const { return truncates ? 1 - 2 * stride : 0; }

  /// What to add to an extent so that dividing by the stride counts the moves after the first position.
  int64_t slack(int64_t kernel) const {
    return multiply_add(1 - kernel, dilation, before + after - 1 + (ceil_mode ? stride - 1 : 0));
  }

  /// The number of positions. In ceil mode the last one may overhang, but must start inside the input.
  int64_t positions(Application& application, int64_t extent, int64_t kernel) const {
    if (kernel == 0) raise_error("ValueError", "the window is empty");
    if (!is_fixed(extent) || !is_fixed(kernel)) {
      application.may_fail();
      return is_fixed(kernel) && stride == 1 && !ceil_mode && slack(kernel) == -1 ? extent : k_unknown_dim;
    }
    const int64_t room = multiply_add(extent, 1, slack(kernel));
    if (room < least_room()) raise_error("ValueError", k_window_too_large);
    const int64_t moves = room / stride;
    return ceil_mode && moves * stride - before >= extent ? moves : moves + 1;
  }

  Term positions(const Term& extent, const Term& kernel) const {
    const Term room = extent + ((1 - kernel) * dilation + slack(1));
    const Term moves = room.checked(room >= least_room(), k_window_too_large) / stride;
    return ceil_mode ? moves.where(moves * stride - before >= extent, moves + 1) : moves + 1;
  }

  /// The extent that the window covers, padding included.
  Term reach(const Term& kernel, const Term& count) const { return (count - 1) * stride + (kernel - 1) * dilation + 1; }

  /// [kernel, count]: where each element of each window lies on the padded axis.
  Term offsets(const Term& kernel, const Term& count) const {
    return (kernel.iota(kernel) * dilation).expand_dims({1}) + count.iota(count) * stride;
  }
};

using Slides = std::vector<Slide>;

Slides read_slides(const Application& application, size_t rank) {
  if (rank == 0 || rank > k_max_spatial_rank) {
    type_error(text("'", application.op.name(), "' takes 1 to ", k_max_spatial_rank, " spatial axes, got ", rank));
  }
  const Dims strides = bounded_list(application, "strides", rank, 1);
  const Dims dilations = bounded_list(application, "dilations", rank, 1);
  const Dims pads = bounded_list(application, "pads", 2 * rank, 0);
  const bool ceil_mode = ops::pool.ceil_mode(application);
  const bool truncates = !ceil_mode && ops::pool.truncate(application);
  Slides slides;
  for (size_t axis = 0; axis < rank; ++axis) {
    slides.push_back({strides[axis], dilations[axis], pads[axis], pads[rank + axis], ceil_mode, truncates});
  }
  return slides;
}

Slides read_slides(const Application& application) {
  return read_slides(application, tensor_operand(application, 0, 3).rank() - 2);
}

Dims read_kernel(const Application& application) {
  return bounded_list(application, "kernel", application.operand(0).rank() - 2, 1);
}

int64_t read_groups(const Application& application) {
  const int64_t groups = ops::conv.groups(application);
  if (groups < 1 || groups > k_max_attribute) refuse(text("the number of groups cannot be ", groups));
  return groups;
}

/// The windows of x as [batch, channels, kernel..., positions...]. `border` is the value of the padding, and
/// `overhang` the value past it, which only an overhanging window reaches.
Term unfold(const Term& x, const Slides& slides, const Operands& kernel, const Operand& border,
            const Operand& overhang) {
  const auto rank = static_cast<int64_t>(slides.size());
  Terms counts;
  Operands before;
  Operands after;
  Operands beyond;
  for (int64_t axis = 0; axis < rank; ++axis) {
    const Slide& slide = slides[axis];
    counts.push_back(slide.positions(x.dim(2 + axis), x.integer(kernel[axis])));
    before.emplace_back(slide.before);
    after.emplace_back(slide.after);
    if (!slide.may_overhang()) continue;
    const Term padded = x.dim(2 + axis) + (slide.before + slide.after);
    beyond.push_back((slide.reach(x.integer(kernel[axis]), counts.back()) - padded).maximum(0));
  }
  Term windows = x.pad(before, after, border).pad(Operands(beyond.size(), 0), beyond, overhang);
  for (int64_t axis = rank; axis-- > 0;) {
    windows = windows.gather(slides[axis].offsets(x.integer(kernel[axis]), counts[axis]), 2 + axis);
  }
  Dims order{0, 1};
  for (int64_t axis = 0; axis < 2 * rank; ++axis) order.push_back(2 + axis % rank * 2 + axis / rank);
  return rank == 1 ? windows : windows.transpose(order);
}

/// Adds windows [batch, channels, kernel..., positions...] into a tensor [batch, channels, extents...].
Term fold(const Term& windows, const Slides& slides, const Terms& extents) {
  const auto rank = static_cast<int64_t>(slides.size());
  Operands padded;
  Term places = windows.integer(0);
  for (int64_t axis = 0; axis < rank; ++axis) {
    const Slide& slide = slides[axis];
    padded.push_back(extents[axis] + (slide.before + slide.after));
    Dims others = Term::axes(0, 2 * rank + 1);
    std::erase_if(others, [&](int64_t other) { return other == axis || other == rank + axis; });
    const Term offsets = slide.offsets(windows.dim(2 + axis), windows.dim(2 + rank + axis));
    places = offsets.expand_dims(others) + places * padded.back();
  }
  const Operands planes = windows.dims(0, 2);
  const Term updates = windows.move_axis(0, 2 * rank + 1).move_axis(0, 2 * rank + 1);
  const Term zeros = windows.full(Operands{windows.product(padded)} + planes, 0);
  const Term sums = zeros.apply(ops::scatter_nd, {places, updates}, {{"reduction", "add"}});
  Term result = sums.reshape(padded + planes).move_axis(rank + 1, 0).move_axis(rank + 1, 0);
  for (int64_t axis = 0; axis < rank; ++axis) {
    result = result.slice(2 + axis, slides[axis].before, extents[axis] + slides[axis].before);
  }
  return result;
}

// conv and conv_transpose

int64_t times_groups(int64_t dim, int64_t groups) {
  if (groups == 1) return dim;
  return is_fixed(dim) ? multiply_add(dim, groups, 0) : k_unknown_dim;
}

/// Checks what both convolutions ask of the weights' first axis and of the bias.
void check_groups_and_bias(Application& application, int64_t outputs) {
  const int64_t split = application.operand(1).dim(0);
  const int64_t groups = read_groups(application);
  if (is_fixed(split) && split % groups != 0) {
    raise_error("ValueError", text(split, " channels cannot be split into ", groups, " groups"));
  }
  application.may_fail(!is_fixed(split));
  if (has_operand(application, 2)) {
    agree(application, outputs, matching_operand(application, 2, 1).dim(0), "the number of output channels");
  }
}

Term add_bias(const Term& result, const Term& bias) {
  if (bias.is_none()) return result;
  return result + bias.widened().reshape({result.dim(1)}).placed_at(0, result.rank() - 1);
}

Type infer_conv(Application& application) {
  const Type x = tensor_operand(application, 0, 3);
  const Type weights = matching_operand(application, 1, x.rank());
  agree(application, x.dim(1), times_groups(weights.dim(1), read_groups(application)), "the number of channels");
  check_groups_and_bias(application, weights.dim(0));
  Dims dims{x.dim(0), weights.dim(0)};
  for (const Slide& slide : read_slides(application)) {
    dims.push_back(slide.positions(application, x.dims()[dims.size()], weights.dims()[dims.size()]));
  }
  return x.with_dims(dims);
}

Term expand_conv(const Terms& operands, const Application& application) {
  const Term x = operands[0].widened();
  const Term weights = operands[1].widened();
  const int64_t groups = read_groups(application);
  const Term fitting = x.checked(x.dim(1).equals(weights.dim(1) * groups), "the weights do not fit the channels");
  const Term windows = unfold(fitting, read_slides(application), weights.dims(2), 0, 0);
  const Operands positions = windows.dims(x.rank());
  const Term depth = x.product(weights.dims(1));
  const Term columns = windows.reshape({x.dim(0), groups, depth, x.product(positions)});
  const Term rows = weights.reshape({groups, weights.dim(0).floor_divide(groups), depth});
  return add_bias(rows.matmul(columns).reshape(Operands{x.dim(0), weights.dim(0)} + positions), operands[2]);
}

constexpr const char* k_no_output = "the padding of a transposed convolution leaves no output";

Type infer_conv_transpose(Application& application) {
  const Type x = tensor_operand(application, 0, 3);
  const Type weights = matching_operand(application, 1, x.rank());
  agree(application, x.dim(1), weights.dim(0), "the number of channels");
  Dims dims{x.dim(0), times_groups(weights.dim(1), read_groups(application))};
  check_groups_and_bias(application, dims[1]);
  const Dims extra = bounded_list(application, "output_padding", x.rank() - 2, 0);
  for (const Slide& slide : read_slides(application)) {
    const size_t axis = dims.size();
    const int64_t count = x.dims()[axis];
    const int64_t kernel = weights.dims()[axis];
    int64_t extent = k_unknown_dim;
    if (is_fixed(count) && is_fixed(kernel)) {
      const int64_t rest = multiply_add(kernel - 1, slide.dilation, 1 + extra[axis - 2] - slide.before - slide.after);
      extent = multiply_add(count - 1, slide.stride, rest);
      if (extent < 1 || count == 0 || kernel == 0) raise_error("ValueError", k_no_output);
    }
    application.may_fail(extent == k_unknown_dim);
    dims.push_back(extent);
  }
  return x.with_dims(dims);
}

Term expand_conv_transpose(const Terms& operands, const Application& application) {
  const Term x = operands[0].widened();
  const Term weights = operands[1].widened();
  const int64_t groups = read_groups(application);
  const Slides slides = read_slides(application);
  const Dims extra = bounded_list(application, "output_padding", slides.size(), 0);
  Terms extents;
  for (const Slide& slide : slides) {
    const auto axis = static_cast<int64_t>(2 + extents.size());
    const Term extent = slide.reach(weights.dim(axis), x.dim(axis)) + (extra[axis - 2] - slide.before - slide.after);
    extents.push_back(extent.checked(extent.minimum(x.dim(axis)) > 0, k_no_output));
  }
  const Term depth = weights.dim(0).floor_divide(groups);
  const Term rows = weights.reshape({groups, depth, x.product(weights.dims(1))}).transpose({0, 2, 1});
  const Term columns = x.reshape({x.dim(0), groups, depth, x.product(x.dims(2))});
  const Operands window_dims = Operands{x.dim(0), weights.dim(1) * groups} + weights.dims(2) + x.dims(2);
  return add_bias(fold(rows.matmul(columns).reshape(window_dims), slides, extents), operands[2]);
}

// pool

bool is_maximum(const Application& application) { return ops::pool.kind(application) == "maximum"; }

Type infer_pool(Application& application) {
  const Type x = is_maximum(application) ? tensor_operand(application, 0, 3) : float_operand(application, 0, 3);
  const Dims kernel = read_kernel(application);
  Dims dims{x.dim(0), x.dim(1)};
  for (const Slide& slide : read_slides(application)) {
    dims.push_back(slide.positions(application, x.dims()[dims.size()], kernel[dims.size() - 2]));
  }
  return x.with_dims(dims);
}

Operand lowest(DType dtype) {
  if (is_float(dtype)) return -std::numeric_limits<double>::infinity();
  return is_signed(dtype) ? std::numeric_limits<int64_t>::min() >> (64 - 8 * size_of(dtype)) : 0;
}

Term expand_pool(const Terms& operands, const Application& application) {
  const Term x = operands[0].widened();
  const Slides slides = read_slides(application);
  const Dims sizes = read_kernel(application);
  const auto pooled = [&](const Term& values, const char* kind, const Operand& border, const Operand& overhang) {
    const Term windows = unfold(values, slides, {sizes.begin(), sizes.end()}, border, overhang);
    return windows.reduce(kind, Term::axes(2, x.rank()), false);
  };
  if (is_maximum(application)) return pooled(x, "maximum", lowest(x.dtype()), lowest(x.dtype()));
  const Term ones = x.full(Operands{1, 1} + x.dims(2), 1);
  const Term counts = pooled(ones, "sum", ops::pool.count_padding(application) ? 1 : 0, 0);
  return pooled(x, "sum", 0, 0) / counts.maximum(1);
}

// unfold and fold

Node expand_unfold(const Builder& builder, const Nodes& arguments, const Application& application) {
  const Slides slides = read_slides(application);
  const Dims kernel = read_kernel(application);
  application.operand(1);
  return unfold({builder, arguments[0]}, slides, {kernel.begin(), kernel.end()}, arguments[1], arguments[1]);
}

Node expand_fold(const Builder& builder, const Nodes& arguments, const Application& application) {
  const size_t rank = application.operand(1).children().size();
  const Slides slides = read_slides(application, rank);
  tensor_operand(application, 0);
  matching_operand(application, 0, 2 + 2 * rank);
  Term windows(builder, arguments[0]);
  Terms extents;
  for (const Slide& slide : slides) {
    const auto axis = static_cast<int64_t>(extents.size());
    extents.emplace_back(builder, builder.item(arguments[1], axis));
    const Term expected = slide.positions(extents.back(), windows.dim(2 + axis));
    const Term fits = windows.dim(axis - static_cast<int64_t>(rank)).equals(expected) & (extents.back() >= 0);
    windows = windows.checked(fits, "the number of windows does not fit the extents");
  }
  return fold(windows.widened(), slides, extents).cast(windows.dtype());
}

constexpr std::array<Compound, 3> k_windows_compounds = {{
    {ops::conv, infer_conv, expand_conv},
    {ops::conv_transpose, infer_conv_transpose, expand_conv_transpose},
    {ops::pool, infer_pool, expand_pool},
}};

}  // namespace

void add_window_ops(const Plugin& plugin) {
  for (const Compound& compound : k_windows_compounds) add_compound(plugin, compound);
  plugin.add_op(ops::unfold, {.expand = expand_unfold});
  plugin.add_op(ops::fold, {.expand = expand_fold});
}

}  // namespace graft::nn
