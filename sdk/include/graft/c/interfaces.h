/* The interfaces that bundled passes ask operations for. See GraftInterfaceDefinition in plugin.h. */
#ifndef GRAFT_C_INTERFACES_H
#define GRAFT_C_INTERFACES_H

#include "ir.h"

/* A simpler form of an application without effects, for the pass `simplify`. An operation may have several. */
#define GRAFT_SIMPLIFICATION "simplification"

typedef struct GraftSimplification {
  uint32_t size;
  const void* data;
  /* Sets `replacement` to a node of the same type, or to id 0. New nodes go right before `node` and have no effects. */
  GraftStatus (*simplify)(const void* data, GraftModule*, GraftNode node, GraftNode* replacement);
} GraftSimplification;

#endif
