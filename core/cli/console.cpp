// Output, and logging through spdlog.
#include "core/cli/console.hpp"

#include <graft/c/ir.h>
#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_color_sinks.h>

#include <cerrno>
#include <cstdio>
#include <graft/error.hpp>

namespace graft::host {

namespace {

/// Reports the failure once: what could not be written is gone, so later writes start afresh.
void check_output(bool is_written) {
  if (is_written && std::ferror(stdout) == 0) return;
  const int cause = errno;
  std::clearerr(stdout);
  raise_error(cause == EPIPE ? "BrokenPipeError" : "OSError",
              text("cannot write to standard output: ", std::generic_category().message(cause)));
}

}  // namespace

void print(std::string_view text) {
  if (!text.empty()) check_output(std::fwrite(text.data(), 1, text.size(), stdout) == text.size());
}

void print_error(std::string_view text) {
  std::fflush(stdout);
  std::fwrite(text.data(), 1, text.size(), stderr);
}

void finish_output() { check_output(std::fflush(stdout) == 0); }

std::function<void(uint32_t, std::string_view)> make_log(const std::string& level) {
  auto logger = std::make_shared<spdlog::logger>("graft", std::make_shared<spdlog::sinks::stderr_color_sink_mt>());
  logger->set_pattern("%^%l%$: %v");
  logger->set_level(spdlog::level::from_str(level));
  return [logger](uint32_t severity, std::string_view message) {
    namespace levels = spdlog::level;
    logger->log(severity == GRAFT_LOG_DEBUG  ? levels::debug
                : severity == GRAFT_LOG_INFO ? levels::info
                                             : levels::warn,
                spdlog::string_view_t(message.data(), message.size()));
  };
}

std::string format_table(const TableRows& rows, std::string_view alignment) {
  constexpr size_t k_max_padding = 70;  // One long cell should not spread all other rows.
  std::vector<size_t> widths(alignment.size());
  for (const auto& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) widths[i] = std::min(std::max(widths[i], row[i].size()), k_max_padding);
  }
  std::string table;
  for (const auto& row : rows) {
    std::string line;
    for (size_t i = 0; i < row.size(); ++i) {
      const std::string padding(widths[i] - std::min(row[i].size(), widths[i]), ' ');
      line += (alignment[i] == '>' ? padding + row[i] : row[i] + padding) + "  ";
    }
    table += line.substr(0, line.find_last_not_of(' ') + 1) + '\n';
  }
  return table;
}

std::string fixed(double number, int decimals) { return fmt::format("{:.{}f}", number, decimals); }

}  // namespace graft::host
