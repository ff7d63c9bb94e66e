//! Converts between offsets in a document and paths such as `bindings[2].init`.

use jsonc_parser::ast::Value;
use jsonc_parser::common::Ranged;

use super::node::items;

/// Where the value at `path` starts, or else the nearest value that would hold it.
pub(super) fn offset_of(root: &Value, path: &str) -> usize {
    let mut value = root;
    for step in path.split(['.', '[', ']']).filter(|step| !step.is_empty()) {
        let next = match step.parse::<usize>() {
            Ok(index) => items(value).get(index).copied(),
            Err(_) => value.as_object().and_then(|object| object.get(step)).map(|property| &property.value),
        };
        let Some(next) = next else { break };
        value = next;
    }
    value.start()
}

/// The path of the innermost value that holds `offset`.
pub(super) fn path_to(root: &Value, offset: usize) -> String {
    let holds = |value: &Value| (value.start()..value.end()).contains(&offset);
    let (mut value, mut path) = (root, String::new());
    loop {
        let step = match value {
            Value::Array(array) => {
                array.elements.iter().position(holds).map(|index| (format!("[{index}]"), &array.elements[index]))
            }
            Value::Object(object) => (object.properties.iter().find(|property| holds(&property.value)))
                .map(|property| (format!(".{}", property.name.as_str()), &property.value)),
            _ => None,
        };
        let Some((step, inner)) = step else { return path.trim_start_matches('.').to_owned() };
        path += &step;
        value = inner;
    }
}
