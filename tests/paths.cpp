#include "paths.hpp"

namespace graft::test {

std::string source_path(const std::string& relative) { return GRAFT_SOURCE_DIR "/" + relative; }
std::string build_path(const std::string& relative) { return GRAFT_BINARY_DIR "/" + relative; }

}  // namespace graft::test
