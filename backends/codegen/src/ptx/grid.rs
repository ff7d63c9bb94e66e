//! The work-item queries of one variant: constants where its shape knows them, and otherwise the GPU's registers and
//! the `Geometry` parameter.

use std::mem::offset_of;

use kernmux_abi::json::{Shape, Signature};
use kernmux_codegen_client::ptx_binary::{self, Geometry, MAX_GRID, MAX_LOCAL_SIZE, MAX_WORK_GROUP_SIZE};

const WORD: usize = size_of::<u64>();

pub struct Grid<'a> {
    shape: &'a Shape,
    pub local: Option<[u64; 3]>,
    /// The last blocks may reach beyond the global size.
    pub overhangs: bool,
    /// Known only if one grid holds them all.
    groups: Option<[u64; 3]>,
}

impl<'a> Grid<'a> {
    pub fn new(signature: &Signature, shape: &'a Shape, sees_groups: bool) -> Result<Self, String> {
        let is_open = shape.local == Some([0; 3]);
        let given = shape.local.filter(|_| !is_open).or(signature.required_local_size);
        let to_choose_for = shape.global.filter(|_| is_open && given.is_none());
        let local = given.or(to_choose_for.map(|global| match sees_groups {
            true => ptx_binary::dividing_local_size(global, MAX_WORK_GROUP_SIZE),
            false => ptx_binary::overhanging_local_size(global),
        }));
        let fits = |local: &[u64; 3]| {
            (0..3).all(|axis| local[axis] <= MAX_LOCAL_SIZE[axis])
                && local.iter().product::<u64>() <= MAX_WORK_GROUP_SIZE
        };
        if let Some(local) = local.filter(|local| !fits(local)) {
            return Err(format!(
                "{} has the local size {local:?}; a GPU allows {MAX_LOCAL_SIZE:?}, and {MAX_WORK_GROUP_SIZE} in all",
                signature.name
            ));
        }
        let groups =
            shape.global.zip(local).map(|(global, local)| [0, 1, 2].map(|axis| global[axis].div_ceil(local[axis])));
        let groups = groups.filter(|groups| (0..3).all(|axis| groups[axis] <= MAX_GRID[axis]));
        Ok(Self { shape, local, overhangs: to_choose_for.is_some() && !sees_groups, groups })
    }

    /// The parameter that the entry needs last, if any.
    pub fn parameter(&self) -> Option<String> {
        let is_fixed = self.groups.is_some() && self.shape.offset.is_some() && self.shape.dimensions.is_some();
        (!is_fixed).then(|| format!("{} %geometry", geometry_type()))
    }

    /// Instructions that define `%QUERY.AXIS` for each query, `%work_dim`, and `%inside`: whether this thread is one
    /// of the launch's work-items.
    pub fn queries(&self) -> String {
        let dimensions = known_or_field(self.shape.dimensions.map(u64::from), offset_of!(Geometry, dimensions));
        let axes: String = (0..3).map(|axis| self.along(axis)).collect();
        format!(
            "{axes}
             %dimensions = {dimensions}
             %work_dim = trunc i64 %dimensions to i32
             %inside.xy = and i1 %inside.0, %inside.1
             %inside = and i1 %inside.xy, %inside.2\n"
        )
    }

    fn along(&self, axis: usize) -> String {
        let fact = |known: Option<[u64; 3]>, field| known_or_field(known.map(|all| all[axis]), field + axis * WORD);
        let global = fact(self.shape.global, offset_of!(Geometry, global));
        let offset = fact(self.shape.offset, offset_of!(Geometry, offset));
        let groups = fact(self.groups, offset_of!(Geometry, groups));
        let first_group = fact(self.groups.map(|_| [0; 3]), offset_of!(Geometry, first_group));

        let (local, most_local) = (self.local.map(|local| local[axis]), MAX_LOCAL_SIZE[axis]);
        let thread = register("tid", axis, 0, local.unwrap_or(most_local));
        let threads = register("ntid", axis, local.unwrap_or(1), local.unwrap_or(most_local) + 1);
        let block = register("ctaid", axis, 0, self.groups.unwrap_or(MAX_GRID)[axis]);
        let is_ragged = self.shape.global.zip(local).is_some_and(|(global, local)| !global[axis].is_multiple_of(local));
        let inside = match self.overhangs && is_ragged {
            true => format!("icmp ult i64 %position.{axis}, %global_size.{axis}"),
            false => "or i1 true, true".to_owned(),
        };
        format!(
            "%thread.{axis} = {thread}
             %threads.{axis} = {threads}
             %block.{axis} = {block}
             %global_size.{axis} = {global}
             %global_offset.{axis} = {offset}
             %num_groups.{axis} = {groups}
             %first_group.{axis} = {first_group}
             %local_id.{axis} = zext i32 %thread.{axis} to i64
             %local_size.{axis} = zext i32 %threads.{axis} to i64
             %wide_block.{axis} = zext i32 %block.{axis} to i64
             %group_id.{axis} = add nuw i64 %first_group.{axis}, %wide_block.{axis}
             %group_start.{axis} = mul nuw i64 %group_id.{axis}, %local_size.{axis}
             %position.{axis} = add nuw i64 %group_start.{axis}, %local_id.{axis}
             %global_id.{axis} = add i64 %position.{axis}, %global_offset.{axis}
             %inside.{axis} = {inside}\n"
        )
    }
}

fn geometry_type() -> String {
    format!("[{} x i64]", size_of::<Geometry>() / WORD)
}

fn known_or_field(known: Option<u64>, offset: usize) -> String {
    match known {
        Some(value) => format!("add i64 {value}, 0"),
        None => format!("extractvalue {} %geometry, {}", geometry_type(), offset / WORD),
    }
}

/// Reads a special register whose value lies in `start..end`.
fn register(name: &str, axis: usize, start: u64, end: u64) -> String {
    if end == start + 1 {
        return format!("add i32 {start}, 0");
    }
    format!("call range(i32 {start}, {end}) i32 @llvm.nvvm.read.ptx.sreg.{name}.{}()", ["x", "y", "z"][axis])
}
