// Objects and containers that NumPy's functions take in the place of arrays. The Python front end defines this.
#pragma once

#include "../records.hpp"
#include "numpy.hpp"

namespace graft::records {

inline constexpr RecordKind matrix("object numpy.matrix");

/// Whether it is one, or a sequence with one.
inline bool involves_matrix(Type value) {
  const bool is_sequence =
      value.is(Kind::List) || (value.is(Kind::Tuple) && (value.name().empty() || fixed_list.covers(value)));
  const Range<Type> items = value.children();
  return is_sequence ? std::any_of(items.begin(), items.end(), [](Type item) { return matrix.covers(item); })
                     : matrix.covers(value);
}

}  // namespace graft::records

namespace graft::ops::np {

GRAFT_NP_OP(call_with_object, "np.call, where an argument is an object or a deque.", (callee), (arguments, rest));

}  // namespace graft::ops::np
