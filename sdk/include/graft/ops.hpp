// The declarations of the operations that come with graft, in the namespace graft::ops.
#pragma once

#include "ops/lowering.hpp"
#include "ops/nn.hpp"
#include "ops/structural.hpp"
#include "ops/tensor.hpp"
