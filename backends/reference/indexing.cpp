// Kernels that read and write at positions given as data.
#include "kernels.hpp"

namespace graft::reference {
namespace {

/// The offset of the element whose indices are the inputs from `first` on.
int64_t element_offset(const Launch& launch, size_t first) {
  const Sizes dims = sizes_of(launch.input(0));
  const Sizes strides = strides_of(launch.input(0));
  int64_t offset = 0;
  for (size_t axis = 0; axis < dims.size(); ++axis) {
    offset += normalize_index(int_of(launch.input(first + axis)), dims[axis], axis) * strides[axis];
  }
  return offset;
}

/// The offsets in `x` of groups of `depth` indices, which count along the axes from `axis` on. All are validated.
std::span<const int64_t> offsets_of(Launch& launch, const TensorView& x, const TensorView& indices, size_t axis,
                                    size_t depth, int64_t count) {
  const int64_t* next = dense(launch, indices, DType::I64).as<int64_t>();
  const std::span offsets(temporary(launch, DType::I64, std::array{count}).as<int64_t>(), static_cast<size_t>(count));
  for (int64_t& offset : offsets) {
    offset = 0;
    for (size_t along = axis; along < axis + depth; ++along, ++next) {
      const int64_t index = *next < 0 && indices.dtype == DType::U64 ? INT64_MAX : *next;
      offset += normalize_index(index, x.dims[along], along) * x.strides[along];
    }
  }
  return offsets;
}

/// Equally shaped parts of a tensor, as indices select them.
struct Selection {
  Extents dims;  // of all the parts together
  std::span<const int64_t> offsets;
  Sizes part_dims;
  Sizes part_strides;
};

/// By input 1, whose last axis holds coordinates.
Selection select_by_coordinates(Launch& launch, const TensorView& x) {
  const TensorView indices = launch.tensor(1);
  const auto depth = static_cast<size_t>(indices.dims.back());
  Extents dims(indices.dims.first(indices.rank() - 1));
  const std::span<const int64_t> offsets = offsets_of(launch, x, indices, 0, depth, count_of(dims));
  dims.append(x.dims.subspan(depth));
  return {dims, offsets, x.dims.subspan(depth), x.strides.subspan(depth)};
}

/// Calls `use(row of x, row of packed, length)`, where `packed` runs through the parts one after the other.
/// Returns where it ended.
template <class Use>
Row for_each_part_row(const Selection& selection, const TensorView& x, Row packed, const Use& use) {
  Rows rows(selection.part_dims, {selection.part_strides});
  for (const int64_t offset : selection.offsets) {
    for (rows.restart(); rows; ++rows) {
      use(Row{x.dtype, x.at(offset + rows.offset(0)), rows.step(0)}, packed, rows.length());
      packed = packed.from(rows.length());
    }
  }
  return packed;
}

// Reads

void run_read_element(Launch& launch) {
  const TensorView x = launch.tensor(0);
  convert({x.dtype, x.at(element_offset(launch, 1))}, {x.dtype, &launch.raw().result.as}, 1);
}

/// Picks single elements from the slices of x before `axis`. They are too short to be worth copying as rows.
template <size_t Size>
void gather_singles(const TensorView& x, size_t axis, std::span<const int64_t> offsets, void* result) {
  auto* next = static_cast<std::byte*>(result);
  for (Rows outer(x.dims.first(axis), {x.strides}); outer; ++outer) {
    for (int64_t i = 0; i < outer.length(); ++i) {
      const auto* slice = static_cast<const std::byte*>(x.at(outer.offset(0) + i * outer.step(0)));
      for (const int64_t offset : offsets) {
        std::memcpy(next, slice + offset * int64_t{Size}, Size);
        next += Size;
      }
    }
  }
}

void run_gather(Launch& launch) {
  const TensorView x = launch.tensor(0);
  const TensorView indices = launch.tensor(1);
  const size_t axis = axis_input(launch, 2, x.rank());
  Selection selection{Extents(x.dims.first(axis)), offsets_of(launch, x, indices, axis, 1, indices.count()),
                      x.dims.subspan(axis + 1), x.strides.subspan(axis + 1)};
  selection.dims.append(indices.dims);
  selection.dims.append(selection.part_dims);
  Row packed{x.dtype, launch.make_result(selection.dims).data};
  if (count_of(selection.dims) == 0) return;
  if (count_of(selection.part_dims) == 1) {
    constexpr std::array k_by_size = {gather_singles<1>, gather_singles<2>, gather_singles<4>, gather_singles<8>};
    return k_by_size[std::countr_zero(size_of(x.dtype))](x, axis, selection.offsets, packed.data);
  }
  for (Rows outer(x.dims.first(axis), {x.strides}); outer; ++outer) {
    for (int64_t i = 0; i < outer.length(); ++i) {
      packed =
          for_each_part_row(selection, rearranged(x, {}, {}, outer.offset(0) + i * outer.step(0)), packed, convert);
    }
  }
}

void run_gather_nd(Launch& launch) {
  const TensorView x = launch.tensor(0);
  const Selection selection = select_by_coordinates(launch, x);
  for_each_part_row(selection, x, {x.dtype, launch.make_result(selection.dims).data}, convert);
}

void run_gather_elements(Launch& launch) {
  const TensorView x = launch.tensor(0);
  const TensorView indices = launch.tensor(1);
  const size_t axis = axis_input(launch, 2, x.rank());
  for (size_t other = 0; other < x.rank(); ++other) {
    if (other != axis && indices.dims[other] > x.dims[other]) {
      raise_error("IndexError", text("indices of shape ", shape_text(indices.dims), " exceed an array of shape ",
                                     shape_text(x.dims)));
    }
  }
  const int64_t* offset = offsets_of(launch, x, indices, axis, 1, indices.count()).data();
  const TensorView result = launch.make_result(indices.dims);
  Extents strides(x.strides);
  strides[axis] = 0;
  int64_t position = 0;
  for (Rows rows(indices.dims, {strides}); rows; ++rows) {
    for (int64_t i = 0; i < rows.length(); ++i, ++position) {
      convert({x.dtype, x.at(rows.offset(0) + i * rows.step(0) + offset[position])}, {x.dtype, result.at(position)}, 1);
    }
  }
}

void run_nonzero(Launch& launch) {
  const TensorView x = dense(launch, launch.tensor(0), DType::Bool);
  const std::span flags(x.as<const uint8_t>(), static_cast<size_t>(x.count()));
  const int64_t count = std::ssize(flags) - std::count(flags.begin(), flags.end(), 0);
  const TensorView result = launch.make_result(std::array{std::ssize(x.dims), count});
  int64_t found = 0;
  for (size_t position = 0; position < flags.size(); ++position) {
    if (flags[position] == 0) continue;
    auto rest = static_cast<int64_t>(position);
    for (size_t axis = x.rank(); axis-- > 0; rest /= x.dims[axis]) {
      result.as<int64_t>()[static_cast<int64_t>(axis) * count + found] = rest % x.dims[axis];
    }
    ++found;
  }
}

// Writes

void overwrite(Row target, Row values, int64_t count) { convert(values, target, count); }

/// Combines input 2 into the parts of `target` that input 1 selects. Nothing changes if either is wrong.
void scatter(Launch& launch, const TensorView& target, const Combine& combine) {
  const Selection selection = select_by_coordinates(launch, target);
  // The copy broadcasts the values, and keeps them apart from the target.
  const TensorView values = temporary(launch, target.dtype, selection.dims);
  assign(launch.tensor(2), values);
  for_each_part_row(selection, target, {values.dtype, values.data}, combine);
}

Kernel prepare_scatter_nd(const Application& application) {
  const std::string_view reduction = application.attr("reduction").string("none");
  const Combine combine = reduction == "none" ? overwrite : combiner(reduction, application.result.dtype());
  return [combine](Launch& launch) {
    const TensorView x = launch.tensor(0);
    const TensorView result = launch.make_result(x.dims);
    assign(x, result);
    scatter(launch, result, combine);
  };
}

void run_write(Launch& launch) {
  const TensorView target = launch.writable();
  TensorView values = launch.tensor(1);
  if (is_object(launch.input(1))) {
    // Two of the application's arrays can be different buffers on the same memory.
    const GraftBuffer& a = *tensor_of(launch.input(0)).buffer;
    const GraftBuffer& b = *tensor_of(launch.input(1)).buffer;
    const auto start = [](const GraftBuffer& buffer) { return reinterpret_cast<uintptr_t>(buffer.data); };
    if (start(a) < start(b) + b.size && start(b) < start(a) + a.size) {
      values = temporary(launch, values.dtype, values.dims);
      assign(launch.tensor(1), values);
    }
  }
  assign(values, target);
}

void run_write_element(Launch& launch) {
  const int64_t offset = element_offset(launch, 2);
  const TensorView target = launch.writable();
  convert({target.dtype, single(launch, 1).data}, {target.dtype, target.at(offset)}, 1);
}

void run_write_nd(Launch& launch) { scatter(launch, launch.writable(), overwrite); }

constexpr PlainKernel k_indexing_kernels[] = {
    {"read_element", run_read_element},       {"gather", run_gather},     {"gather_nd", run_gather_nd},
    {"gather_elements", run_gather_elements}, {"nonzero", run_nonzero},   {"write", run_write},
    {"write_element", run_write_element},     {"write_nd", run_write_nd},
};

}  // namespace

void add_indexing(const Backend& backend) {
  add_kernels(backend, k_indexing_kernels);
  backend.add_kernel({.operation = "scatter_nd", .prepare = prepare_scatter_nd});
}

}  // namespace graft::reference
