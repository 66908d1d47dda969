// The text of a Python file, decoded as CPython decodes it, and the map from byte offsets to lines and columns.
#pragma once

#include <cstdint>
#include <functional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace graft::python::syntax {

/// A place in Source::text().
using Offset = std::uint32_t;

constexpr std::size_t k_max_source_bytes = std::size_t{256} << 20U;

/// Both count from 1. Columns count code points.
struct Position {
  std::uint32_t line = 1;
  std::uint32_t column = 1;
};

/// A file that CPython would not compile, or that passes one of the stated limits.
class SyntaxError : public std::runtime_error {
 public:
  SyntaxError(Position position, const std::string& message) : std::runtime_error(message), position_(position) {}
  Position position() const { return position_; }

 private:
  Position position_;
};

/// Throws to stop the reading of a long file.
using Poll = std::function<void()>;

class Source {
 public:
  /// Honours a byte-order mark and a coding comment.
  explicit Source(std::string_view bytes, Poll poll = {});

  /// Whatever walks the whole file calls this for each token or node. It polls now and then.
  void count_work() const {
    if (poll_ && ++work_ % k_work_between_polls == 0) poll_();
  }

  /// Valid UTF-8 without NUL, in which every line, the last too, ends in a single '\n'.
  const std::string& text() const { return text_; }
  Position position(Offset offset) const;
  [[noreturn]] void fail(Offset offset, const std::string& message) const;

 private:
  void index();
  void decode(bool has_byte_order_mark);

  static constexpr std::uint32_t k_work_between_polls = 16384;
  Poll poll_;
  mutable std::uint32_t work_ = 0;
  std::string text_;
  std::vector<Offset> line_starts_;
  std::vector<Offset> continuation_bytes_;  // Keeps position() logarithmic on very long lines.
};

}  // namespace graft::python::syntax
