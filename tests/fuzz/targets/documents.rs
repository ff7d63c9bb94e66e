//! A recipe, a form feed and a profile, as far as the checked plan. Without a form feed it is a recipe alone.

#![no_main]

use kernmux_runner::{Dialect, Documents, ErrorKind, Result};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let dialect = if data.len().is_multiple_of(2) { Dialect::Kernmux } else { Dialect::XrtRunner };
    if let Err(error) = read(data, dialect) {
        let message = error.to_string();
        assert_eq!(error.kind(), ErrorKind::Input, "{message}");
        assert!(message.starts_with("recipe") || message.starts_with("profile"), "no file is named: {message}");
    }
});

fn read(data: &[u8], dialect: Dialect) -> Result<Documents> {
    let mut texts = data.splitn(2, |&byte| byte == b'\x0c');
    Documents::parse(texts.next().unwrap_or_default(), texts.next(), dialect)
}
