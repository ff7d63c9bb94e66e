//! Finds the number behind a parameter's typedef, such as `real`. Drivers tell only the name as it was written.
//!
//! The compiler itself is asked: a second build has a kernel for each name, whose required work-group size is the
//! answer.

use std::collections::BTreeSet;

use kernmux_sdk::Result;
use kernmux_sdk::json::{Parameter, ParameterKind, Signature};
use kernmux_sdk::vendor::{AddressSpace, ArgInfo};

use crate::{Input, Language};

const PROBE_PREFIX: &str = "kernmux_type_of_";
const LANES: [&str; 6] = ["", "2", "3", "4", "8", "16"];
/// Number types, with the extension that they need.
const SCALARS: [(&[&str], Option<&str>); 3] = [
    (&["char", "uchar", "short", "ushort", "int", "uint", "long", "ulong", "float"], None),
    (&["double"], Some("cl_khr_fp64")),
    (&["half"], Some("cl_khr_fp16")),
];

/// Completes the `signatures` of a build of `inputs`. If `build` fails on the probe, they stay as they are.
pub fn resolve_typedefs(
    inputs: &[Input],
    signatures: &mut [Signature],
    build: impl FnOnce(Input) -> Result<Vec<Signature>>,
) {
    let [input @ Input { language: Language::OpenClC, .. }] = inputs else { return };
    let parameters = signatures.iter().flat_map(|signature| &signature.parameters);
    let names: BTreeSet<&str> = parameters.filter_map(typedef_name).collect();
    if names.is_empty() {
        return;
    }
    let probes: String = names.into_iter().map(probe).collect();
    let options = input.options.iter().filter(|word| *word != "-Werror").cloned().collect();
    let answers = build(Input { bytes: [&input.bytes, probes.as_bytes()].concat(), options, ..input.clone() });
    let answers = answers.inspect_err(|error| log::info!("typedefs stay unresolved: {error}")).unwrap_or_default();
    for parameter in signatures.iter_mut().flat_map(|signature| &mut signature.parameters) {
        if let Some(type_name) = typedef_name(parameter).and_then(|name| answer(&answers, name)) {
            let space = AddressSpace::Private;
            let Parameter { scalar, lanes, size, alignment, .. } =
                ArgInfo { name: "", type_name: &type_name, space, read_only: false, write_only: false }.into();
            *parameter = Parameter { scalar, lanes, size, alignment, ..parameter.clone() };
        }
    }
}

/// The name of the type that a parameter has or points at, if that may stand for a number.
fn typedef_name(parameter: &Parameter) -> Option<&str> {
    let name = parameter.type_name.strip_suffix('*').unwrap_or(&parameter.type_name).trim_end();
    let holds_data = matches!(parameter.kind, ParameterKind::Value | ParameterKind::Buffer | ParameterKind::Local);
    let is_identifier = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    (holds_data && is_identifier && parameter.scalar.is_none() && !["", "void", "bool"].contains(&name)).then_some(name)
}

/// A number type that a typedef may stand for.
struct Candidate {
    type_name: String,
    extension: Option<&'static str>,
    /// The work-group size by which a probe tells it. A size of 1 means no candidate.
    size: u64,
}

fn candidates() -> impl Iterator<Item = Candidate> {
    let scalars = SCALARS.into_iter().flat_map(|(names, extension)| names.iter().map(move |name| (name, extension)));
    let types = scalars.flat_map(|(name, extension)| LANES.map(|lanes| (format!("{name}{lanes}"), extension)));
    types.zip(2..).map(|((type_name, extension), size)| Candidate { type_name, extension, size })
}

/// The source of a kernel that tells which candidate `name` is.
fn probe(name: &str) -> String {
    let under = |extension: Option<&str>, line: String| match extension {
        Some(extension) => format!("#ifdef {extension}\n{line}\n#endif\n"),
        None => line + "\n",
    };
    let extensions = SCALARS.into_iter().filter_map(|(_, extension)| extension);
    let pragmas: String =
        extensions.map(|it| under(Some(it), format!("#pragma OPENCL EXTENSION {it} : enable"))).collect();
    let test = |Candidate { type_name, extension, size }| {
        under(extension, format!("__builtin_types_compatible_p({name}, {type_name}) ? {size} :"))
    };
    let tests: String = candidates().map(test).collect();
    let attribute = format!("__attribute__((reqd_work_group_size((\n{tests}1), 1, 1)))");
    format!("\n{pragmas}__kernel {attribute} void {PROBE_PREFIX}{name}(int unused) {{}}\n")
}

fn answer(probes: &[Signature], name: &str) -> Option<String> {
    let probe = probes.iter().find(|probe| probe.name.strip_prefix(PROBE_PREFIX) == Some(name))?;
    let [size, ..] = probe.required_local_size?;
    candidates().find(|candidate| candidate.size == size).map(|candidate| candidate.type_name)
}
