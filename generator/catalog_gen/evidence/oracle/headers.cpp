// CUDA's host conversions over arrays, as RESULT_from_SOURCE. Each returns false, having done
// nothing, for a rounding or saturation that its header function does not offer.
#include <cuda_fp4.h>
#include <cuda_fp6.h>
#include <cuda_fp8.h>

#include <cstdint>
#include <cstring>

namespace {

template <class To, class From>
To bits_as(From from) {
    To to{};
    std::memcpy(&to, &from, sizeof(To) < sizeof(From) ? sizeof(To) : sizeof(From));
    return to;
}

}  // namespace

// `in` holds both lanes, the low one first, as CUDA's pair types do.
#define CONVERSION(name, Source, offered, call)                                               \
    extern "C" bool name(const char* rounding, bool satfinite, const uint64_t* in,            \
                         uint64_t* out, size_t count) {                                       \
        const bool rn = !std::strcmp(rounding, "rn"), rz = !std::strcmp(rounding, "rz"),      \
                   rp = !std::strcmp(rounding, "rp");                                         \
        const cudaRoundMode mode = rn ? cudaRoundNearest : rz ? cudaRoundZero : cudaRoundPosInf; \
        const __nv_saturation_t saturation = satfinite ? __NV_SATFINITE : __NV_NOSAT;         \
        if (!(offered)) return false;                                                         \
        for (size_t i = 0; i < count; ++i) {                                                  \
            const auto x = bits_as<Source>(in[i]);                                            \
            out[i] = bits_as<uint64_t>(call);                                                 \
        }                                                                                     \
        return true;                                                                          \
    }

#define PACKS(name, kind, offered, ...)                                                       \
    CONVERSION(name##_from_f32, float2, offered, __nv_cvt_float2_to_##kind(x, __VA_ARGS__))   \
    CONVERSION(name##_from_f16x2, __half2_raw, offered,                                       \
               __nv_cvt_halfraw2_to_##kind(x, __VA_ARGS__))                                   \
    CONVERSION(name##_from_bf16x2, __nv_bfloat162_raw, offered,                               \
               __nv_cvt_bfloat16raw2_to_##kind(x, __VA_ARGS__))

#define UNPACKS(name, kind, format)                                                           \
    CONVERSION(f16x2_from_##name, __nv_##kind##_storage_t, rn && !satfinite,                  \
               __nv_cvt_##kind##_to_halfraw2(x, format))                                      \
    CONVERSION(bf16x2_from_##name, __nv_##kind##_storage_t, rn && !satfinite,                 \
               __nv_cvt_##kind##_to_bf162raw(x, format))

PACKS(e4m3x2, fp8x2, rn, saturation, __NV_E4M3)
PACKS(e5m2x2, fp8x2, rn, saturation, __NV_E5M2)
PACKS(e2m3x2, fp6x2, satfinite && (rn || rz), __NV_E2M3, mode)
PACKS(e3m2x2, fp6x2, satfinite && (rn || rz), __NV_E3M2, mode)
PACKS(e2m1x2, fp4x2, satfinite && (rn || rz), __NV_E2M1, mode)

UNPACKS(e4m3x2, fp8x2, __NV_E4M3)
UNPACKS(e5m2x2, fp8x2, __NV_E5M2)
UNPACKS(e2m3x2, fp6x2, __NV_E2M3)
UNPACKS(e3m2x2, fp6x2, __NV_E3M2)
UNPACKS(e2m1x2, fp4x2, __NV_E2M1)

CONVERSION(ue8m0x2_from_f32, float2, rz || rp, __nv_cvt_float2_to_e8m0x2(x, saturation, mode))
CONVERSION(ue8m0x2_from_bf16x2, __nv_bfloat162_raw, rz || rp,
           __nv_cvt_bfloat162raw_to_e8m0x2(x, saturation, mode))
CONVERSION(bf16x2_from_ue8m0x2, uint16_t, rn && !satfinite, __nv_cvt_e8m0x2_to_bf162raw(x))

CONVERSION(ue5m3x2_from_f32, float2, rn || rz || rp,
           __nv_cvt_float2_to_ue5m3x2(x, saturation, mode))
CONVERSION(ue5m3x2_from_f16x2, __half2_raw, rn || rz || rp,
           __nv_cvt_half2raw_to_ue5m3x2(x, saturation, mode))
CONVERSION(ue5m3x2_from_bf16x2, __nv_bfloat162_raw, rn || rz || rp,
           __nv_cvt_bfloat162raw_to_ue5m3x2(x, saturation, mode))
CONVERSION(f16x2_from_ue5m3x2, uint16_t, rn && !satfinite, __nv_cvt_ue5m3x2_to_halfraw2(x))
CONVERSION(bf16x2_from_ue5m3x2, uint16_t, rn && !satfinite, __nv_cvt_ue5m3x2_to_bf162raw(x))
