// Decodes a source file: byte-order mark, coding comment (PEP 263) and line ends.
#include "source.hpp"

#include <uniconv.h>
#include <unistr.h>

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <memory>

namespace graft::python::syntax {
namespace {

constexpr std::string_view k_byte_order_mark = "\xEF\xBB\xBF";

std::string normalize_line_ends(std::string_view bytes) {
  std::string text;
  text.reserve(bytes.size() + 1);
  for (auto end = bytes.find('\r'); end != std::string_view::npos; end = bytes.find('\r')) {
    text.append(bytes.substr(0, end)).push_back('\n');
    bytes.remove_prefix(end + (bytes.substr(end).starts_with("\r\n") ? 2 : 1));
  }
  text.append(bytes);
  if (!text.ends_with('\n')) text.push_back('\n');
  return text;
}

/// The encoding that a comment names, in lower case and with '-' for '_'; empty if it names none.
std::string encoding_in_comment(std::string_view comment) {
  constexpr std::string_view k_marker = "coding";
  for (auto at = comment.find(k_marker); at != std::string_view::npos; at = comment.find(k_marker, at + 1)) {
    const std::string_view rest = comment.substr(at + k_marker.size());
    if (!rest.starts_with(':') && !rest.starts_with('=')) continue;
    std::string name;
    for (const unsigned char letter : rest.substr(std::min(rest.find_first_not_of(" \t", 1), rest.size()))) {
      if (std::isalnum(letter) == 0 && letter != '-' && letter != '_' && letter != '.') break;
      name.push_back(letter == '_' ? '-' : static_cast<char>(std::tolower(letter)));
    }
    if (!name.empty()) return name;
  }
  return {};
}

std::string declared_encoding(std::string_view text) {
  for (int number = 0; number < 2 && !text.empty(); ++number) {
    const std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(line.size() + 1);
    const auto first = line.find_first_not_of(" \t\f");
    if (first == std::string_view::npos) continue;
    if (line[first] != '#') break;
    if (std::string name = encoding_in_comment(line); !name.empty()) return name;
  }
  return {};
}

/// iconv's name for the single-byte encodings on which it agrees with Python; empty for all others.
std::string iconv_name(const std::string& encoding) {
  if (encoding == "latin-1" || encoding == "latin1" || encoding == "iso-latin-1") return "iso-8859-1";
  if (encoding == "ascii" || encoding == "us-ascii") return "ascii";
  for (const std::string_view family : {"iso-8859-", "iso8859-", "cp125", "windows-125", "koi8-"}) {
    if (encoding.starts_with(family)) return encoding;
  }
  return {};
}

}  // namespace

Source::Source(std::string_view bytes, Poll poll) : poll_(std::move(poll)) {
  if (bytes.size() > k_max_source_bytes) throw SyntaxError({}, "the file is larger than the limit of 256 MiB");
  const bool has_byte_order_mark = bytes.starts_with(k_byte_order_mark);
  if (has_byte_order_mark) bytes.remove_prefix(k_byte_order_mark.size());
  text_ = normalize_line_ends(bytes);
  decode(has_byte_order_mark);
  index();
  if (const auto nul = text_.find('\0'); nul != std::string::npos) {
    fail(static_cast<Offset>(nul), "source code cannot contain null bytes");
  }
  const auto* begin = reinterpret_cast<const std::uint8_t*>(text_.data());
  if (const std::uint8_t* invalid = u8_check(begin, text_.size())) {
    fail(static_cast<Offset>(invalid - begin), "the file is not valid UTF-8; save it as UTF-8");
  }
}

void Source::decode(bool has_byte_order_mark) {
  const std::string encoding = declared_encoding(text_);
  if (encoding.empty() || encoding == "utf8" || encoding == "utf-8" || encoding.starts_with("utf-8-")) return;
  const std::string name = iconv_name(encoding);
  std::size_t length = 0;
  std::unique_ptr<std::uint8_t, void (*)(void*)> decoded(nullptr, std::free);
  if (!name.empty() && !has_byte_order_mark) {
    decoded.reset(
        u8_conv_from_encoding(name.c_str(), iconveh_error, text_.data(), text_.size(), nullptr, nullptr, &length));
  }
  if (!decoded) throw SyntaxError({}, "cannot read the file in the encoding '" + encoding + "'; save it as UTF-8");
  text_.assign(reinterpret_cast<const char*>(decoded.get()), length);
}

void Source::index() {
  line_starts_.push_back(0);
  for (Offset offset = 0; offset + 1 < text_.size(); ++offset) {
    const auto byte = static_cast<unsigned char>(text_[offset]);
    if (byte == '\n') line_starts_.push_back(offset + 1);
    if ((byte & 0xC0U) == 0x80U) continuation_bytes_.push_back(offset);
  }
}

Position Source::position(Offset offset) const {
  const auto next_line = std::upper_bound(line_starts_.begin(), line_starts_.end(), offset);
  const Offset start = *(next_line - 1);
  const auto first = std::lower_bound(continuation_bytes_.begin(), continuation_bytes_.end(), start);
  const auto skipped = std::lower_bound(first, continuation_bytes_.end(), offset) - first;
  return {static_cast<std::uint32_t>(next_line - line_starts_.begin()),
          offset - start - static_cast<std::uint32_t>(skipped) + 1};
}

void Source::fail(Offset offset, const std::string& message) const { throw SyntaxError(position(offset), message); }

}  // namespace graft::python::syntax
