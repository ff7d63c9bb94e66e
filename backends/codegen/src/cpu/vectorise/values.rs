//! The forms that a value takes in the vector function, and the variables that carry them between blocks.

use indexmap::IndexMap;

use super::{Mask, Vectoriser};
use crate::analysis::{Agreement, Level, Linear, Spread};
use crate::llvm::{Opcode, Type, Value};

/// A value of the scalar function. Its [`Spread`] says which parts there are.
#[derive(Clone, Default)]
pub struct Lanes {
    /// A uniform value, or the base of a linear one.
    pub scalar: Option<Value>,
    /// Whether a guarded linear value is linear this time.
    pub guard: Option<Value>,
    /// For a varying or guarded value, a vector of lanes for each number or pointer in it.
    pub vectors: Vec<Value>,
}

impl Lanes {
    fn parts(&self) -> impl Iterator<Item = Value> {
        self.scalar.into_iter().chain(self.guard).chain(self.vectors.iter().copied())
    }

    fn map(&self, change: impl Fn(Value) -> Value) -> Lanes {
        let vectors = self.vectors.iter().copied().map(&change).collect();
        Lanes { scalar: self.scalar.map(&change), guard: self.guard.map(&change), vectors }
    }
}

/// The `alloca`s for each part of a value.
#[derive(Default)]
pub struct Variables {
    /// For results that are used outside their block.
    results: IndexMap<Value, Lanes>,
    /// For what each phi will be when its block is entered.
    arrivals: IndexMap<Value, Lanes>,
    /// Those that hold nothing of use when a round of each level begins.
    stale: IndexMap<Level, Vec<Value>>,
}

impl Vectoriser<'_> {
    pub(super) fn declare_variables(&mut self) {
        let flow = &self.divergence.flow;
        for (number, &block) in flow.blocks.iter().enumerate() {
            let level = flow.level(number);
            for value in block.instructions() {
                if value.users().iter().any(|user| user.block() != block || user.is(Opcode::LLVMPHI)) {
                    let variables = self.new_variables(value, level);
                    self.variables.results.insert(value, variables);
                }
                if value.is(Opcode::LLVMPHI) {
                    let variables =
                        self.new_variables(value, if flow.is_header(number) { flow.parent(number) } else { level });
                    self.variables.arrivals.insert(value, variables);
                }
            }
        }
    }

    fn new_variables(&mut self, value: Value, level: Level) -> Lanes {
        let spread = self.divergence.spread(value);
        let guarded = spread.linear().is_some_and(|form| form.guarded);
        let leaves = if guarded || spread == Spread::Varying { value.ty().leaves() } else { Vec::new() };
        let variables = Lanes {
            scalar: spread.linear().map(|_| self.build.variable(value.ty())),
            guard: guarded.then(|| self.build.variable(Type::int(1))),
            vectors: leaves.into_iter().map(|leaf| self.build.variable(leaf.vector(self.width))).collect(),
        };
        self.variables.stale.entry(level).or_default().extend(variables.parts());
        variables
    }

    /// Skipped blocks would otherwise make the last round's values look live, and cost registers.
    pub(super) fn forget_last_round(&self, level: Level) {
        for &variable in self.variables.stale.get(&level).into_iter().flatten() {
            self.build.store(variable.allocated_type().poison(), variable);
        }
    }

    pub(super) fn define(&mut self, value: Value, lanes: Lanes) {
        if let Some(variables) = self.variables.results.get(&value) {
            variables.parts().zip(lanes.parts()).for_each(|(variable, part)| _ = self.build.store(part, variable));
        }
        self.current.insert(value, lanes);
    }

    pub(super) fn define_phi(&mut self, phi: Value) {
        self.define(phi, self.variables.arrivals[&phi].map(|variable| self.build.read(variable)));
    }

    fn part(&self, value: Value, pick: impl Fn(&Lanes) -> Option<Value>) -> Option<Value> {
        match self.current.get(&value) {
            Some(lanes) => pick(lanes),
            None => pick(self.variables.results.get(&value)?).map(|variable| self.build.read(variable)),
        }
    }

    /// A uniform value, or the base of a linear one.
    pub(super) fn scalar(&self, value: Value) -> Value {
        match value.is_instruction() {
            true => self.part(value, |lanes| lanes.scalar).expect("the value is not varying"),
            false => self.parameters.get(&value).copied().unwrap_or(value),
        }
    }

    /// Whether a value is linear this time.
    pub(super) fn guard(&self, value: Value) -> Value {
        self.part(value, |lanes| lanes.guard).unwrap_or(Value::bool(self.divergence.spread(value) != Spread::Varying))
    }

    /// Of a value that is not varying.
    pub(super) fn form(&self, value: Value) -> Linear {
        self.divergence.spread(value).linear().expect("the value is not varying")
    }

    pub(super) fn stride(&self, value: Value) -> i64 {
        self.form(value).stride
    }

    /// A vector of lanes for each number or pointer in a value.
    pub(super) fn vectors(&self, value: Value) -> Vec<Value> {
        match self.divergence.spread(value) {
            Spread::Uniform => self.broadcast(self.scalar(value)),
            Spread::Linear(form) if !form.guarded => vec![self.sequence(self.scalar(value), form.stride)],
            _ => (0..).map_while(|leaf| self.part(value, |lanes| lanes.vectors.get(leaf).copied())).collect(),
        }
    }

    /// The lanes of a single number or pointer.
    pub(super) fn vector(&self, value: Value) -> Value {
        self.vectors(value)[0]
    }

    pub(super) fn broadcast(&self, scalar: Value) -> Vec<Value> {
        self.build.leaves(scalar).into_iter().map(|leaf| self.build.splat(leaf, self.width)).collect()
    }

    /// `base`, `base + stride`, and so on.
    pub(super) fn sequence(&self, base: Value, stride: i64) -> Value {
        let steps =
            |ty: Type| Value::vector(&Vec::from_iter((0..self.width as i64).map(|lane| ty.constant(lane * stride))));
        match base.ty().address_space() {
            Some(_) => self.build.offset(base, steps(Type::int(64))),
            None => self.build.add(self.build.splat(base, self.width), steps(base.ty())),
        }
    }

    /// Hands the phis of `to` what the lanes of `mask` bring from `from`. The mask may be empty.
    pub(super) fn cross_edge(&self, from: usize, to: usize, mask: Mask) {
        let flow = &self.divergence.flow;
        // A header's phis have one edge at a time to serve, so nothing there needs keeping.
        let mask = if flow.is_header(to) { Mask::Full } else { mask };
        for phi in flow.blocks[to].phis() {
            let incoming = phi.incoming().into_iter().find(|&(_, block)| block == flow.blocks[from]);
            let (value, variables) = (incoming.expect("a phi covers each edge").0, &self.variables.arrivals[&phi]);
            let put = |part: Value, variable: Value, chosen: Option<Value>| {
                let kept = chosen.map_or(part, |chosen| self.build.select(chosen, part, self.build.read(variable)));
                self.build.store(kept, variable);
            };
            let lanes = mask.partial();
            let taken = lanes.map(|lanes| self.build.any(lanes));
            if let Some(variable) = variables.scalar {
                put(self.scalar(value), variable, taken);
            }
            match variables.guard {
                Some(variable) if lanes.is_some() && self.divergence.meeting(to) != Agreement::Always => {
                    put(Value::bool(false), variable, None);
                }
                Some(variable) => put(self.guard_for_stride(value, self.stride(phi)), variable, taken),
                None => {}
            }
            if !variables.vectors.is_empty() {
                let parts = self.vectors(value).into_iter().zip(&variables.vectors);
                parts.for_each(|(part, &variable)| put(part, variable, lanes));
            }
        }
    }

    /// Whether a value is linear this time, and with this stride.
    pub(super) fn guard_for_stride(&self, value: Value, stride: i64) -> Value {
        if self.stride(value) == stride { self.guard(value) } else { Value::bool(false) }
    }
}

impl Mask {
    pub(super) fn partial(self) -> Option<Value> {
        match self {
            Mask::Full => None,
            Mask::Partial(lanes) => Some(lanes),
        }
    }
}
