// The container of a .graft file: numbered sections behind a version and a checksum. Numbers are little-endian.
//
//   0  magic    8 bytes          24  count  8 bytes
//   8  version  8 bytes          32  the size of each section, 8 bytes each
//   16 XXH3-64 of all from 24 on     then the sections, each at a multiple of 64
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace graft::host {

inline constexpr uint64_t k_archive_version = 1;

/// Whole or not at all.
void write_archive(const std::string& path, const std::vector<std::string_view>& sections);

/// Views into `bytes`. Refuses a file that is damaged or of a newer version, without naming it.
std::vector<std::string_view> read_archive(std::string_view bytes);

}  // namespace graft::host
