//! Converts between offsets in a document and paths such as `bindings[2].init`.

use super::node::items;
use super::tree::{Kind, Value};

/// Where the value at `path` starts, or else the nearest value that would hold it.
pub(super) fn offset_of(root: Value, path: &str) -> usize {
    let mut value = root;
    for step in path.split(['.', '[', ']']).filter(|step| !step.is_empty()) {
        let next = match step.parse::<usize>() {
            Ok(index) => items(value).get(index).copied(),
            Err(_) => value.get(step),
        };
        let Some(next) = next else { break };
        value = next;
    }
    value.start()
}

/// The path of the value that starts at `offset`, or of the object that has a key there.
pub(super) fn path_to(root: Value, offset: usize) -> String {
    let (mut value, mut path) = (root, String::new());
    loop {
        let step = match value.kind() {
            Kind::List => {
                let begun = value.elements().take_while(|element| element.start() <= offset);
                begun.enumerate().last().map(|(index, element)| (format!("[{index}]"), element))
            }
            _ => {
                let last = value.members().take_while(|member| member.key_start <= offset).last();
                last.filter(|member| member.key_start < offset).map(|member| (format!(".{}", member.key), member.value))
            }
        };
        let Some((step, inner)) = step else { return path.trim_start_matches('.').to_owned() };
        path += &step;
        value = inner;
    }
}
