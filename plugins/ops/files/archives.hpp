// Reading the ZIP archives that hold the arrays of a .npz file. The library of the Python front end writes them.
#pragma once

#include <memory>
#include <vector>

#include "file.hpp"

namespace graft::files {

struct Member {
  std::string name;
  uint64_t method = 0;
  uint64_t checksum = 0;
  uint64_t stored_size = 0;
  uint64_t offset = 0;
};

std::vector<Member> members_of(File& archive);
/// A file without a name that holds the member. With `only_start`, it may end after the first 64 KiB.
std::unique_ptr<File> extract(File& archive, const Member& member, bool only_start = false);

void run_scratch(Launch& launch);
void run_checksum(Launch& launch);
void run_deflate(Launch& launch);
void run_members(Launch& launch);
void run_member(Launch& launch);

}  // namespace graft::files
