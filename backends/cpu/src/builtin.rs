//! The kernels that need no executable. They ignore the launch's range.

use kernmux_sdk::json::{Parameter, ParameterKind, Scalar, Signature};
use kernmux_sdk::{Argument, BufferRange, Error, Result};

use crate::device::CpuDevice;
use crate::memory::Address;
use crate::sgemm::Sgemm;
use crate::step::Action;
use crate::transfer::Transfer;

type Range = BufferRange<CpuDevice>;

#[derive(Clone, Copy)]
pub enum Builtin {
    /// `nop()`.
    Nop,
    /// `copy(source, destination)`: all of `source`.
    Copy,
    /// `sgemm(m, n, k, a, b, c)`: row-major `c = a * b`.
    Sgemm,
}

impl Builtin {
    pub const ALL: [Builtin; 3] = [Self::Nop, Self::Copy, Self::Sgemm];

    pub fn find(name: &str) -> Result<Self> {
        Self::ALL.into_iter().find(|builtin| builtin.signature().name == name).ok_or_else(|| {
            let names = Self::ALL.map(|builtin| builtin.signature().name).join(", ");
            Error::missing_kernel(format!("the CPU has no built-in kernel `{name}`; it has: {names}"))
        })
    }

    pub fn signature(self) -> Signature {
        let (name, parameters) = match self {
            Self::Nop => ("nop", vec![]),
            Self::Copy => ("copy", vec![pointer("source", None, true), pointer("destination", None, false)]),
            Self::Sgemm => {
                let matrix = |name| pointer(name, Some(Scalar::F32), name != "c");
                ("sgemm", ["m", "n", "k"].map(integer).into_iter().chain(["a", "b", "c"].map(matrix)).collect())
            }
        };
        Signature { name: name.to_owned(), parameters, ..Signature::default() }
    }

    /// Checks the arguments, since no built-in kernel may fault.
    pub fn prepare(self, arguments: &[Argument<CpuDevice>], threads: usize) -> Result<Action> {
        use Argument::{Buffer, Value};
        match (self, arguments) {
            (Self::Nop, _) => Ok(Action::Nothing),
            (Self::Copy, [Buffer(source), Buffer(destination)]) => {
                check_size("copy", "destination", destination, source.size.into())?;
                check_apart("copy", ("source", source), ("destination", destination))?;
                Ok(Action::Transfer(Transfer::copy(Address::of(source), Address::of(destination), source.size)))
            }
            (Self::Sgemm, [Value(m), Value(n), Value(k), Buffer(a), Buffer(b), Buffer(c)]) => {
                let [m, n, k] = [dimension("m", m)?, dimension("n", n)?, dimension("k", k)?];
                for (name, matrix, elements) in [("a", a, m * k), ("b", b, k * n), ("c", c, m * n)] {
                    check_size("sgemm", name, matrix, elements as u128 * size_of::<f32>() as u128)?;
                }
                check_apart("sgemm", ("a", a), ("c", c))?;
                check_apart("sgemm", ("b", b), ("c", c))?;
                Ok(Action::Sgemm(Sgemm::new([m, n, k], threads), [a, b, c].map(Address::of)))
            }
            _ => Err(Error::invalid_value(format!("the built-in `{}` takes no null buffer", self.signature().name))),
        }
    }
}

fn integer(name: &str) -> Parameter {
    Parameter { kind: ParameterKind::Value, type_name: "int".to_owned(), ..of_type(name, Some(Scalar::I32)) }
}

fn pointer(name: &str, scalar: Option<Scalar>, read_only: bool) -> Parameter {
    let type_name = if scalar.is_some() { "float*" } else { "void*" }.to_owned();
    Parameter { kind: ParameterKind::Buffer, type_name, read_only, ..of_type(name, scalar) }
}

fn of_type(name: &str, scalar: Option<Scalar>) -> Parameter {
    let size = scalar.map(|scalar| scalar.bytes() as u64);
    Parameter { name: name.to_owned(), scalar, size, alignment: size, ..Parameter::default() }
}

fn dimension(name: &str, bytes: &[u8]) -> Result<usize> {
    let value = bytes.try_into().map(i32::from_ne_bytes);
    let value = value.map_err(|_| Error::invalid_value(format!("sgemm: `{name}` must be an int")))?;
    value.try_into().map_err(|_| Error::invalid_value(format!("sgemm: `{name}` is {value}, and must not be negative")))
}

fn check_size(kernel: &str, name: &str, range: &Range, needed: u128) -> Result<()> {
    if u128::from(range.size) < needed {
        return Err(Error::invalid_value(format!("{kernel}: `{name}` has {} bytes, and needs {needed}", range.size)));
    }
    Ok(())
}

fn check_apart(kernel: &str, (input_name, input): (&str, &Range), (output_name, output): (&str, &Range)) -> Result<()> {
    let [input_start, output_start] = [input, output].map(|range| Address::of(range).pointer().addr() as u64);
    if input_start < output_start + output.size && output_start < input_start + input.size {
        return Err(Error::invalid_value(format!("{kernel}: `{output_name}` overlaps `{input_name}`")));
    }
    Ok(())
}
