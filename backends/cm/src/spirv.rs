//! Checks the framing of a SPIR-V module. Drivers exit on a bad header, and build a truncated module into nothing.

use std::collections::BTreeSet;

use crate::Language;

const MAGIC: [u8; 4] = 0x0723_0203_u32.to_le_bytes();
const HEADER_WORDS: usize = 5;
const OP_ENTRY_POINT: u32 = 15;
const OP_CAPABILITY: u32 = 17;
const OP_FUNCTION: u32 = 54;
const OP_FUNCTION_END: u32 = 56;
const MODEL_KERNEL: u32 = 6;
const CAPABILITY_VECTOR_COMPUTE: u32 = 5617;

/// Whether `bytes` begin as a SPIR-V module does.
pub fn is_spirv(bytes: &[u8]) -> bool {
    bytes.starts_with(&MAGIC)
}

/// Which sort of SPIR-V the module is, or else what is wrong with it.
pub fn check_spirv(bytes: &[u8]) -> Result<Language, String> {
    if !is_spirv(bytes) {
        return Err("it does not start with SPIR-V's magic number".into());
    }
    let (words, odd_bytes) = bytes.as_chunks::<4>();
    let words: Vec<u32> = words.iter().map(|&word| u32::from_le_bytes(word)).collect();
    let truncated = || format!("it is truncated after {} bytes", bytes.len());
    let mut rest = words.get(HEADER_WORDS..).filter(|_| odd_bytes.is_empty()).ok_or_else(truncated)?;
    let (mut language, mut at_function_end) = (Language::Spirv, false);
    let mut undefined_kernels = BTreeSet::new();
    while let Some(first) = rest.first() {
        let (opcode, length) = (first & 0xffff, (first >> 16) as usize);
        if length == 0 {
            return Err(format!("the instruction at byte {} has no length", bytes.len() - 4 * rest.len()));
        }
        let (instruction, later) = rest.split_at_checked(length).ok_or_else(truncated)?;
        match (opcode, &instruction[1..]) {
            (OP_CAPABILITY, [CAPABILITY_VECTOR_COMPUTE]) => language = Language::VectorSpirv,
            (OP_ENTRY_POINT, &[MODEL_KERNEL, function, ..]) => _ = undefined_kernels.insert(function),
            (OP_ENTRY_POINT, _) => return Err("it holds a shader, not an OpenCL kernel".into()),
            (OP_FUNCTION, [_, function, ..]) => _ = undefined_kernels.remove(function),
            _ => {}
        }
        (at_function_end, rest) = (opcode == OP_FUNCTION_END, later);
    }
    if at_function_end && undefined_kernels.is_empty() {
        return Ok(language);
    }
    Err(format!("{}, or has no kernels", truncated()))
}

#[cfg(test)]
pub(crate) mod tests {
    use super::*;

    fn module(capability: u32) -> Vec<u8> {
        let instructions: [(u32, &[u32]); 6] = [
            (OP_CAPABILITY, &[capability]),
            (OP_ENTRY_POINT, &[MODEL_KERNEL, 7, 0x6b]),
            (OP_FUNCTION, &[1, 5, 0, 2]),
            (OP_FUNCTION_END, &[]),
            (OP_FUNCTION, &[1, 7, 0, 2]),
            (OP_FUNCTION_END, &[]),
        ];
        let mut words = vec![u32::from_le_bytes(MAGIC), 0x1_0000, 0, 8, 0];
        for (opcode, operands) in instructions {
            words.push((operands.len() as u32 + 1) << 16 | opcode);
            words.extend(operands);
        }
        words.into_iter().flat_map(u32::to_le_bytes).collect()
    }

    pub(crate) fn ordinary_module() -> Vec<u8> {
        const CAPABILITY_KERNEL: u32 = 6;
        module(CAPABILITY_KERNEL)
    }

    pub(crate) fn vector_module() -> Vec<u8> {
        module(CAPABILITY_VECTOR_COMPUTE)
    }

    #[test]
    fn vector_compute_is_told_from_ordinary() {
        assert_eq!(check_spirv(&ordinary_module()), Ok(Language::Spirv));
        assert_eq!(check_spirv(&vector_module()), Ok(Language::VectorSpirv));
    }

    #[test]
    fn every_truncation_is_refused() {
        let whole = ordinary_module();
        for length in 0..whole.len() {
            assert!(check_spirv(&whole[..length]).is_err(), "{length} bytes");
        }
    }

    #[test]
    fn an_instruction_without_a_length_is_located() {
        let mut damaged = ordinary_module();
        damaged[22] = 0;
        assert_eq!(check_spirv(&damaged).unwrap_err(), "the instruction at byte 20 has no length");
    }
}
