#include "core/runtime/heap.hpp"

#include <algorithm>
#include <graft/strides.hpp>
#include <memory>
#include <numeric>

#include "core/runtime/children.hpp"
#include "core/runtime/residency.hpp"

namespace graft::host {
namespace {

void add_reference(GraftObject& object) { object.references += object.references != GRAFT_IMMORTAL ? 1 : 0; }

GraftValue* inline_items(GraftItems& items) { return reinterpret_cast<GraftValue*>(&items + 1); }

[[noreturn, gnu::cold, gnu::noinline]] void reject_shape(Sizes dims) {
  if (dims.size() > GRAFT_MAX_RANK)
    raise_error("ValueError", text("a tensor has at most ", GRAFT_MAX_RANK, " dimensions"));
  const bool is_negative = std::ranges::any_of(dims, [](int64_t dim) { return dim < 0; });
  raise_error("ValueError", is_negative ? "negative dimensions are not allowed" : "array is too big");
}

[[gnu::always_inline]] inline size_t byte_size(DType dtype, Sizes dims) {
  if (dims.size() > GRAFT_MAX_RANK) reject_shape(dims);
  auto size = static_cast<int64_t>(size_of(dtype));
  bool empty = false;
  for (const int64_t dim : dims) {
    if (dim == 0) [[unlikely]] {
      empty = true;
    } else if (dim < 0 || __builtin_mul_overflow(size, dim, &size)) {
      reject_shape(dims);
    }
  }
  return empty ? 0 : static_cast<size_t>(size);
}

/// Makes the buffer cover just the elements of a tensor that has some, and whose first is at `first`.
inline void place_at(GraftTensor& tensor, void* first) {
  int64_t below = 0, above = 0;
  for (size_t axis = 0; axis < tensor.rank; ++axis) {
    const int64_t reach = (tensor.dims[axis] - 1) * tensor.strides[axis];
    below += std::max<int64_t>(-reach, 0);
    above += std::max<int64_t>(reach, 0);
  }
  const size_t size = size_of(static_cast<DType>(tensor.dtype));
  tensor.offset = below;
  tensor.buffer->data = static_cast<std::byte*>(first) - static_cast<size_t>(below) * size;
  tensor.buffer->size = static_cast<size_t>(below + above + 1) * size;
}

template <size_t Size>
void copy_row(const std::byte* from, int64_t from_stride, std::byte* to, int64_t to_stride, int64_t count) {
  constexpr auto k_size = static_cast<int64_t>(Size);
  for (int64_t i = 0; i < count; ++i) std::memcpy(to + i * to_stride * k_size, from + i * from_stride * k_size, Size);
}

}  // namespace

void copy_elements(const TensorView& from, const TensorView& to) {
  const size_t size = size_of(from.dtype);
  if (from.count() == 0) return;
  if (from.is_contiguous() && to.is_contiguous()) {
    std::memmove(to.data, from.data, static_cast<size_t>(from.count()) * size);
    return;
  }
  const auto row = size == 1 ? copy_row<1> : size == 2 ? copy_row<2> : size == 4 ? copy_row<4> : copy_row<8>;
  for (Rows rows(from.dims, {from.strides, to.strides}); rows; ++rows) {
    auto* source = static_cast<std::byte*>(from.at(rows.offset(0)));
    auto* target = static_cast<std::byte*>(to.at(rows.offset(1)));
    if (rows.step(0) == 1 && rows.step(1) == 1) {
      std::memmove(target, source, static_cast<size_t>(rows.length()) * size);
    } else {
      row(source, rows.step(0), target, rows.step(1), rows.length());
    }
  }
}

Heap::Heap(const HeapOptions& options)
    : pool_(options), objects_(pool_, options.memory_limit == 0 && !options.is_for_constants) {
  objects_.put_off_search(options.is_for_constants ? INT64_MAX / 2 : k_bytes_between_searches);
}

Heap::~Heap() {
  objects_.for_each(ObjectStore::Extent::All, [&](GraftObject* object) { free(object); });
}

template <class Object>
Object* Heap::create(uint32_t kind, size_t extra) {
  GraftObject* header = objects_.allocate(kind, sizeof(Object) + extra);
  std::memset(header + 1, 0, sizeof(Object) - sizeof(GraftObject));
  return reinterpret_cast<Object*>(header);
}

inline void Heap::free_elements(GraftItems& list) {
  if (list.items == inline_items(list)) return;
  const size_t size = static_cast<size_t>(list.capacity) * sizeof(GraftValue);
  pool_.free(list.items, size);
  objects_.note_freed(size);
}

void Heap::free(GraftObject* object) {
  const uint64_t kind = tag_of(object).kind;
  if (kind == k_buffer_kind && object_as<Buffer>(object).owns_data) {
    const auto& buffer = object_as<Buffer>(object);
    if (residency != nullptr) residency->forget(buffer);
    pool_.free(buffer.data, buffer.size);
    objects_.note_freed(buffer.size);
  } else if (kind == GRAFT_KIND_LIST) {
    free_elements(object_as<GraftItems>(object));
  } else if (kind == GRAFT_KIND_OPAQUE && object_as<GraftOpaque>(object).destroy != nullptr) {
    object_as<GraftOpaque>(object).destroy(object_as<GraftOpaque>(object).data);
  }
  objects_.free(object);
}

void Heap::destroy(GraftObject* object) {
  // Most tensors are the only user of their memory, and loops over small arrays do little else than make and free them.
  if (tag_of(object).kind == GRAFT_KIND_TENSOR && residency == nullptr) {
    Buffer& buffer = Buffer::of(object_as<GraftTensor>(object));
    if (buffer.object.references == 1 && buffer.owns_data && buffer.origin == nullptr) {
      pool_.free(buffer.data, buffer.size);
      objects_.note_freed(buffer.size);
      objects_.free(&buffer.object);
      return objects_.free(object);
    }
  }
  destroy_with_children(object);
}

[[gnu::noinline]] void Heap::destroy_with_children(GraftObject* object) {
  // The objects that wait for their turn form a list, through their counts.
  for (GraftObject* waiting = nullptr;;) {
    for_each_child(object, [&](GraftObject* child) {
      if (--child->references == 0) child->references = std::bit_cast<int64_t>(std::exchange(waiting, child));
    });
    if (const uint64_t kind = tag_of(object).kind; has_items(kind)) {
      if (kind == GRAFT_KIND_LIST) free_elements(object_as<GraftItems>(object));
      objects_.free(object);
    } else {
      forget_snapshot(object);
      free(object);
    }
    if (waiting == nullptr) return;
    object = std::exchange(waiting, std::bit_cast<GraftObject*>(waiting->references));
  }
}

// Tensors

[[gnu::always_inline]] inline GraftTensor* Heap::create_tensor(DType dtype, Sizes dims, Sizes strides,
                                                               GraftBuffer* buffer) {
  auto* tensor = create<GraftTensor>(GRAFT_KIND_TENSOR, 2 * dims.size_bytes());
  tensor->buffer = buffer;
  tensor->dtype = static_cast<uint16_t>(dtype);
  tensor->rank = static_cast<uint32_t>(dims.size());
  tensor->dims = reinterpret_cast<int64_t*>(tensor + 1);
  tensor->strides = tensor->dims + dims.size();
  int64_t packed = 1;
  for (size_t axis = dims.size(); axis-- > 0;) {
    tensor->dims[axis] = dims[axis];
    tensor->strides[axis] = strides.empty() ? packed : strides[axis];
    packed *= dims[axis];
  }
  return tensor;
}

GraftTensor* Heap::tensor(DType dtype, Sizes dims) {
  const size_t size = byte_size(dtype, dims);
  auto* buffer = create<Buffer>(k_buffer_kind);
  buffer->data = pool_.allocate(size);
  buffer->size = size;
  objects_.note_taken(size);
  buffer->owns_data = true;
  return create_tensor(dtype, dims, {}, buffer);
}

GraftTensor* Heap::view(const GraftTensor& base, Sizes dims, Sizes strides, int64_t offset) {
  byte_size(static_cast<DType>(base.dtype), dims);
  GraftTensor* tensor = create_tensor(static_cast<DType>(base.dtype), dims, strides, base.buffer);
  add_reference(base.buffer->object);
  tensor->offset = offset;
  tensor->flags = base.flags;
  return tensor;
}

GraftTensor* Heap::copy(const GraftTensor& source) {
  const TensorView from(source);
  GraftTensor* result = tensor(from.dtype, from.dims);
  if (residency != nullptr && !residency->is_current_on_host(*source.buffer)) {
    if (from.is_contiguous() && result->buffer->size == source.buffer->size) {
      residency->duplicate(*source.buffer, *result->buffer);
      return result;
    }
    residency->to_host(*source.buffer);
  }
  copy_elements(from, TensorView(*result));
  return result;
}

GraftTensor* Heap::copy_in_order(const TensorView& source) {
  GraftTensor* result = tensor(source.dtype, source.dims);
  if (source.count() == 0) return result;
  std::vector<size_t> axes(source.rank());
  std::iota(axes.rbegin(), axes.rend(), size_t{0});
  std::ranges::stable_sort(axes, {}, [&](size_t axis) { return std::abs(source.strides[axis]); });
  int64_t stride = 1;
  for (const size_t axis : axes) result->strides[axis] = std::exchange(stride, stride * source.dims[axis]);
  copy_elements(source, TensorView(*result));
  return result;
}

GraftTensor* Heap::borrow(DType dtype, Sizes dims, Sizes strides, void* data, uint16_t flags) {
  const bool empty = byte_size(dtype, dims) == 0;
  auto* buffer = create<Buffer>(k_buffer_kind);
  GraftTensor* tensor = create_tensor(dtype, dims, strides, buffer);
  tensor->flags = flags;
  buffer->data = data;
  if (!empty) place_at(*tensor, data);
  borrowed_.push_back(buffer);
  add_reference(buffer->object);
  return tensor;
}

GraftTensor* Heap::borrow_again(size_t position, DType dtype, Sizes dims, const int64_t* strides, void* data,
                                uint16_t flags) {
  if (position >= reused_.size()) reused_.resize(position + 1);
  GraftTensor*& tensor = reused_[position];
  if (tensor == nullptr || tensor->rank != dims.size()) {
    if (tensor != nullptr) release(&std::exchange(tensor, nullptr)->object);
    tensor = create_tensor(dtype, dims, {}, create<Buffer>(k_buffer_kind));
  }
  for (size_t axis = 0; axis < dims.size(); ++axis) {
    tensor->dims[axis] = dims[axis];
    tensor->strides[axis] = strides[axis];
  }
  tensor->dtype = static_cast<uint16_t>(dtype);
  tensor->flags = flags;
  place_at(*tensor, data);
  ++tensor->object.references;
  return tensor;
}

void Heap::own_memory(GraftBuffer& buffer) {
  void* memory = pool_.allocate(buffer.size);
  try {
    if (residency != nullptr) residency->duplicate(buffer, {{}, memory, buffer.size});
  } catch (...) {
    pool_.free(memory, buffer.size);
    throw;
  }
  if (buffer.size != 0 && (residency == nullptr || residency->is_current_on_host(buffer))) {
    std::memcpy(memory, buffer.data, buffer.size);
  }
  buffer.data = memory;
  objects_.note_taken(buffer.size);
  static_cast<Buffer&>(buffer).owns_data = true;
  if (buffer.snapshot != nullptr) buffer.snapshot->data = memory;
}

inline void Heap::stop_reusing() {
  for (GraftTensor*& tensor : reused_) {
    if (tensor == nullptr) continue;
    if (residency == nullptr && tensor->object.references == 1 && tensor->buffer->object.references == 1) continue;
    add_reference(borrowed_.emplace_back(tensor->buffer)->object);
    release(&std::exchange(tensor, nullptr)->object);
  }
}

void Heap::settle(const GraftValue& result) {
  if (residency == nullptr) return;
  stop_reusing();
  if (!leaves_results_on_device) residency->to_host(result);
  for (const GraftBuffer* buffer : borrowed_) {
    if (residency->lent_memory(*buffer) == nullptr) residency->to_host(*buffer);
  }
  if (!leaves_results_on_device) residency->finish();
}

void Heap::end_borrows() {
  stop_reusing();
  for (; !borrowed_.empty(); borrowed_.pop_back()) {
    if (residency != nullptr) residency->give_back(*borrowed_.back());
    if (borrowed_.back()->object.references > 1) own_memory(*borrowed_.back());
    release(&borrowed_.back()->object);
  }
}

void Heap::move_into(GraftTensor& borrowed, const GraftTensor& whole) {
  const TensorView view(borrowed);
  borrowed.offset =
      (view.as<std::byte>() - static_cast<std::byte*>(whole.buffer->data)) / static_cast<int64_t>(size_of(view.dtype));
  add_reference(whole.buffer->object);
  release(&std::exchange(borrowed.buffer, whole.buffer)->object);
}

void Heap::pin(GraftBuffer* buffer) {
  ++static_cast<Buffer*>(buffer)->pins;
  add_reference(buffer->object);
}

void Heap::unpin(GraftBuffer* buffer) {
  --static_cast<Buffer*>(buffer)->pins;
  release(&buffer->object);
}

GraftTensor* Heap::snapshot(const GraftTensor& source) {
  Buffer& origin = Buffer::of(source);
  if (origin.snapshot != nullptr) {
    add_reference(origin.snapshot->object);
  } else {
    auto* buffer = create<Buffer>(k_buffer_kind);
    buffer->data = origin.data;
    buffer->size = origin.size;
    buffer->origin = &origin;
    add_reference(origin.object);
    origin.snapshot = buffer;
  }
  GraftTensor* tensor = create_tensor(static_cast<DType>(source.dtype), {source.dims, source.rank},
                                      {source.strides, source.rank}, origin.snapshot);
  tensor->offset = source.offset;
  return tensor;
}

void Heap::begin_write(const GraftTensor& target) {
  if (target.flags != GRAFT_TENSOR_MUTABLE) raise_error("ValueError", "assignment destination is read-only");
  Buffer& origin = Buffer::of(target);
  if (origin.snapshot == nullptr) return;
  own_memory(*origin.snapshot);
  static_cast<Buffer*>(std::exchange(origin.snapshot, nullptr))->origin = nullptr;
  release(&origin.object);
}

bool Heap::is_unique(const GraftTensor& tensor) {
  return tensor.object.references == 1 && tensor.buffer->object.references == 1 && Buffer::of(tensor).owns_data &&
         TensorView(tensor).is_contiguous();
}

// Other objects

GraftItems* Heap::items(uint32_t kind, int64_t count) {
  if (count < 0 || count > INT64_MAX / 64) raise_error("MemoryError", text("cannot make ", count, " items"));
  // Every cycle passes through items.
  if (objects_.is_search_due()) collect_cycles();
  auto* made = create<GraftItems>(kind, static_cast<size_t>(count) * sizeof(GraftValue));
  made->items = inline_items(*made);
  made->count = made->capacity = count;
  std::fill_n(made->items, count, GraftValue{});
  return made;
}

void Heap::reserve(GraftItems& list, int64_t capacity) {
  if (capacity <= list.capacity) return;
  capacity = std::max(capacity, 2 * list.capacity + 4);
  const size_t size = static_cast<size_t>(capacity) * sizeof(GraftValue);
  auto* larger = static_cast<GraftValue*>(pool_.allocate(size));
  objects_.note_taken(size);
  std::copy_n(list.items, list.count, larger);
  free_elements(list);
  list.items = larger;
  list.capacity = capacity;
}

GraftString* Heap::blank_string(size_t length) {
  const bool is_long = length >= k_long_string;
  const size_t header = is_long ? sizeof(LongString) : sizeof(CountedString);
  auto* made = create<CountedString>(GRAFT_KIND_STRING, header - sizeof(CountedString) + length + 1);
  made->text = reinterpret_cast<char*>(made) + header;
  made->length = length;
  if (is_long) *static_cast<LongString*>(made) = {*made, length, nullptr, 0, 0, 0, nullptr};
  return made;
}

GraftString* Heap::string(std::string_view text) {
  auto* made = static_cast<CountedString*>(blank_string(text.size()));
  *std::copy(text.begin(), text.end(), const_cast<char*>(made->text)) = '\0';
  made->characters = count_code_points(text);
  return made;
}

GraftOpaque* Heap::opaque(const char* type_name, void* data, void (*destroy_data)(void*)) {
  std::unique_ptr<void, void (*)(void*)> guard(destroy_data != nullptr ? data : nullptr, destroy_data);
  auto* made = create<GraftOpaque>(GRAFT_KIND_OPAQUE);
  made->type_name = type_name;
  made->data = data;
  made->destroy = destroy_data;
  static_cast<void>(guard.release());  // NOLINT(bugprone-unused-return-value)
  return made;
}

}  // namespace graft::host
