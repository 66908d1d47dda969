// Small things that all of the compute library shares: index arithmetic and a borrowed callable.
#pragma once

#include <cstdint>
#include <type_traits>
#include <utility>

namespace graft::cpu {

/// Sizes, positions and strides. Strides count elements and may be zero or negative.
using Index = std::int64_t;

constexpr Index divide_up(Index value, Index step) { return (value + step - 1) / step; }
constexpr Index round_up(Index value, Index step) { return divide_up(value, step) * step; }

/// The size of the fewest equal pieces, each a multiple of `step` and at most about `limit`, that cover `total`.
constexpr Index balanced_piece(Index total, Index limit, Index step = 1) {
  return total <= 0 ? step : round_up(divide_up(total, divide_up(total, limit)), step);
}

/// A reference to a callable, which must outlive it. It never allocates.
template <typename Signature>
class FunctionRef;

template <typename Result, typename... Arguments>
class FunctionRef<Result(Arguments...)> {
 public:
  template <typename Callable>
    requires(!std::is_same_v<Callable, FunctionRef>)
  FunctionRef(const Callable& callable)
      : callable_(&callable), call_([](const void* self, Arguments... arguments) -> Result {
          return (*static_cast<const Callable*>(self))(std::forward<Arguments>(arguments)...);
        }) {}

  Result operator()(Arguments... arguments) const { return call_(callable_, std::forward<Arguments>(arguments)...); }

 private:
  const void* callable_;
  Result (*call_)(const void*, Arguments...);
};

}  // namespace graft::cpu
