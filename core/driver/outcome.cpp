#include "core/driver/outcome.hpp"

#include <graft/records.hpp>
#include <graft/table_outline.hpp>

#include "core/driver/device_call.hpp"
#include "core/runtime/buffer.hpp"
#include "core/runtime/linker.hpp"

namespace graft::host {

void OutcomeViewer::let_go() {
  for (; !pinned_.empty(); pinned_.pop_back()) heap_.unpin(pinned_.back());
  if (!seen_.empty()) seen_ = {};
  if (blocks_.size() > 1) blocks_.resize(1);
}

template <class Item>
inline Item* OutcomeViewer::allocate(size_t count) {
  constexpr size_t k_block_size = 4096, k_alignment = 8;
  const size_t size = (count * sizeof(Item) / k_alignment + 1) * k_alignment;
  if (blocks_.empty()) blocks_.emplace_back(k_block_size);
  if (used_ + size > blocks_.back().size()) {
    blocks_.emplace_back(std::max(size, k_block_size));
    used_ = 0;
  }
  return reinterpret_cast<Item*>(blocks_.back().data() + std::exchange(used_, used_ + size));
}

void OutcomeViewer::view(const GraftValue& result, std::span<const GraftValue> arguments, GraftOutcome& outcome) {
  tasks_.clear();
  GraftData* shown = arguments.empty() ? nullptr : allocate<GraftData>(arguments.size());
  is_in_arguments_ = true;
  for (size_t i = 0; i < arguments.size(); ++i) shown[i] = view_one(arguments[i], false);
  if (shown != nullptr) do_tasks();
  is_in_arguments_ = false;
  new (&outcome) GraftOutcome{view_one(result, false), shown};  // A copy would show in the time of a small call.
  do_tasks();
}

inline void OutcomeViewer::do_tasks() {
  while (!tasks_.empty()) {
    const Task task = tasks_.back();
    tasks_.pop_back();
    *task.data = view_one(*task.value, task.is_shared);
  }
}

GraftData OutcomeViewer::view_one(const GraftValue& value, bool is_shared) {
  const auto dtype = static_cast<uint16_t>(value.dtype);
  switch (value.kind) {
    case GRAFT_KIND_NEVER:
    case GRAFT_KIND_NONE: return {GRAFT_DATA_NONE};
    case GRAFT_KIND_NUMBER:
      if (dtype == GRAFT_F64) return {.kind = GRAFT_DATA_FLOAT, .as = {.real = value.as.real}};
      return {.kind = static_cast<uint16_t>(dtype == GRAFT_BOOL ? GRAFT_DATA_BOOL : GRAFT_DATA_INT),
              .as = {value.as.integer}};
    case GRAFT_KIND_SCALAR: {
      auto* element = allocate<int64_t>(1);
      *element = value.as.integer;
      return {GRAFT_DATA_TENSOR, dtype, GRAFT_DATA_SCALAR, 0, {.elements = element}};
    }
    case GRAFT_KIND_DTYPE: return {GRAFT_DATA_DTYPE, dtype};
    case GRAFT_KIND_STRING: return string(string_of(value));
    case GRAFT_KIND_TENSOR: return tensor(value, is_shared);
    case GRAFT_KIND_REF:
    case GRAFT_KIND_TUPLE:
    case GRAFT_KIND_LIST: return container(value, is_shared);
    case GRAFT_KIND_OPAQUE: return opaque(opaque_of(value));
    default: return {GRAFT_DATA_OTHER};
  }
}

/// The index of a set is shown as its layout; see graft/ops/tables.hpp. The positions skip the holes, as its keys do.
GraftData OutcomeViewer::opaque(const GraftOpaque& value) {
  const auto* table = static_cast<const TableOutline*>(value.data);
  if (std::string_view(value.type_name) != TableOutline::k_type || table->is_set == 0) return {GRAFT_DATA_OTHER};
  std::vector<int64_t> layout{static_cast<int64_t>(table->next_chosen)}, hashes, positions;
  for (const int64_t hash : std::span(table->hashes, static_cast<size_t>(table->position_count))) {
    positions.push_back(std::ssize(hashes));
    if (hash != TableOutline::k_hole) hashes.push_back(hash);
  }
  for (const int32_t held : std::span(table->slots, static_cast<size_t>(table->last_slot) + 1))
    layout.push_back(held < 0 ? held : positions[static_cast<size_t>(held)]);
  layout.insert(layout.end(), hashes.begin(), hashes.end());
  auto* numbers = allocate<GraftData>(layout.size());
  for (size_t i = 0; i < layout.size(); ++i) numbers[i] = {.kind = GRAFT_DATA_INT, .as = {layout[i]}};
  return {GRAFT_DATA_TUPLE, 0, 0, layout.size(), {.items = numbers}};
}

GraftData OutcomeViewer::string(std::string_view text) {
  char* copy = allocate<char>(text.size() + 1);
  *std::ranges::copy(text, copy).out = '\0';
  return {GRAFT_DATA_STRING, 0, 0, text.size(), {.text = copy}};
}

/// Passes may merge tensors that nothing writes. So only a mutable one shares its memory by the program's own rules.
GraftData OutcomeViewer::tensor(const GraftValue& value, bool is_shared) {
  if (const auto found = seen_.find(value.as.object); found != seen_.end()) return found->second;
  GraftTensor* source = &tensor_of(value);
  const bool is_mutable = (source->flags & GRAFT_TENSOR_MUTABLE) != 0;
  const Buffer& buffer = Buffer::of(*source);
  const bool is_alone =
      !is_shared && source->object.references == 1 && buffer.object.references == 1 && buffer.owns_data;
  const bool has_room = buffer.filled != 0 && buffer.filled < buffer.room;
  const bool is_taken =
      is_mutable || (is_in_arguments_ && !buffer.owns_data) ||
      (is_alone && !has_room && source->flags == 0 && !std::ranges::count(TensorView(*source).strides, 0));
  if (!is_taken)
    source = device_call != nullptr ? device_call->copy(*source) : heap_.copy_in_order(TensorView(*source));
  if (source->flags == GRAFT_TENSOR_MUTABLE) heap_.begin_write(*source);
  const TensorView view(*source);
  const bool is_borrowed = !Buffer::of(*source).owns_data;
  const ShownElements place = device_call != nullptr ? device_call->show(*source, is_alone || !is_taken)
                                                     : ShownElements{source->buffer, view.data};
  // The buffer comes first, for buffer_of.
  auto* words = allocate<int64_t>(1 + 2 * view.rank());
  words[0] = is_borrowed ? 0 : std::bit_cast<int64_t>(place.owner);
  std::ranges::copy(view.strides, std::ranges::copy(view.dims, words + 1).out);
  if (!is_borrowed) heap_.pin(pinned_.emplace_back(place.owner));
  const uint32_t flags = (is_borrowed ? GRAFT_DATA_BORROWED : 0) | (place.is_on_device ? GRAFT_DATA_ON_DEVICE : 0) |
                         ((source->flags & GRAFT_TENSOR_READ_ONLY) != 0 ? GRAFT_DATA_READ_ONLY : GRAFT_DATA_WRITABLE);
  const GraftData data{GRAFT_DATA_TENSOR, source->dtype,          flags, view.rank(), {.elements = place.elements},
                       words + 1,         words + 1 + view.rank()};
  if (!is_taken) heap_.destroy(&source->object);
  if (is_mutable && value.as.object->references > 1) seen_.emplace(value.as.object, data);
  return data;
}

GraftBuffer* OutcomeViewer::buffer_of(const GraftData& tensor) const {
  if (tensor.kind != GRAFT_DATA_TENSOR || tensor.dims == nullptr) refuse("only the memory of a tensor can be kept");
  return std::bit_cast<GraftBuffer*>(tensor.dims[-1]);
}

GraftData OutcomeViewer::container(const GraftValue& value, bool is_shared) {
  const bool has_other_holders = value.as.object->references != 1;
  if (const auto found = has_other_holders ? seen_.find(value.as.object) : seen_.end(); found != seen_.end())
    return found->second;
  std::span<const GraftValue> values = elements_of(value);
  const GraftRecord* record = value.kind == GRAFT_KIND_TUPLE ? graft::items_of(value).record : nullptr;
  GraftData data{GRAFT_DATA_TUPLE};
  if (value.kind == GRAFT_KIND_REF) {
    data.kind = GRAFT_DATA_CELL;
    if (values[0].kind == GRAFT_KIND_NEVER) values = {};
  } else if (value.kind == GRAFT_KIND_LIST || (record != nullptr && records::fixed_list.covers(record->name))) {
    data.kind = GRAFT_DATA_LIST;
  } else if (record != nullptr) {
    data.kind = GRAFT_DATA_RECORD;
  }
  const size_t first = data.kind == GRAFT_DATA_RECORD ? 2 : 0;
  // Only the list of a hash table has holes.
  const auto is_hole = [&](const GraftValue& item) {
    return item.kind == GRAFT_KIND_NEVER && value.kind == GRAFT_KIND_LIST;
  };
  size_t end = data.count = first + values.size() - static_cast<size_t>(std::ranges::count_if(values, is_hole));
  auto* items = allocate<GraftData>(data.count);
  data.as.items = items;
  if (first != 0) {
    auto* fields = allocate<GraftData>(record->field_count);
    for (size_t i = 0; i < record->field_count; ++i) fields[i] = string(Record::of(*record).field(i));
    items[0] = string(record->name);
    items[1] = {GRAFT_DATA_TUPLE, 0, 0, record->field_count, {.items = fields}};
  }
  for (size_t i = values.size(); i-- > 0;) {
    if (!is_hole(values[i])) tasks_.push_back({&values[i], &items[--end], is_shared || has_other_holders});
  }
  if (has_other_holders) seen_.emplace(value.as.object, data);
  return data;
}

}  // namespace graft::host
