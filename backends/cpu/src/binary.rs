//! What a CPU binary says about itself, which is read before any of it is loaded.

use kernmux_codegen_client::cpu_binary::{self, KernelEntry, Manifest};
use kernmux_sdk::{Error, Result};
use object::read::elf::ElfFile64;
use object::{Endianness, Object, ObjectSection};

pub fn read_manifest(binary: &[u8]) -> Result<Manifest> {
    let foreign = |cause: &dyn std::fmt::Display| Error::invalid_binary(format!("not a kernmux CPU binary: {cause}"));
    let anothers = |cause: &dyn std::fmt::Display| {
        foreign(&format_args!(
            "{cause}; if it is for another device, `kernmux devices` shows whether that plugin loads"
        ))
    };
    let file = ElfFile64::<Endianness>::parse(binary).map_err(|cause| anothers(&cause))?;
    let section = file.section_by_name(cpu_binary::MANIFEST_SECTION).ok_or_else(|| anothers(&"it has no manifest"))?;
    let json = section.data().map_err(|cause| foreign(&cause))?;
    let manifest = Manifest::from_section(json)?;
    let is_sound = |kernel: &KernelEntry| {
        kernel.width > 0 && kernel.lane_dimension < 3 && !kernel.tile.is_some_and(|tile| tile.contains(&0))
    };
    if !manifest.kernels.iter().all(is_sound) {
        return Err(foreign(&"its manifest is damaged"));
    }
    Ok(manifest)
}
