// The operations with which a program catches failures. The plugin failure_edges defines them.
#pragma once

#include "../declaration.hpp"

namespace graft::ops {

// What a front end makes

GRAFT_OP(
    catch_point,
    "False. It selects between two blocks, and a failure in the first goes on in the second, with the same arguments.",
    ());
GRAFT_OP(caught, "The failure that led to this block, as an opaque value.", ());
GRAFT_OP(failure_name, "The name of a failure's error, such as IndexError.", (failure));
GRAFT_OP(failure_message, "The message of a failure.", (failure));
GRAFT_OP(failure_origins, "What the source has at the place of a failure; see `k_origins`.", (failure));
GRAFT_OP(in_pythons_words, "Python's text for an error's message. If that is unknown, the message with a mark.",
         (message, origins));
GRAFT_OP(require_pythons_words, "NotImplementedError if the `args` of an exception are one message with that mark.",
         (arguments));
GRAFT_OP(raise_again, "Fails as before, and at the same place.", (failure));
GRAFT_NAMED_OP(throw_, "throw", "As `raise`, for an error of the program's own, which can be caught whatever its name.",
               (message), (error, required<std::string_view>));

// What the pass lower-failures makes

GRAFT_OP(attempt, "The result of the operation `op`, or its failure. Without `result` it gives None on success.", (),
         (operands, rest), (op, required<std::string_view>), (attrs, optional<declare::Dict>), (type, required<Type>),
         (result, or_else(false)), (place, optional<declare::Dict>), (origins, optional<std::string_view>));

/// The module's attribute that has an entry for each error that some handler catches, or the entry `k_any_error`.
inline constexpr std::string_view k_caught_errors = "caught_errors", k_any_error = "*";

/// The module's attribute that says, for each `place_key`, what the source does there: words such as "+ numpy.dot".
inline constexpr std::string_view k_origins = "origins";
inline std::string place_key(Location place) { return text(place.line(), ':', place.column(), ':', place.file()); }

/// Ends a message that Python may word otherwise.
inline constexpr std::string_view k_own_wording = " [in graft's words]";

}  // namespace graft::ops
