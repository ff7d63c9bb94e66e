//! Renumbers SPIR's address spaces as NVPTX's. LLVM's C API cannot change the type of a value, but its text can.
//!
//! Constant memory becomes global memory, which has no 64 KiB limit, and a generic pointer becomes the default kind.

const CAST: &str = "addrspacecast";
const RENAMED: [(&str, &str); 2] = [(" addrspace(2)", " addrspace(1)"), (" addrspace(4)", "")];

/// The IR `text` in NVPTX's address spaces.
pub fn for_nvptx(text: &str) -> String {
    let rewrite = |(index, piece): (usize, &str)| match index % 2 {
        0 => RENAMED.iter().fold(piece.to_owned(), |piece, (from, to)| piece.replace(from, to)),
        _ => piece.to_owned(),
    };
    // A quote inside a string is always escaped, so every other piece is code.
    let line = |line: &str| with_valid_casts(line.split('"').enumerate().map(rewrite).collect::<Vec<_>>().join("\""));
    text.lines().filter(|line| !line.starts_with("target ")).map(|code| line(code) + "\n").collect()
}

/// A cast between two spaces that are now one must be a `bitcast`.
fn with_valid_casts(mut line: String) -> String {
    let is_code = |at: &usize| line[..*at].matches('"').count().is_multiple_of(2);
    let casts: Vec<_> = line.match_indices(CAST).map(|(at, _)| at).filter(is_code).collect();
    for at in casts.into_iter().rev() {
        if joins_one_space(&line[at + CAST.len()..]) == Some(true) {
            line.replace_range(at..at + CAST.len(), "bitcast");
        }
    }
    line
}

/// `operands` is ` TYPE VALUE to TYPE...`, in brackets if the cast is a constant.
fn joins_one_space(operands: &str) -> Option<bool> {
    let operands = operands.strip_prefix(' ')?;
    let operands = operands.strip_prefix('(').unwrap_or(operands);
    let (mut depth, mut quoted) = (0, false);
    let (to, _) = operands.char_indices().find(|&(at, letter)| {
        quoted ^= letter == '"';
        if !quoted {
            depth += i32::from(letter == '(') - i32::from(letter == ')');
        }
        !quoted && depth == 0 && operands[at..].starts_with(" to ")
    })?;
    Some(space_of(operands)? == space_of(&operands[to..])?)
}

/// The address space of the first pointer type in `text`.
fn space_of(text: &str) -> Option<&str> {
    let after = text.split_once("ptr")?.1;
    after.strip_prefix(" addrspace(").map_or(Some("0"), |rest| Some(rest.split_once(')')?.0))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spaces_are_renumbered_and_strings_stay() {
        let cases = [
            (r#"@s = addrspace(2) constant c"a addrspace(2)""#, r#"@s = addrspace(1) constant c"a addrspace(2)""#),
            ("%a = addrspacecast ptr %p to ptr addrspace(4)", "%a = bitcast ptr %p to ptr"),
            (
                "%a = addrspacecast ptr addrspace(3) %p to ptr addrspace(4)",
                "%a = addrspacecast ptr addrspace(3) %p to ptr",
            ),
            (
                "%a = addrspacecast ptr addrspace(4) addrspacecast (ptr addrspace(2) @s to ptr addrspace(4)) to ptr",
                "%a = bitcast ptr addrspacecast (ptr addrspace(1) @s to ptr) to ptr",
            ),
            ("ptr addrspacecast (ptr addrspace(4) null to ptr)", "ptr bitcast (ptr null to ptr)"),
        ];
        for (spir, nvptx) in cases {
            assert_eq!(for_nvptx(spir).trim_end(), nvptx);
        }
    }
}
