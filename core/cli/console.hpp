// The standard streams and the log.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace graft::host {

/// Throws OSError or BrokenPipeError once a write has failed.
void print(std::string_view text);
/// Writes to standard error, after all that was printed.
void print_error(std::string_view text);
/// Throws if the output could not be written.
void finish_output();

/// Logs to standard error from this level on: "debug", "info", "warning" or "off".
std::function<void(uint32_t level, std::string_view message)> make_log(const std::string& level);

using TableRows = std::vector<std::vector<std::string>>;

/// Aligned columns. `alignment` has '<' or '>' for each.
std::string format_table(const TableRows& rows, std::string_view alignment);

std::string fixed(double number, int decimals);

}  // namespace graft::host
