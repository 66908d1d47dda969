// The operations that the bundled passes make for backends.
#pragma once

#include "../declaration.hpp"

namespace graft::ops {

GRAFT_OP(fused, "What the function `body` computes, which a backend may do in one loop nest.", (body), (inputs, rest));
GRAFT_OP(relayout, "The same tensor in another layout on a device.", (x), (from, required<std::string_view>),
         (to, required<std::string_view>));

}  // namespace graft::ops
