//! The guards and shims that let one C file give the same answers under every compiler.

use super::{C, Need};
use crate::ir::Vectors;
use crate::print::Syntax;
use crate::target::Extension;
use crate::types::Type;

/// An AVR reads tables through 16-bit addresses.
const MAX_AVR_TABLE_BYTES: usize = 0xf000;
/// Its compiler allows no larger array.
const MAX_AVR_ARRAY_BYTES: usize = 0x7fff;

/// Each template spells the prefix as `m_` or `M_`.
const ATTRIBUTES: &str = "
#if defined(__GNUC__)
#define M_INLINE static inline __attribute__((always_inline, unused))
#define M_OUTLINED static __attribute__((noinline))
#else
#define M_INLINE static inline
#define M_OUTLINED static
#endif
#if defined(__GNUC__) && !defined(__AVR__)
#define M_ALIGNED __attribute__((aligned(64)))
#else
#define M_ALIGNED
#endif";

const EXACT_FLOATS: &str = r#"
#include <float.h>
#if defined(__FAST_MATH__) || defined(__ASSOCIATIVE_MATH__) || defined(__RECIPROCAL_MATH__) || \
    (defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__)
#error "fast math would change this model's answers: compile it with -fno-fast-math"
#endif
#if defined(FLT_EVAL_METHOD) && (FLT_EVAL_METHOD == 1 || FLT_EVAL_METHOD == 2)
#error "excess precision would change this model's answers: on x86, use -msse2 -mfpmath=sse"
#endif
/* These compilers have no macro for some of the options that make floats inexact. */
#if defined(_MSC_VER) || (defined(__clang__) && __clang_major__ >= 12 && defined(__x86_64__)) || \
    (defined(__clang__) && __clang_major__ >= 17 && defined(__aarch64__))
#pragma float_control(precise, on, push)
#define M_PRECISE
#endif"#;

const END_EXACT_FLOATS: &str = "
#ifdef M_PRECISE
#pragma float_control(pop)
#endif";

const WIDE_DOUBLE: &str = r#"#if DBL_MANT_DIG != 53
#error "this model needs a 64-bit double: generate it with --input f32 --output f32"
#endif"#;

const TRAILING_ZEROS: &str = "
M_INLINE uint32_t m_trailing_zeros(uint64_t word) {
#if defined(__GNUC__)
    return (uint32_t)__builtin_ctzll(word);
#else
    uint32_t count = 0;
    while (((word >> count) & 1) == 0) count++;
    return count;
#endif
}";

const AVX2: &str = r#"
#if defined(__GNUC__) && defined(__x86_64__)
#define M_AVX2 __attribute__((target("avx2,bmi,bmi2")))
#define M_HAS_AVX2 \
    (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2"))
/* After a call, gcc can forget to clear the wide registers, which slows the caller's SSE code. */
#define M_LEAVE_AVX2 __builtin_ia32_vzeroupper()
#else
#define M_AVX2
#define M_HAS_AVX2 0
#define M_LEAVE_AVX2 (void)0
#endif"#;

/// `WITH` says whether the copies are compiled, and `HAS` whether they are run.
const AVX512_BY_FLAGS: &str = r"
#if M_HAS_VECTORS && (defined(__x86_64__) || defined(_M_X64)) && defined(__AVX512F__) && \
    defined(__AVX512BW__) && defined(__AVX512DQ__) && defined(__AVX512VL__)
#define M_WITH_AVX512 1
#define M_AVX512
#define M_HAS_AVX512 1";

const AVX512_AT_RUN_TIME: &str = r#"
#elif M_HAS_VECTORS && defined(__x86_64__) && (defined(__clang__) || __GNUC__ >= 7)
#define M_WITH_AVX512 1
#define M_AVX512 __attribute__((target("avx512f,avx512bw,avx512dq,avx512vl,bmi,bmi2")))
#define M_HAS_AVX512 \
    (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") && \
     __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl") && M_HAS_AVX2)"#;

const AVX512_END: &str = r#"
#else
#define M_WITH_AVX512 0
#endif
#if M_WITH_AVX512 && defined(__GNUC__) && !defined(__clang__)
/* As C++, gcc 12 warns of its own intrinsics. */
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wuninitialized"
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#include <immintrin.h>
#pragma GCC diagnostic pop
#elif M_WITH_AVX512
#include <immintrin.h>
#endif"#;

/// Either order of bytes will do, since the same is used both ways.
const WORDS: &str = "
#if M_HAS_VECTORS
#if defined(__GNUC__)
#define M_COPY __builtin_memcpy
#else
#include <string.h>
#define M_COPY memcpy
#endif
M_INLINE uint64_t m_load_word(const uint8_t *bytes) {
    uint64_t word;
    M_COPY(&word, bytes, sizeof word);
    return word;
}
M_INLINE void m_store_word(uint8_t *bytes, uint64_t word) { M_COPY(bytes, &word, sizeof word); }
#endif";

const HAS_VECTORS: &str = "
/* WebAssembly's usual stack is too small for a tile, and nothing catches its overflow. */
#if (defined(__SSE2__) || defined(_M_X64) || defined(__ARM_NEON) || defined(__wasm_simd128__) || \\
     defined(__ALTIVEC__)) && !defined(__OPTIMIZE_SIZE__) && \\
    (!defined(__wasm__) || defined(TREEFORGE_LARGE_STACK))
#define M_HAS_VECTORS 1
#else
#define M_HAS_VECTORS 0
#endif";

const KEEP_LOOP: &str = r#"
/* Stops a loop from becoming vector code or a call to the C library. */
#if defined(__GNUC__)
#define M_KEEP_LOOP __asm__("")
#else
#define M_KEEP_LOOP (void)0
#endif"#;

const PREFETCH: &str = "
#if defined(__GNUC__)
#define M_PREFETCH(element) __builtin_prefetch(&(element), 0, 2)
#else
#define M_PREFETCH(element) (void)(element)
#endif";

const UNFUSED: &str = r#"
/* A fused multiply-add rounds once, where the interpreter rounds twice. */
#if defined(__clang__)
#define M_UNFUSED
#define M_UNFUSED_BODY _Pragma("STDC FP_CONTRACT OFF")
#elif defined(__GNUC__) && !defined(__AVR__)
#define M_UNFUSED __attribute__((optimize("fp-contract=off")))
#define M_UNFUSED_BODY
#else
#define M_UNFUSED
#define M_UNFUSED_BODY
#endif"#;

const TOO_LARGE_FOR_AVR: &str = r#"
#if defined(__AVR__)
#error "these tables are too large for an AVR, which holds 32 KB in one and 60 KB in all: try --layout compact --only predict, then --leaf-bits or --vote"
#endif"#;

/// `code` between the guards and shims that it needs.
pub(super) fn surround(c: &C, code: &str) -> String {
    let (program, needs) = (c.unit.program, c.needs.borrow());
    let everything = program.public_reach(Vectors::Present);
    let has_floats = everything.has_f32 || everything.has_f64;
    // The other guards are for small processors.
    let reaches = program.public_functions().map(|f| program.reach([&*f.name], Vectors::Absent));
    let reaches: Vec<_> = reaches.collect();
    let is_too_large = reaches.iter().any(|reach| {
        reach.table_bytes() > MAX_AVR_TABLE_BYTES || reach.largest_table() > MAX_AVR_ARRAY_BYTES
    });
    let templates = [
        (true, ATTRIBUTES),
        (has_floats, EXACT_FLOATS),
        (reaches[0].has_f64, WIDE_DOUBLE),
        (is_too_large, TOO_LARGE_FOR_AVR),
    ];
    let templates = templates.into_iter().filter(|(is_needed, _)| *is_needed);
    let mut before: Vec<_> = templates.map(|(_, template)| template.to_owned()).collect();
    before.push(flash(needs.iter().copied()));
    before.extend(needs.iter().filter_map(|need| match need {
        Need::Read(..) => None,
        Need::HasVectors => Some(HAS_VECTORS.to_owned()),
        Need::TrailingZeros => Some(TRAILING_ZEROS.to_owned()),
        Need::Extension(Extension::Avx2) => Some(AVX2.to_owned()),
        Need::Extension(Extension::Avx512) => {
            let at_run_time = program.target.extensions.contains(&Extension::Avx512);
            let detection = if at_run_time { AVX512_AT_RUN_TIME } else { "" };
            Some([AVX512_BY_FLAGS, detection, AVX512_END].concat())
        }
        Need::Words => Some(WORDS.to_owned()),
        Need::Prefetch => Some(PREFETCH.to_owned()),
        Need::Unfused => Some(UNFUSED.to_owned()),
        Need::KeepLoop => Some(KEEP_LOOP.to_owned()),
        Need::Reinterpret(from, to) => Some(format!(
            "
M_INLINE {to} m_{from}_as_{to}({from} value) {{
    union {{ {from} from; {to} to; }} same_bits;
    same_bits.from = value;
    return same_bits.to;
}}"
        )),
    }));
    let after = if has_floats { prefixed(c, END_EXACT_FLOATS) } else { String::new() };
    prefixed(c, &before.join("\n")) + code + &after
}

/// The macros that keep tables in an AVR's flash, and read them there.
fn flash(needs: impl Iterator<Item = Need>) -> String {
    let (mut avr, mut others) = (String::new(), String::new());
    for need in needs {
        let Need::Read(ty, bytes) = need else { continue };
        let name = format!("M_{}(element)", ty.trim_end_matches("_t").to_uppercase());
        let read = match (ty, bytes) {
            ("float", _) => "pgm_read_float",
            (_, 1) => "pgm_read_byte",
            (_, 2) => "pgm_read_word",
            (_, 4) => "pgm_read_dword",
            _ => {
                avr += &format!(
                    "M_INLINE {ty} m_read_{ty}(const {ty} *element) {{
    union {{ uint32_t halves[2]; {ty} whole; }} value;
    value.halves[0] = pgm_read_dword(element);
    value.halves[1] = pgm_read_dword((const char *)element + 4);
    return value.whole;
}}
"
                );
                &format!("m_read_{ty}")
            }
        };
        avr += &format!("#define {name} (({ty}) {read}(&(element)))\n");
        others += &format!("#define {name} (element)\n");
    }
    format!(
        "
#if defined(__AVR__)
#include <avr/pgmspace.h>
#define M_FLASH PROGMEM
{avr}#else
#define M_FLASH
{others}#endif"
    )
}

/// Where `double` is narrow, makes it an error to call a function that needs it. The others stay
/// usable, so that a class can be had on an AVR though its probability cannot.
pub(super) fn forbid_narrow_doubles(c: &C) -> String {
    let program = c.unit.program;
    let functions =
        program.public_functions().filter(|f| program.reach([&*f.name], Vectors::Absent).has_f64);
    let forbid =
        |name: String| format!("#define {name} {}_NARROW {name}_needs_a_64_bit_double\n", c.caps);
    let forbidden: String = functions.map(|f| forbid(c.function_name(&f.name))).collect();
    if forbidden.is_empty() {
        return forbidden;
    }
    let caps = &c.caps;
    let advice = match c.unit.output {
        Type::F64 => ": generate it with --output f32",
        _ => ", as intervals, contributions and f64 inputs do with any --output",
    };
    format!(
        r#"
#include <float.h>
#if DBL_MANT_DIG != 53 && !defined({caps}_SOURCE)
#define {caps}_NARROW _Pragma("GCC error \"this needs a 64-bit double{advice}\"")
{forbidden}#endif
"#
    )
}

fn prefixed(c: &C, template: &str) -> String {
    let word = |word: &str| match (word.strip_prefix("M_"), word.strip_prefix("m_")) {
        (Some(rest), _) => format!("{}_{rest}", c.caps),
        (_, Some(rest)) => format!("{}_{rest}", c.prefix),
        _ => word.to_owned(),
    };
    template.split_inclusive([' ', '\n']).map(word).collect::<String>() + "\n"
}
