// Compiled kernels on disk. It is only a cache: whatever goes wrong, the kernel is compiled again.
#pragma once

#include <string>
#include <string_view>

namespace graft::opencl {

class ProgramCache {
 public:
  /// A folder, "user" for graft/opencl in the user's cache folder, or "none".
  explicit ProgramCache(std::string_view place);

  bool is_enabled() const { return !folder_.empty(); }
  /// Empty unless there is an undamaged entry for exactly this key.
  std::string read(const std::string& key) const;
  void write(const std::string& key, const std::string& binary) const;

 private:
  std::string path_of(const std::string& key) const;

  std::string folder_;
};

}  // namespace graft::opencl
