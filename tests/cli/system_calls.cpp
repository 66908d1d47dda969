// Preloaded into graft, it stands in for the system. With TRACE_FILES set, it tells of each sync and rename on standard
// error. With MOCK_PROC set, the files that describe control groups come from that folder.
#include <dlfcn.h>
#include <fcntl.h>
#include <sys/stat.h>

#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <string>

#define INTERPOSED extern "C" __attribute__((visibility("default")))
#define REAL(function) reinterpret_cast<decltype(&function)>(dlsym(RTLD_NEXT, #function))

namespace {

void trace(const char* event) {
  if (std::getenv("TRACE_FILES") != nullptr) std::fprintf(stderr, "%s\n", event);
}

}  // namespace

INTERPOSED int fsync(int descriptor) {
  struct stat status{};
  trace(fstat(descriptor, &status) == 0 && S_ISDIR(status.st_mode) ? "sync folder" : "sync file");
  return REAL(fsync)(descriptor);
}

INTERPOSED int rename(const char* from, const char* to) noexcept {
  trace("rename");
  return REAL(rename)(from, to);
}

INTERPOSED int open(const char* path, int flags, ...) {
  va_list rest;
  va_start(rest, flags);
  const mode_t mode = (flags & O_CREAT) != 0 || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(rest, mode_t) : 0;
  va_end(rest);
  const char* folder = std::getenv("MOCK_PROC");
  for (const std::string name : {"/cgroup", "/mountinfo"}) {
    if (folder != nullptr && path == "/proc/self" + name) return REAL(open)((folder + name).c_str(), flags);
  }
  return REAL(open)(path, flags, mode);
}
