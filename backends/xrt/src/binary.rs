//! Tells NPU binaries by their first bytes, without XRT.

use kernmux_sdk::{Error, Result};

const XCLBIN_MAGIC: &[u8] = b"xclbin2\0";
const XCLBIN_LENGTH_AT: usize = 304;
const XCLBIN_UUID_AT: usize = 416;
const ELF32_MAGIC: &[u8] = b"\x7fELF\x01";
const ELF_OS_ABI_AT: usize = 7;
/// The `EI_OSABI` of each generation of AI Engine: `xrt::elf::platform`.
const AIE_PLATFORMS: [u8; 6] = [64, 69, 70, 75, 86, 105];

pub fn is_xclbin(binary: &[u8]) -> bool {
    binary.starts_with(XCLBIN_MAGIC)
}

/// Any 32-bit ELF: whether XRT knows its platform is for XRT to say.
pub fn is_elf(binary: &[u8]) -> bool {
    binary.starts_with(ELF32_MAGIC)
}

pub fn is_npu_binary(binary: &[u8]) -> bool {
    is_xclbin(binary) || (is_elf(binary) && binary.get(ELF_OS_ABI_AT).is_some_and(|id| AIE_PLATFORMS.contains(id)))
}

/// The identifier of an xclbin, as XRT prints it. Refuses a file that is cut short, which older XRTs read past.
pub fn xclbin_uuid(binary: &[u8]) -> Result<String> {
    let (Some(length), Some(uuid)) = (field(binary, XCLBIN_LENGTH_AT), field::<16>(binary, XCLBIN_UUID_AT)) else {
        return Err(Error::invalid_binary(format!("the xclbin ends inside its header, after {} bytes", binary.len())));
    };
    let length = u64::from_le_bytes(length);
    if length > binary.len() as u64 {
        return Err(Error::invalid_binary(format!(
            "the xclbin is cut short: it has {} of {length} bytes",
            binary.len()
        )));
    }
    let hex = format!("{:032x}", u128::from_be_bytes(uuid));
    Ok([&hex[..8], &hex[8..12], &hex[12..16], &hex[16..20], &hex[20..]].join("-"))
}

/// Why `binary` is no use as `wanted`.
pub fn unrecognised(binary: &[u8], wanted: &str) -> Error {
    Error::invalid_binary(if binary.starts_with(b"version https://git-lfs") {
        format!("expected {wanted}, but the file is a Git LFS pointer: run `git lfs pull`")
    } else {
        format!("expected {wanted}, but the file starts with \"{}\"", binary[..binary.len().min(8)].escape_ascii())
    })
}

fn field<const N: usize>(binary: &[u8], at: usize) -> Option<[u8; N]> {
    binary.get(at..)?.first_chunk().copied()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn xclbin(length: u64) -> Vec<u8> {
        let mut binary = XCLBIN_MAGIC.to_vec();
        binary.resize(XCLBIN_LENGTH_AT, 0);
        binary.extend(length.to_le_bytes());
        binary.resize(XCLBIN_UUID_AT, 0);
        binary.extend(0..16);
        binary
    }

    #[test]
    fn only_npu_binaries_are_claimed() {
        assert!(is_npu_binary(&xclbin(432)) && is_npu_binary(b"\x7fELF\x01\x01\x01\x45"));
        for other in [&b"\x7fELF\x02\x01\x01\x40"[..], b"\x7fELF\x01\x01\x01\x00", b"\x7fELF\x01", b"xclbin", b""] {
            assert!(!is_npu_binary(other), "{}", other.escape_ascii());
        }
    }

    #[test]
    fn an_xclbin_gives_its_uuid_unless_it_is_cut_short() {
        let whole = xclbin(432);
        assert_eq!(xclbin_uuid(&whole).unwrap(), "00010203-0405-0607-0809-0a0b0c0d0e0f");
        assert!((0..whole.len()).all(|end| xclbin_uuid(&whole[..end]).is_err()));
        assert!(xclbin_uuid(&xclbin(5000)).unwrap_err().message.contains("432 of 5000 bytes"));
    }
}
