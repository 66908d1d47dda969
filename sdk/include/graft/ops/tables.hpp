// The operations of the plugin `table_ops`: hash tables, and the order of plain values.
//
// A table is an opaque *index* together with an ordinary list of keys, and perhaps lists of values beside it. The index
// maps a key to its *position* in those lists. It holds no key itself, so the lists alone own the values and give them
// their types. A *plain* value is a number, a string, None, or a tuple of plain values.
#pragma once

#include "../declaration.hpp"

namespace graft::ops {

// Plain values

GRAFT_OP(plain_hash, "Python's hash of a plain value. That of a string is graft's own.", (value));
GRAFT_OP(combine_hashes, "The hash of a tuple, or if `unordered` of a frozenset, from a list of its items' hashes.",
         (hashes), (unordered, or_else(false)));
GRAFT_OP(address_of, "A number that no other cell or list has while this one is alive. A tensor needs `reads_layout`.",
         (container), (reads_layout, or_else(false)));
GRAFT_OP(sorted_positions, "The positions of a list of plain values, in the order of a stable sort.", (keys, reverse));

// Keys

GRAFT_OP(table_new, "An empty index. It iterates in the order of insertion, or as CPython's sets do.", (),
         (order, one_of("insertion set")));
GRAFT_OP(table_find, "The position of a plain key, or -1.", (index, keys, key));
GRAFT_OP(table_add, "The position of a plain key. Or -1 if it is new, and must now be appended to the keys.",
         (index, keys, key));
GRAFT_OP(table_candidate, "The next position after `previous`, at first -1, whose key has this hash; or -1.",
         (index, hash, previous));
GRAFT_OP(table_insert, "Enters a new key by its hash. It must now be appended to the keys.", (index, hash));
GRAFT_OP(table_remove, "Removes a position from the index and its lists. The other positions may change.",
         (index, position), (lists, rest));

// Whole tables

GRAFT_OP(table_size, "The number of keys.", (index));
GRAFT_OP(table_stamp, "A number by which table_step notices that the keys have changed.", (index));
GRAFT_OP(table_step, "The next cursor with a key, in the direction 1 or -1; or -1. RuntimeError if the stamp is stale.",
         (index, cursor, stamp, direction));
GRAFT_OP(table_position, "The position at a cursor. In the order of insertion the two are equal.", (index, cursor));
GRAFT_OP(table_select,
         "The positions, in the order of a loop, of the plain keys for which being in another table is `wanted`.",
         (index, keys, other_index, other_keys, wanted));
GRAFT_OP(table_enter, "As table_insert, for the keys at a list of positions in another table.",
         (index, source, positions));
GRAFT_OP(table_within, "Whether another table has all the plain keys of this one.",
         (index, keys, other_index, other_keys));
GRAFT_OP(table_extreme, "The position of the least or the greatest key; -1 unless there are keys, and all are words.",
         (index, keys, wants_greatest));
GRAFT_OP(table_choose, "The position that a set's pop takes, or -1 if there is none.", (index));
GRAFT_OP(table_clear, "Forgets all keys. The lists must be emptied too.", (index));
GRAFT_OP(table_reserve, "Makes room for so many more keys, as CPython's sets do before a merge.", (index, count));
GRAFT_OP(table_adopt, "Gives an index that was never filled the keys of another, in that one's order. Says if it did.",
         (index, source));
GRAFT_OP(table_assign, "Makes an index a copy of another.", (index, source));
/// A *layout* is a list of ints: the slot at which `pop` goes on, the content of each slot, and the hash of each key.
GRAFT_OP(table_arrange, "Gives a set the layout of one of CPython's, whose keys it got in order, if the hashes agree.",
         (index, layout));
GRAFT_OP(table_tidy, "Rebuilds an index from which many keys were removed, as CPython's sets do.", (index));

}  // namespace graft::ops
