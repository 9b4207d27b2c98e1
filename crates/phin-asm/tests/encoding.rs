//! Checks the encoder's irregular cases against an independent disassembler.

use iced_x86::{Decoder, DecoderOptions, Formatter, IntelFormatter};
use phin_asm::Reg::*;
use phin_asm::Size::*;
use phin_asm::{Alu, Assembler, Condition, FloatOp, Mem, Precision, Reg, Shift, Xmm};

fn listing(emit: impl FnOnce(&mut Assembler)) -> Vec<String> {
    let mut asm = Assembler::new();
    emit(&mut asm);
    let mut formatter = IntelFormatter::new();
    let lines = Decoder::new(64, asm.finish(), DecoderOptions::NONE).into_iter().map(|instruction| {
        let mut text = String::new();
        formatter.format(&instruction, &mut text);
        text
    });
    lines.collect()
}

#[test]
fn every_register_serves_as_base_and_index() {
    let name = |register: Reg| format!("{register:?}").to_lowercase();
    for base in Reg::ALL {
        assert_eq!(listing(|a| a.mov(S32, Rax, base.at(0))), [format!("mov eax,[{}]", name(base))]);
        for index in Reg::ALL.into_iter().filter(|&r| r != Rsp) {
            let expected = format!("mov r9,[{}+{}*4-200h]", name(base), name(index));
            assert_eq!(listing(|a| a.mov(S64, R9, base.at(-512).indexed(index, 2))), [expected]);
        }
    }
}

#[test]
fn irregular_encodings() {
    let lines = listing(|a| {
        a.store(S8, Rdi.scaled(3, 8), Rsi);
        a.movsx(S8, Rdi, Rdi);
        a.store_imm(S16, Mem::absolute(0x1000), 7);
        a.alu_imm(Alu::Cmp, S64, R13.at(0), 300);
        a.mov_imm(R10, -1);
        a.lock_cmpxchg(S32, Rcx.scaled(3, 0), Rdx);
        a.float(FloatOp::Add, Precision::Double, Xmm(9), Xmm(1));
        a.float_to_bits(S64, R8, Xmm(0));
    });
    let expected = [
        "mov [rdi*8+8],sil",
        "movsx edi,dil",
        "mov word ptr [1000h],7",
        "cmp qword ptr [r13],12Ch",
        "mov r10,0FFFFFFFFFFFFFFFFh",
        "lock cmpxchg [rcx*8],edx",
        "addsd xmm9,xmm1",
        "movq r8,xmm0",
    ];
    assert_eq!(lines, expected);
}

/// Some of these run only on processors with AVX-512.
#[test]
fn vector_encodings() {
    let lines = listing(|a| {
        a.add_product(Precision::Double, Xmm(15), Xmm(1), Xmm(9));
        a.shift_lanes(Shift::Sar, S32, Xmm(8), Xmm(7), 3);
        a.upper_half(Xmm(7), Xmm(10), 16);
        a.mask_low_bytes(Rax, R9);
        a.load_masked(R10.scaled(1, 16));
        a.store_masked(Rax.scaled(3, 16));
    });
    let expected = [
        "vfmadd231sd xmm15,xmm1,xmm9",
        "vpsrad ymm8,ymm7,3",
        "vextracti128 xmm7,ymm10,1",
        "mov eax,0FFFFFFFFh",
        "bzhi eax,eax,r9d",
        "kmovd k1,eax",
        "vmovdqu8 ymm16{k1}{z},[r10*2+10h]",
        "vmovdqu8 [rax*8+10h]{k1},ymm16",
    ];
    assert_eq!(lines, expected);
}

#[test]
fn labels_resolve_both_ways() {
    let lines = listing(|a| {
        let (top, end) = (a.here(), a.label());
        a.jump_if(Condition::Less, end);
        a.lea_label(R8, top);
        a.jump(top);
        a.bind(end);
    });
    assert_eq!(lines, ["jl 000000000000000Fh", "lea r8,[0]", "jmp short 0"]);
}
