//! Keeps `include/kernmux.h` in step with the crate. `make generate` rewrites it.

use std::path::Path;

const CRATE: &str = env!("CARGO_MANIFEST_DIR");

const ENTRY: &str = r#"#ifdef __cplusplus
extern "C"
#endif
// Opens a plugin. It must be cheap, and start no driver. Both tables last as long as the process.
__attribute__((visibility("default"))) const KernmuxPluginV1 *kernmux_plugin_entry(const KernmuxHostV1 *host);

"#;

fn generate() -> String {
    let config = cbindgen::Config::from_file(Path::new(CRATE).join("cbindgen.toml")).unwrap();
    let builder = cbindgen::Builder::new().with_config(config).with_src(Path::new(CRATE).join("src/lib.rs"));
    let mut header = Vec::new();
    builder.generate().unwrap().write(&mut header);
    let mut header: String = String::from_utf8(header).unwrap().lines().map(|line| tidy(line) + "\n").collect();
    header.insert_str(header.rfind("#endif").unwrap(), ENTRY);
    header
}

/// Gives constants C's capitals, and takes rustdoc's links out of comments.
fn tidy(line: &str) -> String {
    if let Some((name, value)) = line.strip_prefix("#define Kernmux").and_then(|rest| rest.split_once(' ')) {
        let suffix = if value.parse::<u64>().is_ok_and(|value| value > u32::MAX.into()) { "ull" } else { "" };
        return format!("#define KERNMUX_{} {value}{suffix}", capitals(name));
    }
    let mut line = line.to_owned();
    while let Some(start) = line.find("(crate::") {
        line.replace_range(start..=start + line[start..].find(')').unwrap(), "");
    }
    line.replace("[`", "`").replace("`]", "`")
}

fn capitals(name: &str) -> String {
    let starts_word = |at: usize| at > 0 && name.as_bytes()[at - 1].is_ascii_lowercase();
    let words = name.char_indices().flat_map(|(at, letter)| {
        (letter.is_ascii_uppercase() && starts_word(at)).then_some('_').into_iter().chain([letter])
    });
    words.collect::<String>().to_uppercase()
}

#[test]
fn header_matches_the_crate() {
    let (path, generated) = (Path::new(CRATE).join("include/kernmux.h"), generate());
    if std::env::var_os("KERNMUX_BLESS").is_some() {
        std::fs::write(&path, &generated).unwrap();
    }
    let current = std::fs::read_to_string(&path).unwrap();
    assert!(current == generated, "{} is stale; run `make generate`", path.display());
}

#[test]
fn header_is_clean_c_and_cpp() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("kernmux.h");
    std::fs::write(&path, generate()).unwrap();
    for language in [["c", "-std=c99"], ["c++", "-std=c++17"]] {
        let mut compiler = std::process::Command::new("cc");
        compiler.args(["-fsyntax-only", "-Wall", "-Wextra", "-pedantic", "-Werror", "-x"]).args(language).arg(&path);
        assert!(compiler.status().unwrap().success(), "{language:?}");
    }
}
