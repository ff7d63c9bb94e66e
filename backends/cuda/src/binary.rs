//! What can be told about NVIDIA's binaries without the driver.

use std::ops::Range;

use kernmux_sdk::{Error, Result};
use object::elf::{EM_CUDA, FileHeader64};
use object::read::elf::{FileHeader, SectionHeader};
use object::{LittleEndian, ReadRef};

const FAT_MAGIC: [u8; 4] = 0xba55_ed50_u32.to_le_bytes();
const FAT_HEADER_BYTES: u64 = 16;
/// Where the header states the size of what follows it.
const FAT_SIZE_FIELD: Range<usize> = 8..16;

fn cubin_header(binary: &[u8]) -> Option<&FileHeader64<LittleEndian>> {
    FileHeader64::parse(binary).ok().filter(|header| header.e_machine(LittleEndian) == EM_CUDA)
}

/// Whether it is a cubin, or a fat binary of several.
pub fn is_machine_code(binary: &[u8]) -> bool {
    cubin_header(binary).is_some() || binary.starts_with(&FAT_MAGIC)
}

/// The image to hand the driver, which takes no length: it reads text up to a NUL, and believes a binary's headers.
pub fn loadable(binary: &[u8]) -> Result<Vec<u8>> {
    let whole = if let Some(header) = cubin_header(binary) {
        let sections = header.section_headers(LittleEndian, binary);
        header.program_headers(LittleEndian, binary).is_ok()
            && sections.is_ok_and(|all| all.iter().all(|section| is_present(section, binary)))
    } else if binary.starts_with(&FAT_MAGIC) {
        let stated = binary.get(FAT_SIZE_FIELD).and_then(|bytes| bytes.try_into().ok()).map(u64::from_le_bytes);
        stated.is_some_and(|size| binary.read_bytes_at(FAT_HEADER_BYTES, size).is_ok())
    } else if binary.windows(b".version".len()).any(|word| word == b".version") && !binary.starts_with(b"\x7fELF") {
        true
    } else {
        return Err(Error::invalid_binary("this is neither PTX nor a cubin"));
    };
    if !whole {
        return Err(Error::invalid_binary(format!("the cubin is cut short after {} bytes", binary.len())));
    }
    Ok([binary, &[0]].concat())
}

/// NVIDIA's own section types include some that take no room in the file, so only the standard ones are checked.
fn is_present(section: &object::elf::SectionHeader64<LittleEndian>, binary: &[u8]) -> bool {
    section.sh_type(LittleEndian) >= object::elf::SHT_LOPROC || section.data(LittleEndian, binary).is_ok()
}

/// What to call each of a module's kernels: its C++ name where that is unambiguous, and otherwise its symbol.
pub fn source_names(symbols: &[String]) -> Vec<String> {
    let plain: Vec<_> = symbols.iter().map(|symbol| unmangled(symbol).unwrap_or(symbol)).collect();
    let is_unique = |name: &str| plain.iter().filter(|other| **other == name).count() == 1;
    plain
        .iter()
        .zip(symbols)
        .map(|(name, symbol)| if is_unique(name) { name } else { symbol.as_str() }.to_owned())
        .collect()
}

/// The name of a function outside any namespace.
fn unmangled(symbol: &str) -> Option<&str> {
    let rest = symbol.strip_prefix("_Z")?;
    let (length, rest) = rest.split_at(rest.find(|letter: char| !letter.is_ascii_digit())?);
    rest.get(..length.parse().ok()?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn overloads_keep_their_symbols() {
        let symbols = ["_Z5saxpyifPf", "plain", "_Z1fPi", "_Z1fPf", "_ZN1n1kEv", "_Z99short"].map(String::from);
        assert_eq!(source_names(&symbols), ["saxpy", "plain", "_Z1fPi", "_Z1fPf", "_ZN1n1kEv", "_Z99short"]);
    }

    #[test]
    fn only_whole_binaries_reach_the_driver() {
        let fat = [&FAT_MAGIC[..], &[1, 0, 16, 0], &4_u64.to_le_bytes(), &[7; 4]].concat();
        assert!(loadable(&fat).is_ok());
        assert!(loadable(&fat[..19]).unwrap_err().message.contains("cut short"));
        assert_eq!(loadable(b".version 8.0").unwrap(), b".version 8.0\0");
        assert!(loadable(b"").is_err());
        assert!(loadable(&std::fs::read("/proc/self/exe").unwrap()).unwrap_err().message.contains("neither"));
    }
}
