// What NVRTC gives a kernel, for the host's compiler. It includes no header, which would take longer than the kernel.

#define __device__
#define __global__
#define __launch_bounds__(...)
#define __shared__ static

static struct { unsigned x; } blockIdx, threadIdx;
static void (*__syncthreads)();

template <class To, class From> static To same_bits(From from) { return __builtin_bit_cast(To, from); }
static float __uint_as_float(unsigned bits) { return same_bits<float>(bits); }
static double __longlong_as_double(long long bits) { return same_bits<double>(bits); }
static unsigned __float_as_uint(float x) { return same_bits<unsigned>(x); }
static long long __double_as_longlong(double x) { return same_bits<long long>(x); }
static long long __mul64hi(long long a, long long b) { return (__int128)a * b >> 64; }
static float cvt_f32_f16(unsigned short bits) { return same_bits<_Float16>(bits); }
static unsigned short cvt_rn_f16_f32(float x) { return same_bits<unsigned short>((_Float16)x); }
static unsigned short cvt_rn_f16_f64(double x) { return same_bits<unsigned short>((_Float16)x); }

template <class Number> static Number min(Number a, Number b) { return a < b ? a : b; }
template <class Real> static bool isnan(Real x) { return __builtin_isnan(x); }
template <class Real> static bool isinf(Real x) { return __builtin_isinf(x); }

namespace math {
#define ONE(name) \
  static inline float name(float x) { return __builtin_##name##f(x); } \
  static inline double name(double x) { return __builtin_##name(x); }
#define TWO(name) \
  static inline float name(float x, float y) { return __builtin_##name##f(x, y); } \
  static inline double name(double x, double y) { return __builtin_##name(x, y); }
ONE(fabs) ONE(floor) ONE(ceil) ONE(trunc) ONE(rint) ONE(exp) ONE(expm1) ONE(log) ONE(log1p) ONE(log2) ONE(log10)
ONE(sqrt) ONE(erf) ONE(sin) ONE(cos) ONE(tan) ONE(asin) ONE(acos) ONE(atan) ONE(sinh) ONE(cosh) ONE(tanh) ONE(asinh)
ONE(acosh) ONE(atanh) ONE(exp2) TWO(hypot) TWO(fmod) TWO(copysign) TWO(pow) TWO(atan2)
}
using namespace math;

template <class... Parameters> static void measure(void (*)(Parameters...), unsigned long* sizes) {
  ((*sizes++ = sizeof(Parameters)), ...);
}

template <class... Parameters> static void call(void (*kernel)(Parameters...), void** places) {
  // Only between braces are arguments evaluated in their order.
  struct InOrder {
    InOrder(void (*function)(Parameters...), const Parameters&... values) { function(values...); }
  };
  InOrder{kernel, *static_cast<Parameters*>(*places++)...};
}

// See OpaqueFunction in stand_in_kernels.cpp.
struct Entry {
  unsigned *group, *thread;
  void (**barrier)();
  void (*measure)(unsigned long*);
  void (*call)(void**);
  unsigned group_size;
};

#define STAND_IN_ENTRY \
  Entry stand_in_entry{&blockIdx.x, &threadIdx.x, &__syncthreads, [](unsigned long* sizes) { measure(run, sizes); }, \
                       [](void** places) { call(run, places); }, GROUP_SIZE};
