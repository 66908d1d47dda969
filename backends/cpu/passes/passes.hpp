// The fused operations of the cpu backend, and the passes that make them.
#pragma once

#include <graft/plugin.hpp>

namespace graft::cpu {

void add_fused_ops(const Plugin& plugin);

Outcome fuse(Module module, Attr options);
/// One of its sweeps. Returns whether it changed the function.
bool fuse_integer_layers(Function function);

void add_joined_ops(const Plugin& plugin);
Outcome join(Module module, Attr options);

Outcome pack(Module module, Attr options);

}  // namespace graft::cpu
