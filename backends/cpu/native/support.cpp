// Generated code has no unwind tables, so nothing here throws. A function that can fail records the error and returns
// 0 or null. Nothing is released after a failure: the host frees what the instance does not reach.
#include "support.hpp"

#include <dlfcn.h>

#include <chrono>
#include <graft/ops/products.hpp>
#include <graft/strings.hpp>

#include "compute/math_library.hpp"
#include "compute/matrix_product.hpp"
#include "compute/strided_copy.hpp"
#include "compute/thread_pool.hpp"
#include "interpreter.hpp"

namespace graft::native {
namespace {

using Dimensions = std::array<int64_t, GRAFT_MAX_RANK>;

Dimensions dense_strides(Sizes dims) {
  Dimensions strides;
  int64_t stride = 1;
  for (size_t axis = dims.size(); axis-- > 0; stride *= dims[axis]) strides[axis] = stride;
  return strides;
}

void fail(Frame* frame, uint32_t kind, const char* name, const char* message, GraftLocation location = {}) {
  const GraftError error{sizeof error, kind, name, message, nullptr, location};
  frame->context->runtime->fail(frame->context, &error);
}

/// Makes values from a recipe and its words.
class Unpacker {
 public:
  Unpacker(Frame* frame, const int32_t* recipe, const int64_t* words) : frame_(frame), recipe_(recipe), words_(words) {}

  /// Whether the next value is one that the code holds, rather than one made for the occasion.
  bool lends() const { return Packing{*recipe_} != Packing::Elements && Packing{*recipe_} != Packing::Items; }

  bool next(GraftValue& value) {
    switch (static_cast<Packing>(number())) {
      case Packing::Constant: value = frame_->links[number()].constant; return true;
      case Packing::Word: value = {number(), number(), {*words_++}}; break;
      case Packing::Tagged: value = std::bit_cast<GraftValue>(std::array{*words_++, *words_++}); break;
      case Packing::Elements: return tensor(value);
      case Packing::Items: return tuple(value);
    }
    return true;
  }

 private:
  uint32_t number() { return static_cast<uint32_t>(*recipe_++); }

  bool tensor(GraftValue& value) {
    const uint32_t dtype = number();
    const uint32_t rank = number();
    Dimensions dims;
    size_t size = size_of(static_cast<DType>(dtype));
    for (uint32_t axis = 0; axis < rank; ++axis) size *= static_cast<size_t>(dims[axis] = number());
    GraftTensor* made = frame_->context->runtime->tensor_create(frame_->context, dtype, rank, dims.data());
    if (made == nullptr) return false;
    std::memcpy(made->buffer->data, std::bit_cast<const void*>(*words_++), size);
    value = tensor_value(made);
    return true;
  }

  bool tuple(GraftValue& value) {
    GraftItems* made = frame_->context->runtime->items_create(frame_->context, GRAFT_KIND_TUPLE, number());
    if (made == nullptr) return false;
    value = object_value(GRAFT_KIND_TUPLE, &made->object);
    for (GraftValue& item : elements_of(value)) {
      const bool lent = lends();
      if (!next(item)) return false;
      if (lent) retain(item);
    }
    return true;
  }

  Frame* frame_;
  const int32_t* recipe_;
  const int64_t* words_;
};

/// The result replaces the first two words.
int32_t launch(Frame* frame, const int32_t* recipe, int64_t* words) {
  GraftContext* context = frame->context;
  const auto count = static_cast<size_t>(recipe[1]);
  auto* inputs = static_cast<GraftValue*>(__builtin_alloca((2 * count + 1) * sizeof(GraftValue)));
  GraftValue* made = inputs + count;
  Unpacker operands(frame, recipe + 2, words);
  for (size_t i = 0; i < count; ++i) {
    const bool lent = operands.lends();
    if (!operands.next(inputs[i])) return 0;
    if (!lent) *made++ = inputs[i];
  }
  GraftValue result{};
  if (context->runtime->launch(context, frame->links[recipe[0]].site, inputs, &result) != GRAFT_OK) return 0;
  while (made != inputs + count) release(context, *--made);
  std::memcpy(words, &result, sizeof result);
  return 1;
}

/// For operands that the code has written out as values. The result goes before them.
GraftStatus launch_on(Frame* frame, int64_t link, GraftValue* values) {
  return frame->context->runtime->launch(frame->context, frame->links[link].site, values + 1, values);
}

/// The code has seen that the node fails; its kernel says how.
void launch_to_fail(Frame* frame, const int32_t* recipe, int64_t* words) {
  if (launch(frame, recipe, words) == 0) return;
  fail(frame, GRAFT_ERROR_INTERNAL, nullptr, "native code expected a kernel to fail", frame->links[recipe[0]].location);
}

GraftObject* box(Frame* frame, const int32_t* recipe, const int64_t* words) {
  GraftValue value{};
  return Unpacker(frame, recipe, words).next(value) ? value.as.object : nullptr;
}

void release_object(Frame* frame, GraftObject* object) {
  GraftValue value = object_value(GRAFT_KIND_OPAQUE, object);
  release(frame->context, value);
}

/// Takes over the tensor.
void unbox(Frame* frame, GraftTensor* tensor, void* elements) {
  const TensorView view(*tensor);
  if (view.is_contiguous()) {
    std::memcpy(elements, view.data, static_cast<size_t>(view.count()) * size_of(view.dtype));
  } else {
    const Dimensions strides = dense_strides(view.dims);
    cpu::copy_strided(view.dims, size_of(view.dtype), {view.data, view.strides.data()}, {elements, strides.data()}, 1);
  }
  release_object(frame, &tensor->object);
}

GraftTensor* create_tensor(Frame* frame, int64_t dtype, int64_t rank, const int64_t* dims) {
  return frame->context->runtime->tensor_create(frame->context, static_cast<uint32_t>(dtype),
                                                static_cast<uint32_t>(rank), dims);
}

GraftItems* create_items(Frame* frame, int64_t kind, int64_t count) {
  return frame->context->runtime->items_create(frame->context, static_cast<uint32_t>(kind), count);
}

int32_t grow_list(Frame* frame, GraftItems* list) {
  return frame->supply->grow_list(frame->context, list) == GRAFT_OK ? 1 : 0;
}

/// Appends `count` elements, or none unless all their indices lie inside. Returns how many, or -1 after a failure.
int64_t copy_elements(Frame* frame, GraftItems* target, const GraftItems* source, int64_t index, int64_t step,
                      int64_t count) {
  const auto is_inside = [&](__int128_t position) { return position >= 0 && position < source->count; };
  if (count <= 0 || count > source->count || target == source || !is_inside(index) ||
      !is_inside(index + __int128_t{step} * (count - 1)))
    return 0;
  const GraftValue* const elements = source->items + index;
  for (int64_t done = 0; done < count;) {
    if (target->count == target->capacity && grow_list(frame, target) == 0) return -1;
    const int64_t end = std::min(count, done + target->capacity - target->count);
    GraftValue* next = target->items + target->count;
    target->count += end - done;
    for (; done < end; ++done) *next++ = retain(elements[done * step]);
  }
  return count;
}

int32_t begin_write(Frame* frame, const GraftTensor* target) {
  if (target->flags != GRAFT_TENSOR_MUTABLE) return 1;
  return frame->context->runtime->begin_write(frame->context, target) == GRAFT_OK ? 1 : 0;
}

// Only code beside a device calls these two.

int32_t begin_host_write(Frame* frame, const GraftTensor* target) {
  if (target->flags != GRAFT_TENSOR_MUTABLE) return 1;
  return frame->context->runtime->begin_host_write(frame->context, target) == GRAFT_OK ? 1 : 0;
}

int32_t to_host(Frame* frame, GraftTensor* tensor) {
  const GraftValue value = tensor_value(tensor);
  return frame->context->runtime->to_host(frame->context, &value) == GRAFT_OK ? 1 : 0;
}

void* workspace(Frame* frame, size_t size) { return frame->context->runtime->workspace(frame->context, size); }

/// Copies row-major elements to a view. `layout` holds its dimensions and then its strides.
void copy_back(Frame* frame, const void* source, void* target, size_t element_size, size_t rank,
               const int64_t* layout) {
  const Dimensions strides = dense_strides({layout, rank});
  cpu::copy_strided({layout, rank}, element_size, {source, strides.data()}, {target, layout + rank},
                    static_cast<int>(frame->context->threads));
}

/// The reverse of copy_back.
void copy_out(Frame* frame, void* target, const void* source, size_t element_size, size_t rank, const int64_t* layout) {
  const Dimensions strides = dense_strides({layout, rank});
  cpu::copy_strided({layout, rank}, element_size, {source, layout + rank}, {target, strides.data()},
                    static_cast<int>(frame->context->threads));
}

/// For turns of unknown work. They start on this thread, in growing runs, and others join once that has taken a while,
/// or promises to.
void run_timed_loops(Frame* frame, LoopRange body, const int64_t* captures, int64_t count, int64_t step) {
  using Microseconds = std::chrono::duration<double, std::micro>;
  constexpr Microseconds k_patience(10);
  constexpr Microseconds k_shortest_sample(0.5);
  constexpr int64_t k_growth = 4;
  const auto start = std::chrono::steady_clock::now();
  int64_t done = 0;
  while (done < count) {
    const int64_t end = std::min(count, done * k_growth + step);
    body(captures, std::exchange(done, end), end);
    if (done == count) return;
    const Microseconds spent = std::chrono::steady_clock::now() - start;
    // The first run says little, since it has waited for the cache.
    const bool is_sample = done > step && spent >= k_shortest_sample;
    if (spent * (is_sample ? static_cast<double>(count) / static_cast<double>(done) : 1) >= k_patience) break;
  }
  const int threads = cpu::threads_for(static_cast<int>(frame->context->threads), count - done, step);
  cpu::parallel_ranges(threads, count - done, step,
                       [&](int64_t begin, int64_t end) { body(captures, done + begin, done + end); });
}

void run_loops(Frame* frame, LoopRange body, const int64_t* captures, int64_t count, int64_t step, int64_t work) {
  const int threads = cpu::threads_for(static_cast<int>(frame->context->threads), work, k_work_per_thread);
  cpu::parallel_ranges(threads, count, step, [&](int64_t begin, int64_t end) { body(captures, begin, end); });
}

/// For turns that lie side by side in each row of an array. Each thread gets one range, since a processor fetches ahead
/// only along long pieces of a row.
void run_wide_loops(Frame* frame, LoopRange body, const int64_t* captures, int64_t count, int64_t step, int64_t work) {
  const int threads = cpu::threads_for(static_cast<int>(frame->context->threads), work, k_work_per_thread);
  constexpr int64_t k_long_piece = 1024;
  const int64_t ranges = threads * std::max<int64_t>(count / threads / k_long_piece, 1);
  run_loops(frame, body, captures, count, std::max(step, cpu::round_up(cpu::divide_up(count, ranges), step)), work);
}

template <class T>
int32_t multiply(Frame* frame, const DirectProduct* given) {
  // The stride of a single row or column is arbitrary; 1 lets the product treat it as contiguous.
  const auto matrix = [](const void* data, int64_t rows, int64_t row_stride, int64_t columns, int64_t column_stride) {
    return cpu::Matrix<const T>{static_cast<const T*>(data), rows == 1 ? 1 : row_stride,
                                columns == 1 ? 1 : column_stride};
  };
  const auto a = matrix(given->a, given->rows, given->a_row_stride, given->depth, given->a_column_stride);
  const auto b = matrix(given->b, given->depth, given->b_row_stride, given->columns, given->b_column_stride);
  T* c = static_cast<T*>(given->c);
  if (cpu::try_multiply_small(given->rows, given->columns, given->depth, a, b, c)) return 1;
  try {
    cpu::multiply<T>({given->rows, given->columns, given->depth, a, b, nullptr, c, given->columns},
                     static_cast<int>(frame->context->threads));
    return 1;
  } catch (const std::bad_alloc&) {
    fail(frame, GRAFT_ERROR_RAISED, "MemoryError", "cannot allocate the memory for a matrix product");
    return 0;
  }
}

void exceed_stack(Frame* frame, int64_t link) {
  fail(frame, GRAFT_ERROR_RAISED, "RecursionError", "maximum recursion depth exceeded", frame->links[link].location);
}

/// The result replaces the first value.
int32_t resume(Frame* frame, size_t routine, size_t block, const uint32_t* numbers, size_t count, GraftValue* values) {
  return frame->interpreter->resume(frame, routine, block, {numbers, count}, values, values) ? 1 : 0;
}

void mark(Frame* frame, int64_t link) { frame->context->runtime->mark(frame->context, frame->links[link].site); }

/// Python's `//`, which is not the floor of the rounded quotient.
template <class Real>
Real floor_divide(Real a, Real b) {
  if (b == 0) return a / b;
  const Real rest = std::fmod(a, b);
  const Real quotient = (a - rest) / b - (rest != 0 && (b < 0) != (rest < 0) ? 1 : 0);
  if (quotient == 0) return std::copysign(Real{0}, a / b);
  const Real whole = std::floor(quotient);
  return quotient - whole > Real{0.5} ? whole + 1 : whole;
}

/// The extra bits make it round as Python's does.
double hypot(double a, double b) { return static_cast<double>(std::hypot(static_cast<long double>(a), b)); }

template <class Function>
const void* address(Function* function) {
  return reinterpret_cast<const void*>(function);
}

}  // namespace

const CountedString* ascii_characters() {
  static const struct Characters {
    Characters() {
      for (size_t code = 0; code < k_ascii_end; ++code) {
        texts[code][0] = static_cast<char>(code);
        strings[code] = {{{GRAFT_IMMORTAL, {}}, texts[code].data(), 1}, 1};
      }
    }

    std::array<std::array<char, 2>, k_ascii_end> texts{};
    std::array<CountedString, k_ascii_end> strings{};
  } k_characters;
  return k_characters.strings.data();
}

void interrupt(Frame* frame, int64_t link) {
  const GraftLocation location = frame->links[link].location;
  if (frame->context->runtime->poll(frame->context, location) != GRAFT_OK) return;
  fail(frame, GRAFT_ERROR_INTERRUPTED, nullptr, "the call was interrupted", location);
}

void miss_labels(Frame* frame, int64_t link) {
  fail(frame, GRAFT_ERROR_RAISED, "IndexError", "switch index out of range", frame->links[link].location);
}

const void* find_support_function(const char* name) {
  const std::initializer_list<std::pair<std::string_view, const void*>> ours = {
      {"graft_begin_host_write", address(begin_host_write)},
      {"graft_begin_write", address(begin_write)},
      {"graft_box", address(box)},
      {"graft_copy_back", address(copy_back)},
      {"graft_copy_out", address(copy_out)},
      {"graft_copy_elements", address(copy_elements)},
      {"graft_create_items", address(create_items)},
      {"graft_create_tensor", address(create_tensor)},
      {"graft_exceed_stack", address(exceed_stack)},
      {"graft_floor_divide", address(floor_divide<double>)},
      {"graft_floor_dividef", address(floor_divide<float>)},
      {"graft_hypot", address(hypot)},
      {"graft_grow_list", address(grow_list)},
      {"graft_interrupt", address(interrupt)},
      {"graft_launch", address(launch)},
      {"graft_launch_on", address(launch_on)},
      {"graft_launch_to_fail", address(launch_to_fail)},
      {"graft_mark", address(mark)},
      {"graft_miss_labels", address(miss_labels)},
      {"graft_multiply", address(multiply<double>)},
      {"graft_multiplyf", address(multiply<float>)},
      {"graft_product_residue", address(residue_of_product)},
      {"graft_release", address(release_object)},
      {"graft_resume", address(resume)},
      {"graft_run_loops", address(run_loops)},
      {"graft_run_wide_loops", address(run_wide_loops)},
      {"graft_to_host", address(to_host)},
      {"graft_run_timed_loops", address(run_timed_loops)},
      {"graft_unbox", address(unbox)},
      {"graft_workspace", address(workspace)},
  };
  for (const auto& [known, function] : ours) {
    if (known == name) return function;
  }
  if (const void* function = cpu::find_library_symbol(name)) return function;
  return dlsym(RTLD_DEFAULT, name);
}

}  // namespace graft::native
