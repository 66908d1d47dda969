// The counted objects of an instance, or the immortal ones of a program.
#pragma once

#include <graft/launch.hpp>

#include "core/runtime/object_store.hpp"

namespace graft::host {

class Residency;

/// Functions that make objects throw a graft::Error when memory runs out or a shape is invalid.
class Heap {
 public:
  explicit Heap(const HeapOptions& options = {});
  ~Heap();
  Heap(const Heap&) = delete;
  Heap& operator=(const Heap&) = delete;

  GraftTensor* tensor(DType dtype, Sizes dims);
  GraftTensor* view(const GraftTensor& base, Sizes dims, Sizes strides, int64_t offset);
  GraftTensor* copy(const GraftTensor& source);
  /// A dense copy of elements on the host. Its axes lie in memory in the order of the source's.
  GraftTensor* copy_in_order(const TensorView& source);
  /// A tensor on memory of the caller's; row-major if `strides` is empty. `flags` are GRAFT_TENSOR_*.
  GraftTensor* borrow(DType dtype, Sizes dims, Sizes strides, void* data, uint16_t flags = 0);
  /// As `borrow`, for dimensions that are valid and positive. It reuses the tensor that the last call had at this
  /// position, unless the program has kept that.
  GraftTensor* borrow_again(size_t position, DType dtype, Sizes dims, const int64_t* strides, void* data,
                            uint16_t flags);
  /// A tuple, list, reference or function whose items are empty.
  GraftItems* items(uint32_t kind, int64_t count);
  void reserve(GraftItems& list, int64_t capacity);
  GraftString* string(std::string_view text);
  /// Its text and its count of characters are left to the caller; see graft/strings.hpp.
  GraftString* blank_string(size_t length);
  GraftOpaque* opaque(const char* type_name, void* data, void (*destroy)(void*));

  /// A value with the present elements of a mutable tensor, without a copy.
  GraftTensor* snapshot(const GraftTensor& source);
  /// Moves a live snapshot of the tensor's buffer to memory of its own.
  void begin_write(const GraftTensor& target);
  /// Whether nothing else can see the tensor's memory, which is row-major and the heap's own.
  static bool is_unique(const GraftTensor& tensor);

  /// Waits for the devices, and brings back what the application will look at: the result and what it lent.
  void settle(const GraftValue& result);
  /// Copies what is still alive of the memory given to `borrow`.
  void end_borrows();

  /// Makes a borrowed tensor a view of the buffer of another, which covers it.
  void move_into(GraftTensor& borrowed, const GraftTensor& whole);
  /// A reference that the application holds.
  void pin(GraftBuffer* buffer);
  void unpin(GraftBuffer* buffer);

  void destroy(GraftObject* object);
  void release(GraftValue& value) {
    if (is_object(value)) release(value.as.object);
    value.kind = GRAFT_KIND_NEVER;
  }

  /// Frees all that the roots do not reach, cycles too, and counts the references of the rest anew.
  void collect(std::span<const GraftValue> roots);
  /// Makes everything immortal that has been made since the last time. The heap must be one for constants.
  void immortalize();

  size_t object_count();
  ObjectStore& objects() { return objects_; }
  Pool& pool() { return pool_; }

  /// Set once buffers may have copies on a device.
  Residency* residency = nullptr;
  /// Set during a call whose results the application takes on a device. It then waits for the device itself.
  bool leaves_results_on_device = false;

 private:
  template <class Object>
  Object* create(uint32_t kind, size_t extra = 0);
  GraftTensor* create_tensor(DType dtype, Sizes dims, Sizes strides, GraftBuffer* buffer);
  void own_memory(GraftBuffer& buffer);
  /// Makes ordinary borrows of the reused tensors that the program has kept, or that may have a copy on a device.
  void stop_reusing();
  void destroy_with_children(GraftObject* object);
  void free(GraftObject* object);
  /// Frees the cycles that nothing outside the heap counts. It needs no roots, so it can run in the middle of a call.
  void collect_cycles();
  /// Returns how many items it has read.
  size_t search_for_cycles(ObjectStore::Extent extent);
  /// Frees the objects in `work_`, whose references are no longer counted.
  void free_garbage();
  void free_elements(GraftItems& list);

  void release(GraftObject* object) {
    if (object->references != GRAFT_IMMORTAL && --object->references == 0) destroy(object);
  }

  Pool pool_;
  ObjectStore objects_;
  static constexpr size_t k_bytes_between_searches = size_t{1} << 20;
  /// Beyond so many bytes in use, a search for cycles takes in all objects.
  size_t search_all_at_ = 16 * k_bytes_between_searches;
  std::vector<GraftObject*> work_;
  std::vector<GraftBuffer*> borrowed_;
  /// Those of borrow_again, each counted or null.
  std::vector<GraftTensor*> reused_;
};

/// Copies elements between views of one shape and element type.
void copy_elements(const TensorView& from, const TensorView& to);

}  // namespace graft::host
