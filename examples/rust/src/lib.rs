//! Packs bf16 pairs into FP8: one instruction on Blackwell, and the same bits on any other GPU.
#![no_std]
#![feature(abi_ptx)]

use ptx_intrinsics::portable::{
    cvt_rn_satfinite_e4m3x2_bf16x2, sreg_ctaid_x, sreg_ntid_x, sreg_tid_x,
};

/// # Safety
///
/// `pairs` and `packed` must each hold `count` elements.
#[no_mangle]
pub unsafe extern "ptx-kernel" fn pack_fp8(pairs: *const u32, packed: *mut u16, count: usize) {
    let index = sreg_ctaid_x() as usize * sreg_ntid_x() as usize + sreg_tid_x() as usize;
    if index < count {
        *packed.add(index) = cvt_rn_satfinite_e4m3x2_bf16x2(*pairs.add(index));
    }
}
