//! Matches GPUs with the targets of `ocloc`, without needing `ocloc`.

use std::ops::RangeInclusive;

use kernmux_sdk::json::Machine;

/// Every such device also takes portable SPIR-V, which needs no feature.
const ARCHITECTURE: &str = "spirv64";

/// PCI device ids, and the target names whose binaries run there. The first name is also `cmc`'s.
const PRODUCTS: &[(&[RangeInclusive<u32>], &[&str])] = &[
    (&[0x1600..=0x16ff], &["bdw"]),
    (&[0x1900..=0x19ff], &["skl"]),
    (&[0x5900..=0x59ff], &["kbl"]),
    (&[0x3e00..=0x3eff, 0x9b00..=0x9bff], &["cfl", "whl", "cml"]),
    (&[0x0a84..=0x0a84, 0x5a84..=0x5a85], &["bxt", "apl"]),
    (&[0x3184..=0x3185], &["glk"]),
    (&[0x8a00..=0x8aff], &["icllp"]),
    (&[0x9840..=0x9840], &["lkf"]),
    (&[0x4500..=0x45ff, 0x4e00..=0x4eff], &["ehl", "jsl"]),
    (&[0x9a00..=0x9aff, 0xff20..=0xff20], &["tgllp"]),
    (&[0x4c00..=0x4cff], &["rkl"]),
    (&[0x4680..=0x469f, 0xa780..=0xa78f], &["adls", "adl-s"]),
    (&[0x4620..=0x462f, 0x46a0..=0x46cf, 0xa720..=0xa72f, 0xa7a0..=0xa7af], &["adlp", "adl-p"]),
    (&[0x46d0..=0x46df], &["adln", "adl-n"]),
    (&[0x4905..=0x4909], &["dg1"]),
    (&[0x4f80..=0x4f84, 0x5690..=0x5692, 0x56a0..=0x56a2, 0x56c0..=0x56c0], &["dg2", "acm-g10", "dg2-g10", "ats-m150"]),
    (
        &[0x4f87..=0x4f88, 0x5693..=0x5695, 0x56a5..=0x56a6, 0x56b0..=0x56b1, 0x56c1..=0x56c1],
        &["dg2", "acm-g11", "dg2-g11", "ats-m75"],
    ),
    (&[0x4f85..=0x4f86, 0x5696..=0x5697, 0x56a3..=0x56a4, 0x56b2..=0x56b3], &["dg2", "acm-g12", "dg2-g12"]),
    (&[0x0bd0..=0x0bd0], &["pvc", "pvc-sdv"]),
    (&[0x0bd4..=0x0bdb], &["pvc"]),
    (&[0x7d40..=0x7d40, 0x7d45..=0x7d45, 0x7d55..=0x7d55, 0x7dd5..=0x7dd5], &["mtl"]),
    (&[0x6400..=0x64ff], &["lnl", "lnl-m"]),
    (&[0xe200..=0xe21f], &["bmg", "bmg-g21"]),
];

/// The names of the GPU with this PCI id; none if it is not in the table.
fn names(device_id: u32) -> &'static [&'static str] {
    let product = PRODUCTS.iter().find(|(ids, _)| ids.iter().any(|range| range.contains(&device_id)));
    product.map_or(&[], |(_, names)| names)
}

/// The PCI id as a target, which `ocloc` takes too. It serves GPUs that the table lacks.
pub fn exact_target(device_id: u32) -> String {
    format!("{device_id:#06x}")
}

/// What the GPU with this PCI id runs.
pub fn of_device(device_id: u32) -> Machine {
    let features = names(device_id).iter().map(|&name| name.to_owned()).chain([exact_target(device_id)]).collect();
    Machine { architecture: ARCHITECTURE.into(), features, ..Machine::default() }
}

/// What a binary for one of `ocloc`'s named targets needs.
pub fn of_target(name: &str) -> Machine {
    Machine::new(ARCHITECTURE, &[name])
}

/// The value of `cmc`'s `-march` for a target.
pub fn cmc_architecture(target: &str) -> String {
    let names = match target.strip_prefix("0x").and_then(|digits| u32::from_str_radix(digits, 16).ok()) {
        Some(device_id) => names(device_id),
        None => PRODUCTS.iter().map(|(_, names)| *names).find(|names| names.contains(&target)).unwrap_or_default(),
    };
    names.first().unwrap_or(&target).to_uppercase()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_device_runs_its_own_targets_only() {
        let arc = of_device(0x56a0);
        assert!(arc.runs(&of_target("dg2")) && arc.runs(&of_target("acm-g10")));
        assert!(!arc.runs(&of_target("acm-g11")) && !arc.runs(&of_target("tgllp")));
        assert_eq!(of_device(0x0bad).features, ["0x0bad"]);
    }

    #[test]
    fn cmc_gets_the_family_name() {
        assert_eq!(["0x9a49", "acm-g11", "later"].map(cmc_architecture), ["TGLLP", "DG2", "LATER"]);
    }
}
