#include "dialect.hpp"

namespace graft::gpu {

const Dialect k_opencl_c{
    .prelude = R"(#pragma OPENCL FP_CONTRACT OFF
typedef char schar;
float widen_half(ushort bits) { return vload_half(0, (const half*)&bits); }
ushort narrow_float(float x) { ushort bits; vstore_half_rte(x, 0, (half*)&bits); return bits; }
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
ushort narrow_double(double x) { ushort bits; vstore_half_rte(x, 0, (half*)&bits); return bits; }
#endif
)",
    .kernel = "kernel __attribute__((reqd_work_group_size(GROUP_SIZE, 1, 1))) void",
    .global = "global ",
    .unaliased = "restrict",
    .shared = "local",
    .group = "get_group_id(0)",
    .thread = "get_local_id(0)",
    .barrier = "barrier(CLK_LOCAL_MEM_FENCE)",
    .unroll = "",
    .lanes = "(UNIT_STEPS != 0 ? 1 : lanes)",
    .stride = "((UNIT_STEPS >> # & 1) != 0 ? 1 : (ZERO_STEPS >> # & 1) != 0 ? 0 : arguments.strides[0][#])",
};

// It includes no header, since a machine that has NVRTC need not have those.
const Dialect k_cuda_cpp{
    .prelude = R"(typedef signed char schar;
typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned int uint;
typedef unsigned long ulong;
#define LONG_MAX 0x7fffffffffffffffL
#define LONG_MIN (-LONG_MAX - 1)
#define INT_MIN (-0x7fffffff - 1)
#define INFINITY __uint_as_float(0x7f800000)
#define as_float __uint_as_float
#define as_double __longlong_as_double
#define as_uint __float_as_uint
#define as_long __double_as_longlong
#define mul_hi __mul64hi
__device__ inline float widen_half(ushort bits) { float x; asm("cvt.f32.f16 %0, %1;" : "=f"(x) : "h"(bits)); return x; }
__device__ inline ushort narrow_float(float x) { ushort h; asm("cvt.rn.f16.f32 %0, %1;" : "=h"(h) : "f"(x)); return h; }
__device__ inline ushort narrow_double(double x) { ushort h; asm("cvt.rn.f16.f64 %0, %1;" : "=h"(h) : "d"(x)); return h; }
)",
    .kernel = R"(extern "C" __global__ void __launch_bounds__(GROUP_SIZE, 1))",
    .global = "",
    .unaliased = "__restrict__",
    .shared = "__shared__",
    .group = "blockIdx.x",
    .thread = "threadIdx.x",
    .barrier = "__syncthreads()",
    .unroll = "#pragma unroll 4\n",
    .lanes = "lanes",
    .stride = "arguments.strides[0][#]",
};

}  // namespace graft::gpu
