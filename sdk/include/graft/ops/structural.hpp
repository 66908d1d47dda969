// The structural operations, which the host defines: calls, containers, tokens and the steps of a stream.
#pragma once

#include "../declaration.hpp"

namespace graft::ops {

// Functions and values

GRAFT_OP(call, "Calls a function value.", (callee), (arguments, rest));
GRAFT_NAMED_OP(switch_, "switch", "The value at an integer or bool index; false is 0. IndexError outside.",
               (index, first), (others, rest));
GRAFT_OP(partial, "Binds the leading arguments of a function.", (callee), (arguments, rest));
GRAFT_OP(tuple, "A tuple, or with a name a record.", (), (items, rest), (name, optional<std::string_view>),
         (fields, optional<declare::List>));
GRAFT_OP(item, "An item of a tuple, or a bound argument of a function. The index may be negative. IndexError outside.",
         (tuple, index));
GRAFT_OP(
    which,
    "Which member of a union the value holds, as a position among the items of `type`. With the type (none, int), it "
    "gives 0 for None and 1 for an int.",
    (value), (type, required<Type>));
GRAFT_OP(narrow,
         "The same value, typed as the member of its union that `type` picks. A `which` has shown this to be right.",
         (value), (type, required<Type>));
GRAFT_OP(raise, "Fails with the error of that name. Its type is `never`.", (message),
         (error, required<std::string_view>));
GRAFT_OP(call_host, "Calls a function that the application supplies.", (), (arguments, rest),
         (name, required<std::string_view>), (result, required<Type>));

// Cells, mutable tensors and lists

GRAFT_OP(ref, "A new cell, empty or filled with one operand.", (), (content, rest));
GRAFT_OP(global,
         "The instance's cell of that name, at first empty. The initializer fills a `definite` one, so loads in "
         "entries need no check.",
         (), (name, required<std::string_view>), (definite, or_else(false)));
GRAFT_OP(load,
         "The content of a cell, which must be filled unless there is an `error` to raise. Of a mutable tensor, a "
         "snapshot: a value that no later write changes.",
         (source), (error, optional<std::string_view>), (message, optional<std::string_view>));
GRAFT_OP(store, "Fills a cell.", (cell, value));
GRAFT_OP(is_set, "Whether a cell is filled.", (cell));
GRAFT_OP(array, "A new mutable tensor with these elements. With `last_use` it may take over their memory.", (elements),
         (last_use, or_else(false)));
GRAFT_OP(list, "A new list. Without `element`, its length and each item's type stay known until it may be changed.", (),
         (items, rest), (element, optional<Type>));
GRAFT_OP(list_length, "The length of a list.", (list));
GRAFT_OP(list_get, "An element of a list. The index may be negative. IndexError outside.", (list, index));
GRAFT_OP(list_set, "Replaces an element of a list. IndexError outside.", (list, index, value));
GRAFT_OP(list_append, "Adds an element to the end of a list.", (list, value));
GRAFT_OP(list_insert, "Adds an element before an index, or at the nearer end if that is outside.",
         (list, index, value));
GRAFT_OP(list_pop, "Removes and returns an element of a list. IndexError outside.", (list, index));
GRAFT_OP(list_clear, "Empties a list.", (list));

// Tokens

GRAFT_OP(update_state, "The next token, once the awaited nodes are done.", (token), (awaited, rest));
GRAFT_OP(depend, "The value, once the tokens are ready.", (value), (tokens, rest));

// Ownership and streams

GRAFT_OP(share, "One more reference to a value.", (value));
GRAFT_OP(release, "Gives up the values.", (first), (others, rest));
GRAFT_OP(slot, "A variable of the stream, which other steps use as an operand.", ());
GRAFT_OP(assign, "Moves a value into a slot.", (slot, value));
GRAFT_OP(label_set, "A place to jump to.", (), (label, required<int64_t>));
GRAFT_OP(label_goto, "Jumps to a label.", (), (label, required<int64_t>));
GRAFT_OP(label_switch, "Jumps to the label at an integer or bool index.", (index), (labels, required<declare::List>));
GRAFT_OP(push, "Moves values to the recursion stack.", (), (values, rest));
GRAFT_OP(pop, "Moves values from the recursion stack back into the same nodes.", (), (values, rest));
GRAFT_NAMED_OP(return_, "return", "Leaves the function. In a stream it may stand anywhere.", (value));

}  // namespace graft::ops
