// What a nest computes, as formulas on whole arrays that have one axis for each of its loops.
//
//   for i in range(n):
//       for k in range(m):                       y[0:n] = y[0:n] + sum(a[0:n, 0:m] * x[0:m], along k)
//           y[i] += a[i, k] * x[k]
//
// Both sides of a branch are computed, and a `select` picks one. What a loop carries from turn to turn, in a variable
// or in an element, must be a sum. An array that is written must always be indexed in the same way.
#pragma once

#include <graft/loops/bounds.hpp>

namespace graft::loops {

/// One bit for each loop.
using Axes = uint32_t;

struct Expression {
  enum class Kind : uint8_t {
    Steady,    ///< The value `subject` of the nest.
    Member,    ///< The same, for a union of scalars: what it holds, cast to `dtype`.
    Counter,   ///< Of the loop `subject`.
    Elements,  ///< All that the access `subject` names, as they were before the nest.
    Zero,
    Apply,  ///< An elementwise operation.
    Sum,    ///< Over the turns of the loop `subject`.
  };

  Kind kind;
  DType dtype;
  size_t subject = k_none;
  Op op;
  Attr attrs;
  Vertices operands;
  /// The loops with whose turns it changes.
  Axes axes = 0;
  /// Whether Python leaves its last bits open, as it does for NumPy's scalars and for mathematical functions.
  bool may_round = false;
};

/// An index of the form `factor * counter + offset`. The loop is k_none if it has no counter.
struct Walk {
  size_t loop = k_none;
  int64_t factor = 0;
  Polynomial offset;

  bool operator==(const Walk&) const = default;
};

/// Throws an Obstacle for an index of another form, and for a counter that two axes use.
std::vector<Walk> walks_of(const Nest& nest, const Bounds& bounds, size_t access);

struct ArrayForm {
  std::vector<Expression> expressions;
  /// For each array that is written, an access and the elements that it ends with.
  std::vector<std::pair<size_t, size_t>> writes;
  /// Bools that are true everywhere unless a check fails.
  Vertices conditions;
  struct Variable {
    Node parameter;
    size_t expression;
    /// The scalar that it ends as.
    Type type;
  };
  std::vector<Variable> variables;
};

/// For a nest of counted loops and single elements. Throws an Obstacle if it has no such form.
ArrayForm find_array_form(const Nest& nest, const Bounds& bounds);

}  // namespace graft::loops
