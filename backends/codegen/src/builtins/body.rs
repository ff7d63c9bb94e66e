//! Writes the IR text of one function.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::fmt::Display;

use super::types::{Type, VOID};
use super::value::{Operand, Value};

/// A function being written. Its methods take `&self`, so that values can hold it and expressions can nest.
#[derive(Default)]
pub struct Body {
    text: RefCell<String>,
    /// The declarations that it needs, one a line.
    declarations: RefCell<BTreeSet<String>>,
    next_number: Cell<u32>,
    block: Cell<u32>,
}

fn list(items: impl IntoIterator<Item = impl Display>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

impl Body {
    fn fresh_number(&self) -> u32 {
        self.next_number.set(self.next_number.get() + 1);
        self.next_number.get()
    }

    /// A new name for a parameter or a result.
    pub fn register(&self, ty: Type) -> Value<'_> {
        Value { body: self, ty, operand: Operand::Register(self.fresh_number()) }
    }

    /// `value` in every lane of `ty`.
    pub fn integer(&self, ty: Type, value: impl Into<i128>) -> Value<'_> {
        Value { body: self, ty, operand: Operand::Integer(value.into()) }
    }

    /// The result of a function that has none.
    pub fn nothing(&self) -> Value<'_> {
        Value { body: self, ty: VOID, operand: Operand::Poison }
    }

    /// Appends an instruction whose result has the type `ty`.
    pub fn emit(&self, ty: Type, instruction: impl Display) -> Value<'_> {
        let result = if ty == VOID { self.nothing() } else { self.register(ty) };
        let target = if ty == VOID { String::new() } else { format!("{} = ", result.bare()) };
        self.text.borrow_mut().push_str(&format!("  {target}{instruction}\n"));
        result
    }

    /// Calls `llvm.NAME`. The parser declares it, and adds the types to its name.
    pub fn intrinsic(&self, ty: Type, name: &str, arguments: &[Value]) -> Value<'_> {
        self.emit(ty, format_args!("call {ty} @llvm.{name}({})", list(arguments)))
    }

    /// Calls a function that is defined elsewhere.
    pub fn call(&self, ty: Type, name: &str, arguments: &[Value], attributes: &str) -> Value<'_> {
        self.declare(format!("declare {ty} @{name}({}) {attributes}", list(arguments.iter().map(|value| value.ty))));
        self.emit(ty, format_args!("call {ty} @{name}({})", list(arguments)))
    }

    /// Adds a line to the module, once however many functions ask.
    pub fn declare(&self, line: String) {
        self.declarations.borrow_mut().insert(line);
    }

    /// A vector of `lanes` values, or the one value, that `lane` gives.
    pub fn per_lane<'a>(&'a self, lanes: u32, lane: impl FnMut(u32) -> Value<'a>) -> Value<'a> {
        let values: Vec<_> = (0..lanes).map(lane).collect();
        if lanes == 1 {
            return values[0];
        }
        let empty = Value { body: self, ty: values[0].ty.with_lanes(lanes), operand: Operand::Poison };
        let insert = |vector: Value<'a>, (at, value)| {
            self.emit(vector.ty, format_args!("insertelement {vector}, {value}, i32 {at}"))
        };
        values.iter().enumerate().fold(empty, insert)
    }

    fn start_block(&self, number: u32) {
        self.text.borrow_mut().push_str(&format!("b{number}:\n"));
        self.block.set(number);
    }

    fn jump(&self, to: u32) {
        self.emit(VOID, format_args!("br label %b{to}"));
    }

    fn branch(&self, condition: Value, then: u32, otherwise: u32) {
        self.emit(VOID, format_args!("br {condition}, label %b{then}, label %b{otherwise}"));
    }

    /// Runs `arm(true)` or `arm(false)`, as `condition` says.
    pub fn either<'a>(&'a self, condition: Value, arm: impl Fn(bool) -> Value<'a>) -> Value<'a> {
        let [then, otherwise, join] = [(); 3].map(|()| self.fresh_number());
        self.branch(condition, then, otherwise);
        let arms = [(then, true), (otherwise, false)].map(|(block, taken)| {
            self.start_block(block);
            let value = arm(taken);
            self.jump(join);
            (value, self.block.get())
        });
        self.start_block(join);
        let ty = arms[0].0.ty;
        let incoming = list(arms.map(|(value, block)| format!("[{}, %b{block}]", value.bare())));
        if ty == VOID { self.nothing() } else { self.emit(ty, format_args!("phi {ty} {incoming}")) }
    }

    /// Runs `action` if `condition` holds.
    pub fn when<'a>(&'a self, condition: Value, action: impl Fn() -> Value<'a>) -> Value<'a> {
        self.either(condition, |taken| if taken { action() } else { self.nothing() })
    }

    /// Runs `round` for `start`, `start + step` and so on, below `end`.
    pub fn for_range<'a>(
        &'a self,
        [start, end, step]: [Value<'a>; 3],
        round: impl FnOnce(Value<'a>) -> Value<'a>,
    ) -> Value<'a> {
        let [header, inside, latch, exit] = [(); 4].map(|()| self.fresh_number());
        let (before, next) = (self.block.get(), self.register(start.ty));
        self.jump(header);
        self.start_block(header);
        let index = self.emit(
            start.ty,
            format_args!("phi {} [{}, %b{before}], [{}, %b{latch}]", start.ty, start.bare(), next.bare()),
        );
        self.branch(index.less(end), inside, exit);
        self.start_block(inside);
        round(index);
        self.jump(latch);
        self.start_block(latch);
        self.emit(VOID, format_args!("{} = add {index}, {}", next.bare(), step.bare()));
        self.jump(header);
        self.start_block(exit);
        self.nothing()
    }

    /// The finished definition. Its declarations are added to `declarations`.
    pub fn finish(
        &self,
        symbol: &str,
        parameters: &[Value],
        result: Value,
        declarations: &mut BTreeSet<String>,
    ) -> String {
        declarations.append(&mut self.declarations.borrow_mut());
        let returned = if result.ty == VOID { "void".to_owned() } else { result.to_string() };
        let text = self.text.borrow();
        format!("define {} @{symbol}({}) {{\nb0:\n{text}  ret {returned}\n}}\n", result.ty, list(parameters))
    }
}
