// Quantises f32 to block-scaled FP4: each block of 32 values becomes 32 e2m1 codes and one ue8m0
// scale. The same source gives the same bits on every target; model.py says which.
//
//   nvcc -arch=sm_80 -I generated/cuda/include -cubin examples/fp4_quantiser/quantise.cu
#include <ptx_intrinsics.cuh>

namespace portable = ptx_intrinsics::portable;

constexpr int kThreadsPerBlock = 8;  // Each takes four of the block's values.
constexpr float kLargestCode = 6.0f;
constexpr unsigned kScaleBias = 127;

// Launch at least 8 threads for each of the `blocks`, in whole warps.
extern "C" __global__ void quantise(const float4* values, unsigned short* codes,
                                    unsigned char* scales, unsigned long long blocks) {
  const unsigned long long index = 1ull * blockIdx.x * blockDim.x + threadIdx.x;
  const unsigned long long block = index / kThreadsPerBlock;
  const float4 v = block < blocks ? values[index] : float4{};

  // fmaxf passes over a NaN, which then becomes +6 like any other in e2m1. Only a block of nothing
  // but NaNs gets the scale NaN.
  float largest = fmaxf(fmaxf(fabsf(v.x), fabsf(v.y)), fmaxf(fabsf(v.z), fabsf(v.w)));
  for (int lane = 1; lane < kThreadsPerBlock; lane *= 2) {
    largest = fmaxf(largest, __shfl_xor_sync(0xFFFFFFFFu, largest, lane));
  }
  if (block >= blocks) return;

  // Rounded up, so that no finite value saturates.
  const unsigned scale =
      portable::cvt_rp_satfinite_ue8m0x2_f32(__fdiv_ru(largest, kLargestCode), 0.0f) & 0xFFu;
  const unsigned inverse = portable::cvt_rn_bf16x2_ue8m0x2(2 * kScaleBias - scale);
  const float factor = __uint_as_float(inverse << 16);

  const unsigned low = portable::cvt_rn_satfinite_e2m1x2_f32(v.x * factor, v.y * factor);
  const unsigned high = portable::cvt_rn_satfinite_e2m1x2_f32(v.z * factor, v.w * factor);
  codes[index] = low | high << 8;
  if (index % kThreadsPerBlock == 0) scales[block] = scale;
}
