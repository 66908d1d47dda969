// A folder for the files of one test, removed when the test ends.
#pragma once

#include <string>
#include <string_view>

namespace graft::test {

class Scratch {
 public:
  Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  std::string path(const std::string& name = {}) const { return folder_ + "/" + name; }
  /// Writes a file, with the folders that lead to it, and returns its path.
  std::string write(const std::string& name, std::string_view content) const;

 private:
  std::string folder_;
};

}  // namespace graft::test
