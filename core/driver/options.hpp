// Checks the options in a pipeline against those that a pass or backend declares.
#pragma once

#include <graft/c/plugin.h>

#include <graft/ir.hpp>

#include "core/ir/words.hpp"
#include "core/pipeline/tree.hpp"

namespace graft::host {

/// A list that ends in null, or null.
using OptionList = const GraftOptionDefinition* const*;

std::vector<const GraftOptionDefinition*> declared_options(OptionList list);
/// "bool", "integer" and so on.
std::string_view option_type_name(const GraftOptionDefinition& option);
/// Such as "from 1 to 8", or empty.
std::string option_range(const GraftOptionDefinition& option);

Tree default_value(const GraftOptionDefinition& option, const std::string& owner);

/// Refuses unknown options, and adds the defaults of those not given. `owner` is as in "the pass 'x'".
void complete_options(Tree& options, OptionList declared, const std::string& owner);

/// The dict that the pass or backend gets, from complete options. Throws PipelineError for a value of the wrong type.
Attr typed_options(Module module, const Tree& options, OptionList declared);

}  // namespace graft::host
