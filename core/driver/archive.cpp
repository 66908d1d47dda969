// Writes and checks the container of .graft files.
#include "core/driver/archive.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <array>
#include <cstring>
#include <graft/error.hpp>

#include "core/io/file.hpp"

namespace graft::host {
namespace {

/// The line ends and the high bit show a transfer in text mode.
constexpr std::string_view k_magic = "\x89GRAFT\r\n";
constexpr size_t k_version_at = 8, k_checksum_at = 16, k_count_at = 24, k_sizes_at = 32;
constexpr size_t k_alignment = 64;

void append_number(std::string& bytes, uint64_t number) {
  bytes.append(reinterpret_cast<const char*>(&number), sizeof number);
}

uint64_t number_at(std::string_view bytes, size_t offset) {
  uint64_t number = 0;
  std::memcpy(&number, bytes.data() + offset, sizeof number);
  return number;
}

size_t padding_after(size_t offset) { return (k_alignment - offset % k_alignment) % k_alignment; }

[[noreturn]] void refuse_damaged() { refuse("it is truncated or damaged", "copy or compile it again"); }

}  // namespace

void write_archive(const std::string& path, const std::vector<std::string_view>& sections) {
  static constexpr std::array<char, k_alignment> k_zeros{};
  std::string table;
  append_number(table, sections.size());
  for (const std::string_view section : sections) append_number(table, section.size());
  std::vector<std::string_view> pieces{table};
  size_t offset = k_count_at + table.size();
  for (const std::string_view section : sections) {
    pieces.insert(pieces.end(), {{k_zeros.data(), padding_after(offset)}, section});
    offset += padding_after(offset) + section.size();
  }

  XXH3_state_t hash{};
  XXH3_64bits_reset(&hash);
  for (const std::string_view piece : pieces) {
    if (!piece.empty()) XXH3_64bits_update(&hash, piece.data(), piece.size());
  }
  std::string header(k_magic);
  append_number(header, k_archive_version);
  append_number(header, XXH3_64bits_digest(&hash));

  AtomicFile file(path);
  file.write(header);
  for (const std::string_view piece : pieces) file.write(piece);
  file.commit();
}

std::vector<std::string_view> read_archive(std::string_view bytes) {
  if (!k_magic.starts_with(bytes.substr(0, k_magic.size()))) refuse("it is not a .graft file");
  if (bytes.size() < k_sizes_at) refuse_damaged();
  if (const uint64_t version = number_at(bytes, k_version_at); version != k_archive_version) {
    refuse(text("it has format version ", version, ", and this release reads version ", k_archive_version),
           "use a newer graft, or compile it again");
  }
  if (XXH3_64bits(bytes.data() + k_count_at, bytes.size() - k_count_at) != number_at(bytes, k_checksum_at))
    refuse_damaged();
  const uint64_t count = number_at(bytes, k_count_at);
  if (count > (bytes.size() - k_sizes_at) / sizeof count) refuse_damaged();
  std::vector<std::string_view> sections;
  size_t offset = k_sizes_at + count * sizeof count;
  for (size_t i = 0; i < count; ++i) {
    offset += padding_after(offset);
    const uint64_t size = number_at(bytes, k_sizes_at + i * sizeof size);
    if (offset > bytes.size() || size > bytes.size() - offset) refuse_damaged();
    sections.push_back(bytes.substr(offset, size));
    offset += size;
  }
  return sections;
}

}  // namespace graft::host
