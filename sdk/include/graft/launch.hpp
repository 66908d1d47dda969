// What a kernel works with while it runs.
#pragma once

#include <span>

#include "c/runtime.h"
#include "element.hpp"
#include "error.hpp"

namespace graft {

using Sizes = std::span<const int64_t>;

constexpr bool is_object(const GraftValue& value) { return value.kind >= GRAFT_KIND_STRING; }

inline const GraftValue& retain(const GraftValue& value) {
  if (is_object(value) && value.as.object->references != GRAFT_IMMORTAL) ++value.as.object->references;
  return value;
}

/// Gives up the value and leaves it empty.
inline void release(GraftContext* context, GraftValue& value) {
  if (is_object(value)) {
    GraftObject* object = value.as.object;
    if (object->references != GRAFT_IMMORTAL && --object->references == 0) context->runtime->destroy(context, object);
  }
  value.kind = GRAFT_KIND_NEVER;
}

inline GraftValue none_value() { return {GRAFT_KIND_NONE, 0, {0}}; }
inline GraftValue bool_value(bool value) { return {GRAFT_KIND_NUMBER, GRAFT_BOOL, {value ? 1 : 0}}; }
inline GraftValue int_value(int64_t value) { return {GRAFT_KIND_NUMBER, GRAFT_I64, {value}}; }
inline GraftValue float_value(double value) { return {GRAFT_KIND_NUMBER, GRAFT_F64, {.real = value}}; }
inline GraftValue object_value(uint32_t kind, GraftObject* object) { return {kind, 0, {.object = object}}; }
inline GraftValue tensor_value(GraftTensor* tensor) {
  return {GRAFT_KIND_TENSOR, tensor->dtype, {.object = &tensor->object}};
}

inline GraftTensor& tensor_of(const GraftValue& value) { return *reinterpret_cast<GraftTensor*>(value.as.object); }
inline GraftItems& items_of(const GraftValue& value) { return *reinterpret_cast<GraftItems*>(value.as.object); }
inline GraftOpaque& opaque_of(const GraftValue& value) { return *reinterpret_cast<GraftOpaque*>(value.as.object); }

inline std::span<GraftValue> elements_of(const GraftValue& value) {
  return {items_of(value).items, static_cast<size_t>(items_of(value).count)};
}

inline std::string_view string_of(const GraftValue& value) {
  const auto* string = reinterpret_cast<const GraftString*>(value.as.object);
  return {string->text, string->length};
}

/// Borrowed elements in host memory. A number or scalar is seen as rank 0, inside the value that holds it.
struct TensorView {
  DType dtype = DType::Invalid;
  void* data = nullptr;  // the first element
  Sizes dims;
  Sizes strides;

  TensorView() = default;

  explicit TensorView(const GraftTensor& tensor)
      : dtype(static_cast<DType>(tensor.dtype)),
        data(static_cast<std::byte*>(tensor.buffer->data) + tensor.offset * static_cast<int64_t>(size_of(dtype))),
        dims(tensor.dims, tensor.rank),
        strides(tensor.strides, tensor.rank) {}

  explicit TensorView(const GraftValue& value) {
    if (value.kind == GRAFT_KIND_TENSOR) {
      *this = TensorView(tensor_of(value));
    } else if (value.kind == GRAFT_KIND_NUMBER || value.kind == GRAFT_KIND_SCALAR) {
      dtype = static_cast<DType>(value.dtype);
      data = const_cast<int64_t*>(&value.as.integer);
    } else {
      raise_error("TypeError", "expected a tensor or a scalar");
    }
  }

  size_t rank() const { return dims.size(); }

  template <class T>
  T* as() const {
    return static_cast<T*>(data);
  }

  /// The element `offset` elements from the first.
  void* at(int64_t offset) const { return as<std::byte>() + offset * static_cast<int64_t>(size_of(dtype)); }

  int64_t count() const {
    int64_t product = 1;
    for (const int64_t size : dims) product *= size;
    return product;
  }

  /// Row-major without gaps.
  bool is_contiguous() const {
    int64_t expected = 1;
    for (size_t axis = rank(); axis-- > 0;) {
      if (dims[axis] != 1 && strides[axis] != expected) return count() == 0;
      expected *= dims[axis];
    }
    return true;
  }
};

/// An integer scalar, or the first element of an integer tensor that is not empty.
inline int64_t integer_of(const GraftValue& value) {
  const TensorView view(value);
  if (view.count() == 0) raise_error("ValueError", "expected an integer, got an empty tensor");
  return read_integer(view.dtype, view.data);
}

/// A shape or axes: a tuple or list of integers, an integer tensor of rank 1, or one integer.
inline std::vector<int64_t> integers_of(const GraftValue& value) {
  std::vector<int64_t> values;
  if (value.kind == GRAFT_KIND_TUPLE || value.kind == GRAFT_KIND_LIST) {
    values.reserve(elements_of(value).size());
    for (const GraftValue& item : elements_of(value)) values.push_back(integer_of(item));
    return values;
  }
  const TensorView view(value);
  if (view.rank() == 0) return {integer_of(value)};
  values.resize(static_cast<size_t>(view.count() == 0 ? 0 : view.dims[0]));
  for (size_t i = 0; i < values.size(); ++i) {
    values[i] = read_integer(view.dtype, view.at(static_cast<int64_t>(i) * view.strides[0]));
  }
  return values;
}

/// Thrown when the runtime has already recorded why a launch fails.
struct RecordedFailure : std::exception {};

/// One launch of a kernel, which fails by throwing (see raise_error).
class Launch {
 public:
  explicit Launch(GraftLaunch& raw) : raw_(raw) {}
  Launch(const Launch&) = delete;
  Launch& operator=(const Launch&) = delete;

  ~Launch() {
    for (GraftValue& value : temporaries_) release(raw_.context, value);
  }

  GraftLaunch& raw() const { return raw_; }
  GraftContext* context() const { return raw_.context; }
  const GraftRuntime& runtime() const { return *raw_.context->runtime; }
  uint32_t threads() const { return raw_.context->threads; }

  std::span<const GraftValue> inputs() const { return {raw_.inputs, raw_.input_count}; }
  const GraftValue& input(size_t index) const {
    if (index >= raw_.input_count) lacks_input();
    return raw_.inputs[index];
  }
  bool has_input(size_t index) const { return index < raw_.input_count && input(index).kind != GRAFT_KIND_NONE; }
  TensorView tensor(size_t index) const { return TensorView(input(index)); }
  int64_t integer(size_t index) const { return integer_of(input(index)); }
  std::vector<int64_t> integers(size_t index) const { return integers_of(input(index)); }

  /// The value without gaps: itself, or a copy that lasts for this launch.
  TensorView contiguous(const GraftValue& value) {
    const TensorView view(value);
    if (view.is_contiguous()) return view;
    return TensorView(hold(tensor_value(checked(runtime().tensor_copy(context(), &tensor_of(value))))));
  }

  TensorView contiguous(size_t index) { return contiguous(input(index)); }

  /// Prepares input 0 for a write. Views of the other inputs must be taken after this.
  TensorView writable() const {
    check(runtime().begin_write(context(), &tensor_of(input(0))));
    return tensor(0);
  }

  DType result_dtype() const { return static_cast<DType>(raw_.result.dtype); }

  /// Makes the result, row-major and not initialized. It is a number or scalar if the node's type says so.
  TensorView make_result(Sizes dims) const {
    if (raw_.result.kind == GRAFT_KIND_TENSOR) raw_.result = new_tensor(result_dtype(), dims);
    return TensorView(raw_.result);
  }

  /// Takes over the value.
  void set_result(const GraftValue& value) const { raw_.result = value; }

  // The caller owns each new value: it goes into the result, into a tuple, or to `hold`.

  GraftValue new_tensor(DType dtype, Sizes dims) const {
    const auto rank = static_cast<uint32_t>(dims.size());
    return tensor_value(checked(runtime().tensor_create(context(), static_cast<uint32_t>(dtype), rank, dims.data())));
  }

  /// `offset` counts elements from the first one of `base`.
  GraftValue new_view(const GraftValue& base, Sizes dims, Sizes strides, int64_t offset = 0) const {
    const GraftTensor& source = tensor_of(base);
    return tensor_value(checked(runtime().tensor_view(context(), &source, static_cast<uint32_t>(dims.size()),
                                                      dims.data(), strides.data(), source.offset + offset)));
  }

  /// Fill it through elements_of.
  GraftValue new_tuple(size_t count) const { return new_items(GRAFT_KIND_TUPLE, count); }
  GraftValue new_list(size_t count) const { return new_items(GRAFT_KIND_LIST, count); }

  GraftValue new_string(std::string_view string) const {
    return object_value(GRAFT_KIND_STRING,
                        &checked(runtime().string_create(context(), string.data(), string.size()))->object);
  }

  template <class T>
  GraftValue new_opaque(const char* type_name, T value) const {
    const auto destroy = [](void* data) { delete static_cast<T*>(data); };
    GraftOpaque* opaque = runtime().opaque_create(context(), type_name, new T(std::move(value)), destroy);
    return object_value(GRAFT_KIND_OPAQUE, &checked(opaque)->object);
  }

  /// Releases an object when the launch ends.
  GraftValue hold(const GraftValue& value) { return temporaries_.emplace_back(value); }

  /// Lasts until the next request.
  template <class T>
  T* workspace(size_t count) const {
    return static_cast<T*>(checked(runtime().workspace(context(), count * sizeof(T))));
  }

  void print(std::string_view string) const { check(runtime().print(context(), string.data(), string.size())); }

  /// Throws once the call is cancelled or past its deadline.
  void poll() const {
    if (__atomic_load_n(&context()->interrupted, __ATOMIC_RELAXED) != 0) check(runtime().poll(context(), {}));
  }

  static void check(GraftStatus status) {
    if (status != GRAFT_OK) throw RecordedFailure();
  }

  template <class T>
  static T* checked(T* pointer) {
    if (pointer == nullptr) throw RecordedFailure();
    return pointer;
  }

 private:
  [[noreturn, gnu::cold, gnu::noinline]] static void lacks_input() {
    throw Error(ErrorKind::Contract, {}, "it asked for an input that the node does not have");
  }

  GraftValue new_items(uint32_t kind, size_t count) const {
    return object_value(kind, &checked(runtime().items_create(context(), kind, static_cast<int64_t>(count)))->object);
  }

  GraftLaunch& raw_;
  std::vector<GraftValue> temporaries_;
};

/// Hands the exception being handled to the runtime.
inline GraftStatus fail_with_current_error(GraftContext* context) noexcept {
  try {
    throw;
  } catch (const RecordedFailure&) {
    return GRAFT_FAILED;
  } catch (...) {
    const Error error = current_error();
    const GraftError raw = error.raw();
    return context->runtime->fail(context, &raw);
  }
}

}  // namespace graft
