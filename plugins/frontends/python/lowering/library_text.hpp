// The files of library/, which the build embeds in the plugin.
#pragma once

#include <span>
#include <string_view>

namespace graft::python {

struct LibraryFile {
  std::string_view module;
  const char* text;
};

std::span<const LibraryFile> library_files();

}  // namespace graft::python
