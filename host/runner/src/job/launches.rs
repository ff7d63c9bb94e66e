//! Matches a run's constants and sizes with its kernel's signature. This needs no device.

use kernmux_runtime::json::{Parameter, ParameterKind};
use kernmux_runtime::{Argument, WorkRange};

use crate::data::{Dtype, Number};
use crate::error::refuse;
use crate::plan::{Plan, Run, Value, work_range};
use crate::{Options, Result};

/// What the runtime takes for a value that is not a buffer. `keeps_signs` says that `parameter`'s sign is to be trusted.
pub(crate) fn plain_argument(value: &Value, parameter: Option<&Parameter>, keeps_signs: bool) -> Result<Argument> {
    Ok(match value {
        Value::Buffer(_) => Argument::Unset,
        Value::Local(bytes) => Argument::Local(*bytes),
        Value::Null => Argument::Null,
        Value::Sampler(sampler) => Argument::Sampler(*sampler),
        Value::Int(value) => Argument::bytes(integer(*value, parameter, keeps_signs)?),
        Value::Typed(dtype, bytes) => {
            let mut bytes = bytes.clone();
            let packed = parameter.and_then(|parameter| parameter.size) == Some(bytes.len() as u64);
            if bytes.len() == 3 * dtype.size() && !packed {
                bytes.resize(4 * dtype.size(), 0);
            }
            Argument::Value { bytes, scalar: Some(dtype.scalar()) }
        }
        Value::Bytes(bytes) => Argument::bytes(bytes.clone()),
        Value::Text(_) => refuse!("only a CPU function takes a `string`"),
    })
}

/// An `int` in the width of its parameter, or in 32 bits.
pub(super) fn integer(value: i128, parameter: Option<&Parameter>, keeps_signs: bool) -> Result<Vec<u8>> {
    let parameter = parameter.filter(|parameter| parameter.kind == ParameterKind::Value);
    let width = match parameter.map(|parameter| (parameter, Dtype::of(parameter))) {
        Some((Parameter { name, type_name, lanes, .. }, Some(dtype))) => {
            if dtype.is_float() || lanes.is_some() {
                refuse!("an `int` does not fit `{type_name} {name}`; give the constant the type `{dtype}`");
            }
            if keeps_signs {
                return dtype
                    .encode(&[Number::Integer(value)])
                    .map_err(|error| error.about(format_args!("`{type_name} {name}`")));
            }
            dtype.size()
        }
        Some((&Parameter { size: Some(size @ (1 | 2 | 8)), .. }, None)) => size as usize,
        _ => 4,
    };
    let count = 1i128 << (8 * width);
    if !(-count / 2..count).contains(&value) {
        let name = parameter.map(|it| format!("`{} {}`: ", it.type_name, it.name)).unwrap_or_default();
        refuse!(
            "{name}{value} does not fit {} bits; if the parameter is wider, give the constant a type such as `u64`",
            8 * width
        );
    }
    Ok(value.to_le_bytes()[..width].to_vec())
}

/// The range of each run, with the local size that `options` ask for.
pub(crate) fn ranges(plan: &Plan, options: &Options) -> Result<Vec<Option<WorkRange>>> {
    let Some(local) = &options.overrides.local_size else { return Ok(plan.runs.iter().map(|run| run.range).collect()) };
    let name = options.overrides.local_size_run.as_deref();
    let is_chosen = |run: &Run| {
        name.is_none_or(|name| name == run.name || name == plan.target_name(run))
            && run.range.is_some_and(|range| range.sizes().dimensions as usize == local.len())
    };
    if !plan.runs.iter().any(is_chosen) {
        let named = name.map(|name| format!(" named `{name}`")).unwrap_or_default();
        refuse!("{}: no run{named} has as many dimensions as the local size {local:?}", plan.recipe.name());
    }
    let range = |(at, run): (usize, &Run)| match run.range.filter(|_| is_chosen(run)) {
        Some(range) => {
            let resized = work_range(&range.sizes().global[..local.len()], local, &range.sizes().offset[..local.len()]);
            resized.map(Some).map_err(|error| plan.in_recipe(format_args!("execution.runs[{at}]"), error))
        }
        None => Ok(run.range),
    };
    plan.runs.iter().enumerate().map(range).collect()
}

#[cfg(test)]
mod tests {
    use kernmux_runtime::json::Scalar;

    use super::*;

    #[test]
    fn an_int_takes_its_parameters_width_and_must_fit() {
        let of = |scalar| Parameter { kind: ParameterKind::Value, scalar: Some(scalar), ..Parameter::default() };
        assert_eq!(integer(-1, Some(&of(Scalar::I64)), true).unwrap(), [0xff; 8]);
        assert_eq!(integer(-1, Some(&of(Scalar::U8)), false).unwrap(), [0xff]);
        assert_eq!(integer(0xdead_beef, None, true).unwrap(), [0xef, 0xbe, 0xad, 0xde]);
        for (value, parameter) in
            [(-1, Some(of(Scalar::U8))), (128, Some(of(Scalar::I8))), (1, Some(of(Scalar::F32))), (1 << 32, None)]
        {
            assert!(integer(value, parameter.as_ref(), true).is_err(), "{value} for {parameter:?}");
        }
    }
}
