// The operations that the bundled passes make for backends.
#pragma once

#include "../declaration.hpp"

namespace graft::ops {

GRAFT_OP(fused, "What the function `body` computes, which a backend may do in one loop nest.", (body), (inputs, rest));
GRAFT_OP(offload,
         "Offers the loop in the stream `body` to a device. Gives whether it has run, and then the loop's variables.",
         (body), (inputs, rest));
GRAFT_OP(memory_id, "A number that two mutable tensors have in common if they view one memory.", (x));
GRAFT_OP(can_write_each, "Whether a mutable tensor may be written, and surely shows no element twice.", (x));
GRAFT_OP(relayout, "The same tensor in another layout on a device.", (x), (from, required<std::string_view>),
         (to, required<std::string_view>));

}  // namespace graft::ops
