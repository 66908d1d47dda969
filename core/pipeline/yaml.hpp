// Reads YAML text into a Tree, with aliases, merges and environment variables resolved.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "core/pipeline/tree.hpp"

namespace graft::host {

/// The value of a variable, if it is set.
using Environment = std::function<std::optional<std::string>(const std::string& name)>;

std::optional<std::string> process_environment(const std::string& name);

inline constexpr size_t k_max_yaml_bytes = size_t{256} << 10;
inline constexpr size_t k_max_yaml_depth = 32;
inline constexpr size_t k_max_yaml_values = 20'000;  ///< Counted after aliases are expanded.

/// In values, `${NAME}` and `${NAME:-default}` come from `environment`, and `$$` is a dollar sign. Without an
/// environment, values are taken as written.
Tree parse_yaml(std::string_view text, const std::string& file, const Environment& environment);

}  // namespace graft::host
