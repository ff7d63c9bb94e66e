//! The binary when `ocloc` is absent: a *package* of SPIR-V and the options that the driver is to build it with.
//!
//! The layout is [`MAGIC`], the options, a NUL, and the module.

const MAGIC: &[u8] = b"kernmux level-zero SPIR-V 1\n";

pub fn pack(options: &str, module: &[u8]) -> Vec<u8> {
    [MAGIC, options.as_bytes(), b"\0", module].concat()
}

/// The options and the module, if `binary` is a package.
pub fn unpack(binary: &[u8]) -> Option<(&str, &[u8])> {
    let rest = binary.strip_prefix(MAGIC)?;
    let end = rest.iter().position(|&byte| byte == 0)?;
    Some((str::from_utf8(&rest[..end]).ok()?, &rest[end + 1..]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_package_gives_back_its_parts() {
        assert_eq!(unpack(&pack("-g", b"\0a")), Some(("-g", &b"\0a"[..])));
        assert_eq!(unpack(MAGIC), None);
    }
}
