#include "core/runtime/container_watch.hpp"

#include <algorithm>
#include <graft/records.hpp>

#include "core/runtime/linker.hpp"

namespace graft::host {
namespace {

using Values = std::vector<GraftValue>;

/// A dict has its values in cells.
Values contents_of(const GraftValue& container) {
  Values contents;
  for (const GraftValue& item : elements_of(container))
    contents.push_back(item.kind == GRAFT_KIND_REF ? elements_of(item)[0] : item);
  return contents;
}

GraftValue new_list(Heap& heap, const Values& values) {
  const GraftValue list = object_value(GRAFT_KIND_LIST, &heap.items(GRAFT_KIND_LIST, std::ssize(values))->object);
  std::ranges::transform(values, elements_of(list).begin(), [](const GraftValue& value) { return retain(value); });
  return list;
}

bool is_list_or_dict(const GraftValue& container) {
  if (container.kind == GRAFT_KIND_LIST) return true;
  const GraftRecord* record = graft::items_of(container).record;
  return record != nullptr && (records::dict.covers(record->name) || records::fixed_list.covers(record->name));
}

}  // namespace

GraftValue watch_containers(Heap& heap, const GraftValue& argument) {
  Values found;
  for (Values waiting{argument}; !waiting.empty();) {
    const GraftValue value = waiting.back();
    waiting.pop_back();
    if (value.kind != GRAFT_KIND_LIST && value.kind != GRAFT_KIND_TUPLE) continue;
    const Values contents = contents_of(value);
    waiting.insert(waiting.end(), contents.rbegin(), contents.rend());
    if (is_list_or_dict(value)) found.insert(found.end(), {value, none_value()});
  }
  const GraftValue watch = new_list(heap, found);
  for (size_t i = 0; i < found.size(); i += 2) elements_of(watch)[i + 1] = new_list(heap, contents_of(found[i]));
  return watch;
}

void note_changes(Heap& heap, const GraftValue& watch) {
  const auto is_same = [](const GraftValue& a, const GraftValue& b) {
    return a.kind == b.kind && (a.kind == GRAFT_KIND_NONE || (a.dtype == b.dtype && a.as.integer == b.as.integer));
  };
  const std::span<GraftValue> pairs = elements_of(watch);
  for (size_t i = 0; i < pairs.size(); i += 2) {
    const bool is_changed = !std::ranges::equal(contents_of(pairs[i]), elements_of(pairs[i + 1]), is_same);
    heap.release(pairs[i + 1]);
    pairs[i + 1] = bool_value(is_changed);
  }
}

}  // namespace graft::host
