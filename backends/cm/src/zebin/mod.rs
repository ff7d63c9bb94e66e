//! Reads kernels from a zebin: Intel's GPU binary, an ELF file that describes its kernels in the section `.ze_info`.

mod info;
#[cfg(test)]
pub(crate) mod tests;

use kernmux_sdk::json::Signature;
use kernmux_sdk::{Error, Result};
use object::LittleEndian;
use object::elf::{FileHeader64, SHT_SYMTAB};
use object::read::archive::ArchiveFile;
use object::read::elf::{FileHeader, SectionHeader, Sym};

pub use info::parse_ze_info;

const MACHINE_INTEL_GT: u16 = 205;
/// The ELF type of the older format, whose description is made of patch tokens.
const TYPE_PATCH_TOKENS: u16 = 0xff04;

/// What a zebin says of one kernel.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Kernel {
    /// Its name and parameters.
    pub signature: Signature,
    /// How many work-items share a hardware thread.
    pub simd_size: u64,
    /// The local memory that it declares.
    pub local_memory_bytes: u64,
    /// The parameters that it reaches through a surface, with 32-bit offsets.
    pub surfaces: Vec<usize>,
    /// It prints, or may use the program's global variables, so its arguments are not all that it touches.
    pub has_hidden_effects: bool,
}

impl Kernel {
    /// Whether it is a CM kernel, whose work-item is a whole hardware thread.
    pub fn is_cm(&self) -> bool {
        self.simd_size == 1
    }
}

/// Whether `binary` is for an Intel GPU: a zebin, a patch-token binary, or an archive of those.
pub fn is_gpu_binary(binary: &[u8]) -> bool {
    members(binary).into_iter().filter_map(header).any(|header| {
        header.e_machine(LittleEndian) == MACHINE_INTEL_GT || header.e_type(LittleEndian) == TYPE_PATCH_TOKENS
    })
}

/// Whether `binary` is in the older format, which says nothing that we can read about its kernels.
pub fn is_patch_tokens(binary: &[u8]) -> bool {
    header(binary).is_some_and(|header| header.e_type(LittleEndian) == TYPE_PATCH_TOKENS)
}

/// The kernels of a zebin, or of the first zebin in an archive. `None` for any other binary.
pub fn kernels(binary: &[u8]) -> Result<Option<Vec<Kernel>>> {
    let Some((header, data)) = first_zebin(binary) else { return Ok(None) };
    read(header, data).map(Some).map_err(|cause| Error::invalid_binary(format!("the zebin is damaged: {cause}")))
}

fn read(header: &FileHeader64<LittleEndian>, data: &[u8]) -> Result<Vec<Kernel>, Box<dyn std::error::Error>> {
    let sections = header.sections(LittleEndian, data)?;
    let find = |name: &str| sections.section_by_name(LittleEndian, name.as_bytes()).map(|(_, section)| section);
    // The compiler leaves the section out when there are no kernels.
    let Some(info) = find(".ze_info") else { return Ok(Vec::new()) };
    let text = info.data(LittleEndian, data)?;
    let mut kernels = parse_ze_info(text).map_err(|cause| format!(".ze_info: {cause}"))?;
    let has_globals = find(".data.global").or(find(".bss.global")).is_some();
    kernels.iter_mut().for_each(|kernel| kernel.has_hidden_effects |= has_globals);
    Ok(kernels)
}

/// A function that a zebin calls and does not define. The compiler leaves those for a later link, without a word.
pub fn undefined_function(binary: &[u8]) -> Option<String> {
    let (header, data) = first_zebin(binary)?;
    let symbols = header.sections(LittleEndian, data).ok()?.symbols(LittleEndian, data, SHT_SYMTAB).ok()?;
    let undefined = symbols.iter().filter(|symbol| symbol.is_undefined(LittleEndian));
    let mut names = undefined.filter_map(|symbol| str::from_utf8(symbols.symbol_name(LittleEndian, symbol).ok()?).ok());
    // The driver itself supplies reserved names, and its own.
    names.find(|name| !(name.is_empty() || name.starts_with("__") || name.starts_with("INTEL"))).map(Into::into)
}

fn first_zebin(binary: &[u8]) -> Option<(&FileHeader64<LittleEndian>, &[u8])> {
    let mut headers = members(binary).into_iter().filter_map(|data| Some((header(data)?, data)));
    headers.find(|(header, _)| header.e_machine(LittleEndian) == MACHINE_INTEL_GT)
}

fn header(data: &[u8]) -> Option<&FileHeader64<LittleEndian>> {
    FileHeader64::parse(data).ok()
}

fn members(binary: &[u8]) -> Vec<&[u8]> {
    match ArchiveFile::parse(binary) {
        Ok(archive) => archive.members().map_while(|member| member.ok()?.data(binary).ok()).collect(),
        Err(_) => vec![binary],
    }
}
