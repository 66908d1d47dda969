// Writes errors for people.
#include "core/driver/failure.hpp"

#include <sys/stat.h>

#include "core/io/file.hpp"
#include "core/ir/module.hpp"
#include "core/pipeline/problem.hpp"

namespace graft::host {
namespace {

constexpr size_t k_max_callers = 10;
constexpr size_t k_excerpt_width = 160;

std::string read_line(const std::string& path, uint32_t number) {
  struct stat status{};
  // Opening a pipe again could wait for ever.
  if (number == 0 || stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return {};
  try {
    const FileContents file(path);
    std::string_view rest = file.bytes();
    if (rest.starts_with("\xEF\xBB\xBF")) rest.remove_prefix(3);
    for (uint32_t line = 1; line < number; ++line) {
      const size_t end = rest.find_first_of("\r\n");
      if (end == std::string_view::npos) return {};
      rest.remove_prefix(end + (rest.substr(end, 2) == "\r\n" ? 2 : 1));
    }
    return std::string(rest.substr(0, rest.find_first_of("\r\n")));
  } catch (const IoError&) {
    return {};
  }
}

/// The source line, or the part of a long one around the column, with a caret. Columns count characters.
std::string excerpt(const std::string& path, uint32_t line, uint32_t column) {
  const size_t first = column > k_excerpt_width - 20 ? column - k_excerpt_width / 2 : 1;
  std::string shown, indent;
  size_t position = 0;
  for (const char c : read_line(path, line)) {
    const auto byte = static_cast<unsigned char>(c);
    const bool starts_character = (byte & 0xC0) != 0x80;
    position += starts_character ? 1 : 0;
    if (position < first || position >= first + k_excerpt_width) continue;
    shown += (byte < ' ' && c != '\t') || byte == 0x7F ? '?' : c;
    if (starts_character && position < column) indent += c == '\t' ? '\t' : ' ';
  }
  if (shown.empty()) return {};
  const std::string number = std::to_string(line);
  const size_t margin = std::max<size_t>(number.size(), 5);
  return text('\n', std::string(margin - number.size(), ' '), number, " | ", shown, '\n', std::string(margin, ' '),
              " | ", indent, '^');
}

bool was_overwritten(Location location) {
  const ModuleStore& store = ModuleStore::of(location.raw_module());
  return location.file() == store.source_path && time_of_last_write(store.source_path) != store.source_time;
}

std::string located(Location location, std::string_view message, Source source) {
  if (!location) return std::string(message);
  const bool quote = source == Source::Quote && !was_overwritten(location);
  return text(location, ": ", message,
              quote ? excerpt(std::string(location.file()), location.line(), location.column()) : "");
}

std::string heading(const Error& error) {
  switch (error.kind) {
    case ErrorKind::Contract: return "error: a plugin broke its contract: ";
    case ErrorKind::Internal: return "internal error: ";
    case ErrorKind::Raised:
    case ErrorKind::Interrupted:
      if (!error.name.empty()) return error.name + (error.message.empty() ? "" : ": ");
      break;
    default: break;
  }
  return error.name.empty() ? "error: " : text("error: ", error.name, ": ");
}

std::string call_chain(const Error& error, Module module, Source source) {
  std::string chain;
  const size_t count = error.callers.size();
  for (size_t i = 0; i < count; ++i) {
    if (count > k_max_callers && i == k_max_callers / 2) {
      chain += text("\nnote: ", count - k_max_callers, " more calls are not shown");
      i = count - k_max_callers / 2;
    }
    if (const Location caller(module.raw(), error.callers[i]); caller) {
      chain += '\n' + located(caller, "note: called from here", source);
    }
  }
  return chain;
}

Failure explain(const Error& error, Module module, Source source) {
  Failure failure;
  failure.kind = error.kind;
  // What follows a space is for the report only, as in "LinAlgError (a ValueError)".
  failure.name = error.name.substr(0, error.name.find(' '));
  failure.message = error.message;
  const Location location = module.raw() != nullptr ? Location(module.raw(), error.location) : Location();
  if (location) {
    failure.file = location.file();
    failure.line = location.line();
    failure.column = location.column();
  }
  failure.report = located(location, heading(error) + error.message, source);
  if (module.raw() != nullptr) failure.report += call_chain(error, module, source);
  if (!error.hint.empty()) failure.report += "\nhint: " + error.hint;
  return failure;
}

Failure explain(const PipelineError& error) {
  const Problem& first = error.problems().front();
  Failure failure;
  failure.message = first.message;
  failure.file = first.place.file;
  failure.line = static_cast<uint32_t>(first.place.line);
  failure.column = static_cast<uint32_t>(first.place.column);
  for (const auto& [place, message] : error.problems()) {
    failure.report += text(failure.report.empty() ? "" : "\n", PipelineError(place, message).what(),
                           excerpt(place.file, static_cast<uint32_t>(place.line), static_cast<uint32_t>(place.column)));
  }
  return failure;
}

}  // namespace

Failure current_failure(Module module, Source source) {
  try {
    throw;
  } catch (const Failure& failure) {
    return failure;
  } catch (const PipelineError& error) {
    return explain(error);
  } catch (const IoError& error) {
    return explain({ErrorKind::Refused, {}, error.what()}, module, source);
  } catch (...) {
    return explain(current_error(), module, source);
  }
}

}  // namespace graft::host
