// Any bytes give a syntax tree with its scopes, or a SyntaxError.
#include "plugins/frontends/python/syntax/scopes.hpp"

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  using namespace graft::python::syntax;
  try {
    const Tree tree({data, size});
    const Scopes scopes(tree);
  } catch (const SyntaxError&) {
  }
  return 0;
}
