// A thread's floating-point environment: how it rounds, whether it flushes subnormal numbers to zero, which exceptions
// trap, and which have happened. Audio hosts, game engines and libraries built with -ffast-math all change it, while
// Python's and NumPy's results are those of the default one.
#pragma once

#include <cfenv>

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

namespace graft::host {

/// Sets the thread's environment while it lives, and then puts back the one that it found.
class FloatScope {
 public:
  /// Sets the default environment.
  FloatScope() { enter(nullptr); }
  /// Sets the one that `outer` found, as for a call back into the application.
  explicit FloatScope(const FloatScope* outer) { enter(outer != nullptr ? outer->found_unusual() : nullptr); }
  FloatScope(const FloatScope&) = delete;
  FloatScope& operator=(const FloatScope&) = delete;

  ~FloatScope() {
    if (was_unusual_) {
      std::fesetenv(&found_);
      return;
    }
    if (!has_default_modes()) std::fesetenv(FE_DFL_ENV);
    set_status(status_);
  }

 private:
  // Saving and setting a whole environment takes longer than a short call. Nearly every thread has the default one,
  // which two registers tell.
#ifdef __x86_64__
  static bool has_default_modes() {
    constexpr unsigned k_default_sse = 0x1f80, k_sse_flags = 0x3f, k_default_x87 = 0x37f;
    unsigned short x87 = 0;
    asm volatile("fnstcw %0" : "=m"(x87));
    return (_mm_getcsr() & ~k_sse_flags) == k_default_sse && x87 == k_default_x87;
  }
  static unsigned status() { return _mm_getcsr(); }
  static void set_status(unsigned wanted) {
    if (status() != wanted) _mm_setcsr(wanted);
  }
#else
  static bool has_default_modes() { return false; }
  static unsigned status() { return 0; }
  static void set_status(unsigned /*wanted*/) {}
#endif

  const std::fenv_t* found_unusual() const { return was_unusual_ ? &found_ : nullptr; }

  /// `wanted` is null for the default environment.
  void enter(const std::fenv_t* wanted) {
    if (was_unusual_) std::fegetenv(&found_);
    if (was_unusual_ || wanted != nullptr) std::fesetenv(wanted != nullptr ? wanted : FE_DFL_ENV);
  }

  bool was_unusual_ = !has_default_modes();
  unsigned status_ = status();
  std::fenv_t found_;
};

}  // namespace graft::host
