// Where tests find the checkout and the build tree.
#pragma once

#include <string>

namespace graft::test {

std::string source_path(const std::string& relative);
std::string build_path(const std::string& relative);

}  // namespace graft::test
