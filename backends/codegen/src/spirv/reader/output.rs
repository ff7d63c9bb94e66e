//! The IR text as it grows: definitions, the declarations they need, and debug metadata.

use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexSet;

use super::Translation;
use crate::spir::HEADER;

#[derive(Default)]
pub struct Output {
    definitions: String,
    /// Names taken by the module's own functions and variables.
    symbols: IndexSet<String>,
    declarations: BTreeMap<String, String>,
    metadata: Vec<String>,
    warnings: BTreeSet<String>,
}

impl Output {
    pub fn define(&mut self, text: &str) {
        self.definitions.push_str(text);
        self.definitions.push('\n');
    }

    /// Takes `wanted` as a symbol, with a number added if it is in use.
    pub fn claim(&mut self, wanted: &str) -> String {
        let mut name = wanted.to_owned();
        while !self.symbols.insert(name.clone()) {
            name = format!("{wanted}.{}", self.symbols.len() + name.len());
        }
        name
    }

    /// Declares an external function once, unless the module defines it.
    pub fn declare(&mut self, symbol: &str, declaration: impl FnOnce() -> String) {
        if !self.symbols.contains(symbol) {
            self.declarations.entry(symbol.to_owned()).or_insert_with(declaration);
        }
    }

    pub fn warn(&mut self, warning: &str) {
        self.warnings.insert(warning.to_owned());
    }

    /// Describes a function to the debugger, and returns the number of that node.
    pub fn subprogram(&mut self, name: &str, file: &str, line: u32) -> usize {
        let file = format!("!DIFile(filename: {}, directory: \"\")", quoted(file));
        if self.metadata.is_empty() {
            self.metadata.push(format!(
                "distinct !DICompileUnit(language: DW_LANG_OpenCL, file: {file}, emissionKind: LineTablesOnly)"
            ));
            self.metadata.push("!{i32 2, !\"Debug Info Version\", i32 3}".into());
        }
        self.metadata.push(format!(
            "distinct !DISubprogram(name: {}, file: {file}, line: {line}, scopeLine: {line}, \
             type: !DISubroutineType(types: !{{}}), spFlags: DISPFlagDefinition, unit: !0)",
            quoted(name)
        ));
        self.metadata.len() - 1
    }

    pub fn finish(self) -> Translation {
        let mut ir = format!("{HEADER}\n{}", self.definitions);
        ir.extend(self.declarations.values().map(|declaration| format!("{declaration}\n")));
        if !self.metadata.is_empty() {
            ir.push_str("\n!llvm.dbg.cu = !{!0}\n!llvm.module.flags = !{!1}\n");
            ir.extend(self.metadata.iter().enumerate().map(|(number, node)| format!("!{number} = {node}\n")));
        }
        Translation { ir, warnings: self.warnings.into_iter().collect() }
    }
}

/// An LLVM string literal.
pub fn quoted(text: &str) -> String {
    let escape = |byte: u8| match byte {
        b' '..=b'~' if !b"\"\\".contains(&byte) => char::from(byte).to_string(),
        _ => format!("\\{byte:02X}"),
    };
    format!("\"{}\"", text.bytes().map(escape).collect::<String>())
}

/// A name as it follows `@` or `%`, quoted only if it must be.
pub fn identifier(name: &str) -> String {
    let plain = |c: char| c.is_ascii_alphanumeric() || "_.$".contains(c);
    if name.chars().all(plain) && name.starts_with(|c: char| !c.is_ascii_digit()) { name.into() } else { quoted(name) }
}
