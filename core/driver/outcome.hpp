// Shows all that a call has made or changed, in memory that the application may keep. See graft_instance_exchange.
#pragma once

#include <graft/embed.h>

#include <unordered_map>

#include "core/runtime/heap.hpp"

namespace graft::host {

class DeviceCall;

class OutcomeViewer {
 public:
  explicit OutcomeViewer(Heap& heap) : heap_(heap) {}

  /// Lets go of the last outcome.
  void clear() {
    if (!pinned_.empty() || !seen_.empty() || blocks_.size() > 1) let_go();
    used_ = 0;
  }
  /// Copies all but the elements of tensors, so the values may be released afterwards.
  void view(const GraftValue& result, std::span<const GraftValue> arguments, GraftOutcome& outcome);
  /// The buffer of a tensor of the outcome; null if that is the application's.
  GraftBuffer* buffer_of(const GraftData& tensor) const;

  /// Set during a call whose tensors are shown on a device.
  DeviceCall* device_call = nullptr;

 private:
  struct Task {
    const GraftValue* value;
    GraftData* data;
    /// Whether a container around the value is reached in other ways too.
    bool is_shared;
  };

  void let_go();
  template <class Item>
  Item* allocate(size_t count);
  void do_tasks();
  GraftData opaque(const GraftOpaque& value);
  GraftData string(std::string_view text);
  GraftData tensor(const GraftValue& value, bool is_shared);
  GraftData container(const GraftValue& value, bool is_shared);
  GraftData view_one(const GraftValue& value, bool is_shared);

  Heap& heap_;
  std::vector<Task> tasks_;
  /// There, an array of the application is shown as itself, even if nothing writes to it.
  bool is_in_arguments_ = false;
  std::unordered_map<const GraftObject*, GraftData> seen_;
  std::vector<GraftBuffer*> pinned_;
  /// The last block serves small requests, and the first is kept from call to call.
  std::vector<std::vector<std::byte>> blocks_;
  size_t used_ = 0;
};

}  // namespace graft::host
