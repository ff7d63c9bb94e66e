//! The state of one function while it is written, and the small steps that all instructions share.

use indexmap::IndexMap;
use spirv::Op;

use crate::spirv::binary::{Id, Operands};
use crate::spirv::error::{Result, invalid};
use crate::spirv::reader::globals::{Global, Globals};
use crate::spirv::reader::mangle::{CType, mangle};
use crate::spirv::reader::module::Module;
use crate::spirv::reader::output::{Output, identifier};
use crate::spirv::reader::types::{Sign, Type};
use crate::spirv::reader::value::{Value, list};

/// An instruction that has a result.
pub struct Operation<'a> {
    pub op: Op,
    pub ty: Type,
    pub id: Id,
    /// The operands after the result's type and id.
    pub operands: Operands<'a>,
}

/// Whether a builtin touches memory or waits for other work-items.
#[derive(Clone, Copy, PartialEq)]
pub enum Effects {
    None,
    Some,
}

/// An argument of an overloaded builtin.
pub struct Argument {
    pub value: Value,
    pub c_type: CType,
}

impl Argument {
    pub fn new(value: Value, sign: Sign) -> Result<Self> {
        Ok(Self { c_type: CType::of(&value.ty, sign)?, value })
    }

    /// A pointer that the builtin declares as pointing to `pointee`, whatever the module says.
    pub fn pointer(value: Value, pointee: &Type, constant: bool) -> Result<Self> {
        Ok(Self { c_type: CType::of(pointee, Sign::Signed)?.behind(value.ty.pointer()?.0, constant), value })
    }
}

pub struct Builder<'a> {
    pub module: &'a Module<'a>,
    pub globals: &'a Globals,
    pub output: &'a mut Output,
    pub contracts: bool,
    /// Vectors that hold a work-item function's three dimensions, with that function's name.
    pub work_item_vectors: IndexMap<Id, &'static str>,
    values: IndexMap<Id, Value>,
    registers: usize,
    /// Variables and whatever else must dominate every block.
    prologue: String,
    block: String,
    scope: Option<usize>,
    location: String,
}

impl<'a> Builder<'a> {
    pub fn new(module: &'a Module<'a>, globals: &'a Globals, output: &'a mut Output, scope: Option<usize>) -> Self {
        Self {
            module,
            globals,
            output,
            contracts: module.allows_contraction(),
            work_item_vectors: IndexMap::new(),
            values: IndexMap::new(),
            registers: 0,
            prologue: String::new(),
            block: String::new(),
            scope,
            location: String::new(),
        }
    }

    pub fn into_prologue(self) -> String {
        self.prologue
    }

    pub fn take_block(&mut self) -> String {
        std::mem::take(&mut self.block)
    }

    /// Sends what `write` writes to the start of the function.
    pub fn in_prologue<T>(&mut self, write: impl FnOnce(&mut Self) -> T) -> T {
        std::mem::swap(&mut self.block, &mut self.prologue);
        let result = write(self);
        std::mem::swap(&mut self.block, &mut self.prologue);
        result
    }

    pub fn set_line(&mut self, line: u32, column: u32) {
        if let Some(scope) = self.scope {
            let column = u16::try_from(column).unwrap_or(0);
            self.location = format!(", !dbg !DILocation(line: {line}, column: {column}, scope: !{scope})");
        }
    }

    pub fn bind(&mut self, id: Id, value: Value) {
        self.values.insert(id, value);
    }

    pub fn value(&mut self, id: Id) -> Result<Value> {
        if let Some(value) = self.values.get(&id) {
            return Ok(value.clone());
        }
        let made = match self.globals.values.get(&id) {
            Some(Global::Value(value)) => return Ok(value.clone()),
            Some(Global::Sampler(flags)) => self.in_prologue(|builder| {
                builder.call("__translate_sampler_initializer", &Type::Sampler, &[Value::int(*flags)], Effects::None)
            }),
            Some(Global::BuiltIn(which, contents, pointer)) => self.in_prologue(|builder| {
                let (value, address) =
                    (builder.built_in(*which, contents)?, builder.emit(pointer, format!("alloca {contents}")));
                builder.statement(format!("store {value}, {address}"));
                Ok(address)
            })?,
            None => return Err(invalid!("%{id} is used where it is not defined")),
        };
        self.bind(id, made.clone());
        Ok(made)
    }

    pub fn operand(&mut self, operands: Operands<'_>, index: usize) -> Result<Value> {
        self.value(operands.word(index)?)
    }

    /// The first `N` operands.
    pub fn first<const N: usize>(&mut self, operands: Operands<'_>) -> Result<[Value; N]> {
        let values = (0..N).map(|index| self.operand(operands, index)).collect::<Result<Vec<_>>>()?;
        values.try_into().map_err(|_| invalid!("too few operands"))
    }

    pub fn all(&mut self, operands: Operands<'_>) -> Result<Vec<Value>> {
        operands.0.iter().map(|&id| self.value(id)).collect()
    }

    pub fn statement(&mut self, text: impl AsRef<str>) {
        self.block.extend(["  ", text.as_ref(), &self.location, "\n"]);
    }

    /// Writes an instruction and names its result, if it has one.
    pub fn emit(&mut self, ty: &Type, text: impl AsRef<str>) -> Value {
        if *ty == Type::Void {
            self.statement(text);
            return Value::undefined(Type::Void);
        }
        self.registers += 1;
        let register = format!("%v{}", self.registers);
        self.statement(format!("{register} = {}", text.as_ref()));
        Value::text(ty.clone(), register)
    }

    /// An instruction of two operands whose result has the type of the first.
    pub fn binary(&mut self, opcode: &str, left: &Value, right: &Value) -> Value {
        self.emit(&left.ty, format!("{opcode} {left}, {}", right.bare()))
    }

    pub fn compare(&mut self, predicate: &str, left: &Value, right: &Value) -> Value {
        self.emit(&left.ty.with_scalar(Type::Bool), format!("{predicate} {left}, {}", right.bare()))
    }

    pub fn is_nonzero(&mut self, value: &Value) -> Value {
        self.compare("icmp ne", value, &Value::zero(value.ty.clone()))
    }

    pub fn cast(&mut self, opcode: &str, value: &Value, ty: &Type) -> Value {
        self.emit(ty, format!("{opcode} {value} to {ty}"))
    }

    /// Widens or narrows an integer, or leaves it alone.
    pub fn resize(&mut self, value: Value, ty: &Type, sign: Sign) -> Result<Value> {
        Ok(match (value.ty.bits()?.cmp(&ty.bits()?), sign) {
            (std::cmp::Ordering::Equal, _) => value,
            (std::cmp::Ordering::Greater, _) => self.cast("trunc", &value, ty),
            (_, Sign::Signed) => self.cast("sext", &value, ty),
            (_, Sign::Unsigned) => self.cast("zext", &value, ty),
        })
    }

    /// Calls an external function by its symbol.
    pub fn call(&mut self, symbol: &str, result: &Type, arguments: &[Value], effects: Effects) -> Value {
        let name = identifier(symbol);
        self.output.declare(symbol, || {
            let parameters = list(arguments.iter().map(|argument| &argument.ty));
            let pure = if effects == Effects::None { " willreturn memory(none)" } else { "" };
            format!("declare spir_func {result} @{name}({parameters}) convergent nounwind{pure}")
        });
        self.emit(result, format!("call spir_func {result} @{name}({})", list(arguments)))
    }

    /// Calls the overload of an OpenCL C builtin that fits the arguments.
    pub fn builtin(&mut self, name: &str, result: &Type, arguments: Vec<Argument>, effects: Effects) -> Value {
        let symbol = mangle(name, arguments.iter().map(|argument| &argument.c_type));
        let values: Vec<Value> = arguments.into_iter().map(|argument| argument.value).collect();
        self.call(&symbol, result, &values, effects)
    }

    /// Calls a builtin without side effects whose integer arguments all have one sign.
    pub fn pure_builtin(&mut self, name: &str, result: &Type, values: &[Value], sign: Sign) -> Result<Value> {
        let arguments = values.iter().map(|value| Argument::new(value.clone(), sign)).collect::<Result<_>>()?;
        Ok(self.builtin(name, result, arguments, Effects::None))
    }

    /// Calls `llvm.NAME`, overloaded on its result. `flags` are empty or start with a space.
    pub fn intrinsic(&mut self, name: &str, flags: &str, result: &Type, arguments: &[Value]) -> Value {
        let symbol = format!("llvm.{name}.{}", result.intrinsic_suffix());
        let parameters = list(arguments.iter().map(|argument| &argument.ty));
        self.output.declare(&symbol, || format!("declare {result} @{symbol}({parameters})"));
        self.emit(result, format!("call{flags} {result} @{symbol}({})", list(arguments)))
    }
}
