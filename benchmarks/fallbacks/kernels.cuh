// The kernels around a conversion. `In` and `Out` are unsigned integers; two f32 are one of 64 bits.
#include <cuda_fp4.h>
#include <cuda_fp6.h>
#include <cuda_fp8.h>

#include <cstdint>
#include <cstring>

template <class To, class From>
__device__ __forceinline__ To bits_as(From from) {
  To to{};
  memcpy(&to, &from, sizeof(To) < sizeof(From) ? sizeof(To) : sizeof(From));
  return to;
}

__device__ __forceinline__ float low(uint64_t pair) { return __uint_as_float(uint32_t(pair)); }
__device__ __forceinline__ float high(uint64_t pair) { return __uint_as_float(uint32_t(pair >> 32)); }

// Converts values held in registers. Each round flips other low bits of them, so that nothing can
// be hoisted. That and the sum cost both sides the same, and are part of the time.
template <class In, class Out, Out convert(In)>
__device__ void arithmetic(const In* in, uint32_t* sums, uint64_t flipped, int rounds) {
  const unsigned thread = blockIdx.x * blockDim.x + threadIdx.x;
  In values[HELD];
#pragma unroll
  for (int i = 0; i < HELD; ++i) values[i] = in[i * gridDim.x * blockDim.x + thread];
  uint32_t sum = 0;
  uint64_t pattern = 0;
#pragma unroll 1
  for (int round = 0; round < rounds; ++round) {
    pattern += 0x9E3779B97F4A7C15ull;
#pragma unroll
    for (int i = 0; i < HELD; ++i) sum += convert(values[i] ^ In(pattern & flipped));
  }
  sums[thread] = sum;
}

template <class T, int count>
struct alignas(sizeof(T) * count) Vector {
  T items[count];
};

// Each thread moves IN_FLIGHT vectors, of 16 bytes on the wider side.
template <class In, class Out, Out convert(In)>
__device__ void stream(const In* __restrict__ in, Out* __restrict__ out) {
  constexpr int count = 16 / (sizeof(In) > sizeof(Out) ? sizeof(In) : sizeof(Out));
  const size_t first = size_t(blockIdx.x) * blockDim.x * IN_FLIGHT + threadIdx.x;
  Vector<In, count> loaded[IN_FLIGHT];
#pragma unroll
  for (int v = 0; v < IN_FLIGHT; ++v) {
    loaded[v] = reinterpret_cast<const Vector<In, count>*>(in)[first + v * blockDim.x];
  }
#pragma unroll
  for (int v = 0; v < IN_FLIGHT; ++v) {
    Vector<Out, count> converted;
#pragma unroll
    for (int i = 0; i < count; ++i) converted.items[i] = convert(loaded[v].items[i]);
    reinterpret_cast<Vector<Out, count>*>(out)[first + v * blockDim.x] = converted;
  }
}

__device__ __forceinline__ uint32_t unchanged(uint32_t bits) { return bits; }

// .relu and .pzo, applied to a result whose NaNs are positive.
template <int lanes, int lane_bits, uint32_t sign, bool relu>
__device__ __forceinline__ uint32_t without_negatives(uint32_t bits) {
  uint32_t kept = 0;
  for (int lane = 0; lane < lanes; ++lane) {
    const uint32_t code = bits >> lane * lane_bits & (2 * sign - 1);
    if (relu ? code < sign : code != sign) kept |= code << lane * lane_bits;
  }
  return kept;
}

struct Tally {
  unsigned long long compared, differing, example;
};

// Holds each route to `reference` on all 2^32 values. The high lane of an f32 pair runs through
// them all too, in another order.
template <class In, uint32_t reference(In), uint32_t (*... routes)(In)>
__device__ void sweep(Tally* tallies) {
  constexpr int count = sizeof...(routes);
  uint32_t compared = 0, differing[count] = {}, examples[count] = {};
  for (uint64_t i = blockIdx.x * blockDim.x + threadIdx.x; i < 1ull << 32; i += gridDim.x * blockDim.x) {
    const In value = In(i | uint64_t(uint32_t(i) * 0x9E3779B1u + 1) << 32);
    const uint32_t expected = reference(value), results[] = {routes(value)...};
    ++compared;
#pragma unroll
    for (int r = 0; r < count; ++r) {
      if (results[r] != expected) ++differing[r], examples[r] = uint32_t(i);
    }
  }
#pragma unroll
  for (int r = 0; r < count; ++r) {
    atomicAdd(&tallies[r].compared, 0ull + compared);
    if (differing[r]) atomicAdd(&tallies[r].differing, 0ull + differing[r]), tallies[r].example = examples[r];
  }
}
