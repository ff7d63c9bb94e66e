//! The parameters that every function of a kernel's pipeline takes: all that a work-item can know.

use crate::llvm::{Function, Linkage, Module, Place, Type, Value};

/// What a parameter stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Role {
    /// An argument of the kernel. A struct is passed by address.
    Argument(usize),
    /// A local variable, at this offset in scratch memory.
    StaticLocal(u64),
    /// The field of the launch at this offset.
    Launch(usize),
    /// The work-group's id along a dimension.
    Group(usize),
    /// The local id along a dimension; in a tiled kernel, the global id less its offset.
    Id(usize),
    /// The work-item's place among those that share a block of [`Role::Items`].
    Lane,
    /// How many do. It becomes a constant once it is chosen.
    Width,
    /// The block that holds those work-items' private memory.
    Items,
    /// The uniform values that the previous barrier region left.
    Kept,
    /// Where to leave them for the next.
    Keeping,
    /// Where a region may leave the first id from which on the rest of a row has nothing to do.
    Limit,
    /// The thread's own copies of the buffers that the kernel only adds to.
    Tallies,
    /// The thread's marker counters.
    Counters,
}

/// What is known of the memory that a parameter reaches, from least to most.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reach {
    /// Nothing, or it is not a pointer.
    Any,
    /// No other parameter reaches it.
    Exclusive,
    /// Nor does it change during the call.
    Constant,
}

#[derive(Clone, Copy)]
pub struct Parameter {
    pub role: Role,
    pub ty: Type,
    pub reach: Reach,
}

#[derive(Default)]
pub struct Frame {
    pub parameters: Vec<Parameter>,
}

impl Frame {
    pub fn add(&mut self, role: Role, ty: Type, reach: Reach) {
        self.parameters.push(Parameter { role, ty, reach });
    }

    pub fn index(&self, role: Role) -> usize {
        self.parameters.iter().position(|parameter| parameter.role == role).expect("the frame has that role")
    }

    /// The parameter of `function` that has a role.
    pub fn get(&self, function: Function, role: Role) -> Value {
        function.parameters()[self.index(role)]
    }

    /// A function that takes these parameters, and is to be inlined.
    pub fn declare(&self, module: &Module, name: &str) -> Function {
        let types: Vec<Type> = self.parameters.iter().map(|parameter| parameter.ty).collect();
        let function = module.add_function(name, Type::function(Type::void(), &types));
        function.value().set_linkage(Linkage::LLVMInternalLinkage);
        function.add_attribute(Place::Function, "alwaysinline", 0);
        for (value, parameter) in function.parameters().into_iter().zip(&self.parameters) {
            value.set_name(&format!("{:?}", parameter.role).to_lowercase().replace('(', ".").replace(')', ""));
        }
        self.promise(function, Some(Reach::Constant));
        function
    }

    /// Tells LLVM about the parameters of which at `least` so much is known, and takes that back for the others.
    pub fn promise(&self, function: Function, least: Option<Reach>) {
        for (index, parameter) in self.parameters.iter().enumerate() {
            let place = Place::Parameter(index);
            let is_chosen = least.is_some_and(|least| parameter.reach >= least);
            for (name, needs) in [("noalias", Reach::Exclusive), ("readonly", Reach::Constant)] {
                match is_chosen && parameter.reach >= needs {
                    true => function.add_attribute(place, name, 0),
                    false => function.remove_attribute(place, name),
                }
            }
        }
    }
}

/// Hands out aligned offsets in a piece of memory.
#[derive(Clone, Copy, Default)]
pub struct Fields {
    end: u64,
    alignment: u64,
}

impl Fields {
    pub fn add(&mut self, size: u64, alignment: u64) -> u64 {
        self.alignment = self.alignment.max(alignment);
        let offset = self.end.next_multiple_of(alignment);
        self.end = offset + size;
        offset
    }

    /// The size of them all, padded so that several such pieces can lie end to end.
    pub fn bytes(&self) -> u64 {
        self.end.next_multiple_of(self.alignment.max(1))
    }
}
