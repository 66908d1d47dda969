// The generic operations of the Python language. A value that is only passed on travels in a tuple of one item, which
// keeps the specializer from splitting it if it is a union.
#pragma once

#include <graft/ops/numpy.hpp>

#define GRAFT_PY_OP(name, ...) GRAFT_NAMED_OP(name, "py." #name, __VA_ARGS__)

namespace graft::ops::py {

// Attributes

GRAFT_PY_OP(getattr, "The attribute `name` of a value. With `raises`, one that is missing is no reason to refuse.",
            (value), (name, required<std::string_view>), (lenient, or_else(false)), (raises, or_else(false)));
GRAFT_PY_OP(method, "py.getattr of what is called next. Of a union of objects, it leaves the choice to the call.",
            (value), (name, required<std::string_view>), (lenient, or_else(false)));
GRAFT_PY_OP(hasattr, "Whether a value has the attribute `name`.", (value), (name, required<std::string_view>));
GRAFT_PY_OP(setattr, "Assigns the only item of a tuple to the attribute `name`; if `direct`, not by `__setattr__`.",
            (object, value), (name, required<std::string_view>), (direct, or_else(false)));
GRAFT_PY_OP(bind, "The member `name` of a class as it is read through an instance or the class.", (member, owner),
            (name, optional<std::string_view>));
GRAFT_PY_OP(own_or_member, "An object's own attribute or, while it has none, the member `name` of its class.",
            (own, object), (name, required<std::string_view>));
GRAFT_PY_OP(check_assignable, "Refuses the member `name` of a class if it handles assignments.", (member),
            (name, required<std::string_view>));
GRAFT_PY_OP(namedtuple, "The class of a named tuple, from its name, fields and defaults.", (name, fields, defaults));

// Calls

GRAFT_PY_OP(call, "Calls a value with a tuple of arguments, a record of keywords and any number of ** dicts.",
            (callee, arguments, keywords), (dicts, rest), (strict, or_else(false)));
GRAFT_PY_OP(call_method, "py.call of the method `name` of an object.", (object, arguments, keywords), (dicts, rest),
            (name, required<std::string_view>), (strict, or_else(false)));
GRAFT_PY_OP(by_type, "Calls operand 0 with the others; where one is a union, once for each of its members.", (callee),
            (arguments, rest));
GRAFT_PY_OP(partial, "functools.partial(callee, *tuple, **dict).", (callee, arguments, keywords));
GRAFT_PY_OP(unsigned_literal, "The call of np.uint64 on a literal that no int holds.", (callee, bits));
GRAFT_PY_OP(callable, "Python's callable.", (value));

// Exceptions

GRAFT_PY_OP(raise, "Raises an exception, given as its class or as an instance.", (exception), (strict, or_else(false)));
GRAFT_PY_OP(raise_own, "For the library: raises an exception as the program would.", (exception));
GRAFT_PY_OP(caught, "The failure that led to this handler.", ());
GRAFT_PY_OP(may_catch, "For the library: whether the program has a handler.", ());
GRAFT_PY_OP(arguments_for_text, "For the library: the `args` from which `str` makes the text of an exception.",
            (exception));
GRAFT_PY_OP(global_cell, "For the library: the instance's cell of that name.", (), (name, required<std::string_view>));

// Containers

GRAFT_PY_OP(getitem, "container[index].", (container, index));
GRAFT_PY_OP(setitem, "container[index] = the first item of a tuple.", (container, index, value));
GRAFT_PY_OP(with_item, "py.setitem on a dict that nothing shares; returns the dict, which may have a new key.",
            (dict, key, value));
GRAFT_PY_OP(len, "Python's len.", (value));
GRAFT_PY_OP(tuple, "The elements of an iterable whose length is known, as a tuple.", (iterable));
GRAFT_PY_OP(tuple_of_list, "The items of a list, whose length is operand 1, as a tuple.", (list, length));
GRAFT_PY_OP(list, "The elements of an iterable, as a new list.", (iterable));
GRAFT_PY_OP(unpack, "A tuple of the values for `count` targets, of which the one at `star` is starred.", (iterable),
            (count, required<int64_t>), (star, required<int64_t>), (error, optional<std::string_view>));
GRAFT_PY_OP(dict, "A new dict, from tuples of pairs.", (), (parts, rest));
GRAFT_NAMED_OP(export_, "py.export", "The value with lists in place of its open tuples, for NumPy.", (value));
GRAFT_PY_OP(pairs, "The items of a dict, or the elements of another iterable, as a tuple.", (iterable));

// Dicts, sets and the other kinds that the library implements

GRAFT_PY_OP(is_of, "Whether a value is a record of the library that belongs to the `family`.", (value),
            (family, required<std::string_view>));
GRAFT_PY_OP(has_operation, "Whether a loaded plugin defines the operation `name`.", (),
            (name, required<std::string_view>));
GRAFT_PY_OP(holds_plain, "Whether kernels can hash and compare the items of a list.", (list));
GRAFT_PY_OP(may_nest, "Whether how deep a container goes is known only when the program runs.", (container));
GRAFT_PY_OP(address, "A number that tells a container or an object from all others; 0 if it has none.", (value));
GRAFT_PY_OP(hash, "Python's hash.", (value));
GRAFT_PY_OP(find_key, "A key's position in a table, or -1. With `adds`, a new key must then be appended.", (table, key),
            (adds, or_else(false)));
GRAFT_PY_OP(open_list, "A tuple or a fixed list as a list of run-time length; any other value as it is.", (value));
GRAFT_PY_OP(keywords, "The dict of a ** parameter.", (dict));
GRAFT_PY_OP(require_table, "Begins typing again, with a table in the place of a dict that is a record.", (dict));
GRAFT_PY_OP(keys_in_any_order,
            "The keys of a dict, for a search to which their order is nothing. Any other value as it is.", (dict));
GRAFT_PY_OP(values_in_any_order, "A tuple of the values of a dict that is a record.", (dict));
GRAFT_PY_OP(look_up_often, "Does the same if a table finds a run-time key faster, for values like these.",
            (dict, key_and_values));

GRAFT_PY_OP(array_address, "A number that no other array has while this one is alive.", (array));

// Iteration

GRAFT_PY_OP(iter, "An iterator over a value. Ranges and arrays of at most `unroll` elements unroll its loop.",
            (iterable), (unroll, or_else(0)));
GRAFT_PY_OP(reversed, "An iterator from the end of a sequence.", (sequence));
GRAFT_PY_OP(zip, "An iterator over tuples, from iterators.", (), (iterators, rest), (strict, or_else(false)));
GRAFT_PY_OP(has_next, "Whether an iterator has another element.", (iterator));
GRAFT_PY_OP(next, "An iterator's element, and the iterator after it.", (iterator));
GRAFT_PY_OP(range, "A range, from its start, stop and step.", (start, stop, step));
GRAFT_PY_OP(collect_from, "What a comprehension has gathered, as a list unless the iterator unrolls; and the iterator.",
            (gathered, iterator));
GRAFT_PY_OP(collect, "Adds the only item of a tuple to what a comprehension has gathered.", (gathered, element));
GRAFT_PY_OP(collected, "What a comprehension has gathered, as a list.", (gathered));

// Kinds of values

GRAFT_PY_OP(is, "Python's `is`.", (a, b));
GRAFT_PY_OP(same, "`is` in the library, where equal element types are identical.", (a, b));
GRAFT_PY_OP(same_item, "Whether two items of containers are one object, where `==` may not say so.", (a, b));
GRAFT_PY_OP(scalar_type, "NumPy's scalar type for an element type; any other value as it is.", (value));
GRAFT_PY_OP(isinstance, "Python's isinstance.", (value, pattern), (strict, or_else(false)));
GRAFT_PY_OP(type, "Python's type(value).", (value));
GRAFT_PY_OP(is_kind, "Whether a value is of the `kind`: tensor, scalar, number, tuple, list, known, ...", (value),
            (kind, required<std::string_view>));
GRAFT_PY_OP(narrow, "The value, where its being an instance of operand 1 is known to equal `matches`.",
            (value, pattern), (matches, required<bool>));
GRAFT_PY_OP(bound, "The value of the variable `name`; raises `error` if it has none.", (value),
            (name, required<std::string_view>), (error, required<std::string_view>));
GRAFT_PY_OP(refuse, "Refuses the program with a cause and a way out, if it is reached.", (), (cause_and_way_out, rest));

// Operators

GRAFT_PY_OP(binary, "A binary `operator` or a comparison, for which `tried` special methods have declined.", (a, b),
            (operator_, spelled("operator")), (tried, or_else(0)), (left_is_temporary, one_of("no maybe yes")),
            (right_is_temporary, one_of("no maybe yes")), (widen, or_else(false)));
GRAFT_PY_OP(inplace, "The value that an augmented assignment with `operator` assigns.", (a, b),
            (operator_, spelled("operator")), (widen, or_else(false)));
GRAFT_PY_OP(unary, "The `operator` -, +, ~ or abs.", (a), (operator_, spelled("operator")));
GRAFT_PY_OP(truth, "Python's bool(value).", (value));

// Text

GRAFT_PY_OP(print, "Prints a tuple of values, with a separator and an end.", (values, separator, end));
GRAFT_PY_OP(format, "A value as text, by a format spec and a `conversion`.", (value, spec),
            (conversion, optional<std::string_view>));
GRAFT_PY_OP(format_one, "py.format for one member of a union at a time.", (value, spec),
            (conversion, optional<std::string_view>));
GRAFT_PY_OP(has_plain_text, "Whether the operation `format` knows all that a value holds.", (value));
GRAFT_PY_OP(format_fields, "str.format of a string, a tuple and a dict.", (string, values, named));
GRAFT_PY_OP(join, "Joins strings.", (), (strings, rest));
GRAFT_PY_OP(has_substring, "Whether a string holds another.", (string, part));
GRAFT_PY_OP(sort_strings, "A fixed list of constant strings as a sorted tuple; None for any other list.", (list));
GRAFT_PY_OP(percent, "A string % values.", (string, values));
GRAFT_PY_OP(parse_number, "The name of py.to_number in the .gir files of release 1.0.0.", (value),
            (dtype, required<DType>));
GRAFT_PY_OP(to_number, "Python's int or float, by the `dtype`, of a number or a text.", (value),
            (dtype, required<DType>));

}  // namespace graft::ops::py
