// The pass assign-streams notes a stream on each node that runs on a device. A node continues the stream of an
// operand that was the last thing computed there; any other node starts on the stream that has rested longest.
//
//   %2 = matmul(%0, %0)      stream 0
//   %3 = matmul(%1, %1)      stream 1
//   %4 = add(%2, %3)         stream 0, after an event on stream 1
//
// The runtime places the events, so the choice affects only speed. A node that has the note `stream` keeps it: a pass
// forces one node before another by listing it first and giving both one stream.
#include <graft/c/runtime.h>

#include <unordered_map>

#include "passes.hpp"

namespace graft::device_planning {
namespace {

/// Positions count the function's nodes from 1, and 0 is none.
class StreamAssigner {
 public:
  explicit StreamAssigner(size_t count) : latest_(count) {}

  bool run(Function function) {
    bool changed = false;
    size_t position = 0;
    for (const Node node : function.body()) {
      ++position;
      const Attr backend = node.notes()["backend"];
      if (!backend || !function.module().kernel(backend, node.application())["device"].boolean(false)) {
        for (const Node input : node.inputs()) computed_at_[node] = std::max(computed_at_[node], computed_at_[input]);
        continue;
      }
      const Attr given = node.notes()["stream"];
      const size_t stream = given ? static_cast<size_t>(given.integer()) % latest_.size() : choose(node);
      latest_[stream] = computed_at_[node] = position;
      if (!given) node.set_notes(node.notes().with("stream", stream));
      changed = changed || !given;
    }
    return changed;
  }

 private:
  size_t choose(Node node) {
    for (const Node input : node.inputs()) {
      const auto found = std::find(latest_.begin(), latest_.end(), computed_at_[input]);
      if (found != latest_.end() && *found != 0) return static_cast<size_t>(found - latest_.begin());
    }
    return static_cast<size_t>(std::min_element(latest_.begin(), latest_.end()) - latest_.begin());
  }

  std::vector<size_t> latest_;  // of each stream
  /// The latest device node behind a value, through views and other work on the host.
  std::unordered_map<Node, size_t> computed_at_;
};

}  // namespace

Outcome assign_streams(Module module, Attr options) {
  const int64_t count = options["count"].integer();
  bool changed = false;
  for (const Function function : module.functions()) {
    module.poll();
    changed = StreamAssigner(static_cast<size_t>(count)).run(function) || changed;
  }
  return changed_if(changed);
}

}  // namespace graft::device_planning
