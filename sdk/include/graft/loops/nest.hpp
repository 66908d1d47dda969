// A loop of a stream, with the loops inside it, in a form that is easy to reason about.
//
// Each value has one definition: where a slot may hold different values, a *join* stands for it, as a phi does in other
// compilers. Reference counts are gone, a union of numbers is a tag and a payload, and arithmetic stands outside every
// loop that it does not depend on. nest_builder.hpp makes this form, and leaves the stream as it is. It also takes a
// loop of functions, from before `lower-labels`.
//
// Code that is generated from a nest runs *ahead* of the stream's own loop. Wherever it meets a failure, or something
// rare that it has no code for, it *hands over*: its recent writes are undone, and the stream's loop goes on from
// there.
#pragma once

#include <unordered_map>

#include "../analysis/graph.hpp"
#include "../ops/lowering.hpp"
#include "../ops/structural.hpp"
#include "../ops/tensor.hpp"

namespace graft::loops {

inline constexpr size_t k_none = ~size_t{0};
/// Two successors that are no blocks.
inline constexpr size_t k_hand_over = k_none - 1, k_finish = k_none - 2;

enum class Role : uint8_t {
  Input,    ///< `node` is a constant, or is defined before the nest.
  Join,     ///< One operand for each predecessor of its block.
  Last,     ///< What its operand was when the loop that defines it ended.
  Tag,      ///< Which member of a union its operand is. Without an operand, the member `subject`.
  Payload,  ///< The bits of its operand, which has the type `subject`.
  Which,    ///< The step `which`, of a tag.
  Narrow,   ///< The step `narrow`, of a payload.
  Read,     ///< Operands: the tensor and the indices.
  Write,    ///< Operands: the tensor, the indices and the element.
  Touch,    ///< Only checks the indices of the leading axes. Operands: the tensor and the indices.
  Scratch,  ///< Memory for an array that a turn makes for itself. Each thread has its own. Operands: its sizes.
  Fill,     ///< Makes that array. Operands: the scratch, and a scalar or a tensor with the elements.
  Check,    ///< A step that checks scalars. Its users take its first operand.
  Scalar,   ///< Any other step from scalars to a scalar.
  Other,    ///< Any other step, such as an array expression.
};

struct NestValue {
  Role role;
  Type type;
  Node node;
  Vertices operands;
  size_t block = 0;
  Type subject;
};

inline bool is_on_element(const NestValue& value) {
  return value.role == Role::Read || value.role == Role::Write || value.role == Role::Touch;
}

struct NestBlock {
  /// The innermost loop that it is in.
  size_t loop = k_none;
  Vertices joins;
  Vertices steps;
  /// The value that picks among several successors.
  size_t condition = k_none;
  Vertices successors;
  Vertices predecessors;
  /// Whether every turn of its loop gets here, unless it leaves the loop.
  bool is_unconditional = false;
};

/// The join of a loop that goes on while `counter < bound`, or `counter > bound` if the step is negative.
struct NestCounter {
  size_t value;
  size_t start;
  size_t bound;
  int64_t step;
};

/// Its blocks are those from the header to the latch. The one before them, its *preheader*, is the only way in, and
/// the *latch* is the only way back to the header.
struct NestLoop {
  size_t parent = k_none;
  size_t header = 0;
  size_t latch = 0;
  /// The step `label_set` at its top, whose notes say how to run it. In a loop of functions, the header's tail call.
  Node label;
  std::optional<NestCounter> counter;

  size_t preheader() const { return header - 1; }
  bool contains(size_t block) const { return header <= block && block <= latch; }
};

/// The indices of a Read, a Write or a Touch.
inline Vertices indices_of(const NestValue& access) {
  return {access.operands.begin() + 1, access.operands.end() - (access.role == Role::Write ? 1 : 0)};
}

/// A step's use of a tensor's elements.
struct NestAccess {
  size_t step;
  size_t tensor;
  /// For each axis a value, or k_none if it may be any position.
  Vertices indices;
  bool writes = false;
};

/// A slot that takes a value from one turn of the outermost loop to the next.
struct Carried {
  Node slot;
  /// One join, or for a union its payload and its tag.
  Vertices joins;
};

struct Nest {
  std::vector<NestValue> values;
  /// Only an edge from a latch leads backwards. Block 0 holds what is the same on all turns.
  std::vector<NestBlock> blocks;
  /// Loop 0 is the outermost, the *root*. Each loop comes before those inside it.
  std::vector<NestLoop> loops;
  std::vector<NestAccess> accesses;
  /// With the root's counter.
  std::vector<Carried> carried;

  bool is_inside(size_t value, size_t loop) const { return loops[loop].contains(values[value].block); }
  size_t loop_of(size_t value) const { return blocks[values[value].block].loop; }
  bool has_inner_loops(size_t loop) const { return loop + 1 < loops.size() && loops[loop + 1].parent == loop; }

  /// Whether each turn of the loop makes the tensor anew.
  bool is_private(size_t tensor, size_t loop) const {
    return std::ranges::any_of(values, [&](const NestValue& value) {
      return value.role == Role::Fill && value.operands[0] == tensor && loops[loop].contains(value.block);
    });
  }

  std::optional<int64_t> integer(size_t value) const {
    return values[value].role == Role::Input ? values[value].type.integer() : std::nullopt;
  }

  std::optional<int64_t> known_turns(size_t loop) const {
    const std::optional<NestCounter>& counter = loops[loop].counter;
    if (!counter) return std::nullopt;
    const std::optional<int64_t> start = integer(counter->start);
    const std::optional<int64_t> bound = integer(counter->bound);
    int64_t span = 0;
    if (!start || !bound || __builtin_sub_overflow(*bound, *start, &span) || span == INT64_MIN) return std::nullopt;
    if (counter->step < 0) span = -span;
    return span > 0 ? (span - 1) / std::abs(counter->step) + 1 : 0;
  }

  /// The edges that leave a loop, as their two blocks, without those that hand over.
  std::vector<std::pair<size_t, size_t>> exits(size_t loop) const {
    std::vector<std::pair<size_t, size_t>> edges;
    for (size_t block = loops[loop].header; block <= loops[loop].latch; ++block) {
      for (const size_t next : blocks[block].successors) {
        if (next != k_hand_over && !loops[loop].contains(next)) edges.emplace_back(block, next);
      }
    }
    return edges;
  }
};

/// Thrown where a loop cannot run ahead. The reason is a clause for the user, such as "it calls a function on line 3".
struct Obstacle {
  std::string reason;
};

inline std::string on_line(Node step) {
  return step && step.location() && step.location().line() != 0 ? text(" on line ", step.location().line()) : "";
}

[[noreturn]] inline void refuse_step(Node step) {
  if (step.is(ops::call)) throw Obstacle{text("it calls a function", on_line(step))};
  throw Obstacle{text("it has the operation '", step.op().name(), "'", on_line(step))};
}

}  // namespace graft::loops
