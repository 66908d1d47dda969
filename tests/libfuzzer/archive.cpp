// Any bytes give the sections of a .graft file, which lie inside it, or a refusal. The IR in it is fuzzed by gir.cpp.
#include "core/driver/archive.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <cstdlib>
#include <cstring>
#include <graft/error.hpp>

namespace {

void check(std::string_view bytes) {
  try {
    for (const std::string_view section : graft::host::read_archive(bytes)) {
      if (section.begin() < bytes.begin() || section.end() > bytes.end()) std::abort();
    }
  } catch (const graft::Error&) {
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  check({data, size});
  // No fuzzer guesses a checksum, so the bytes are also tried behind a valid one.
  const std::array<uint64_t, 2> fields{graft::host::k_archive_version, XXH3_64bits(data, size)};
  check(std::string("\x89GRAFT\r\n")
            .append(reinterpret_cast<const char*>(fields.data()), sizeof fields)
            .append(data, size));
  return 0;
}
