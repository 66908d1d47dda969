// Lets the nodes that use one constant share one transformed copy of it.
#pragma once

#include <array>
#include <map>
#include <memory>
#include <mutex>

#include "compute/basics.hpp"

namespace graft::cpu {

/// An entry lasts as long as a kernel holds it. The constant outlives its kernels, so its address identifies it.
template <typename Weights>
class WeightCache {
 public:
  /// `sizes` tell apart the shapes that the same bytes may have.
  template <typename... Arguments>
  std::shared_ptr<const Weights> find_or_make(const void* constant, std::array<Index, 2> sizes,
                                              const Arguments&... arguments) {
    const std::scoped_lock lock(mutex_);
    if (entries_.size() >= sweep_at_) {
      std::erase_if(entries_, [](const auto& entry) { return entry.second.expired(); });
      sweep_at_ = 2 * entries_.size() + 1;
    }
    std::weak_ptr<const Weights>& entry = entries_[{constant, sizes}];
    std::shared_ptr<const Weights> weights = entry.lock();
    if (!weights) entry = weights = std::make_shared<const Weights>(arguments...);
    return weights;
  }

 private:
  std::mutex mutex_;
  std::map<std::pair<const void*, std::array<Index, 2>>, std::weak_ptr<const Weights>> entries_;
  std::size_t sweep_at_ = 0;
};

}  // namespace graft::cpu
