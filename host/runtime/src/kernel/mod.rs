//! Kernels, and what they are launched with.

mod argument;
pub(crate) mod check;
mod executable;
mod range;
mod shape;
mod variants;

use std::sync::Arc;

pub use argument::Argument;
pub use executable::Executable;
pub(crate) use executable::Loaded;
use kernmux_abi::json::{KernelInfo, Shape, Signature};
pub use range::WorkRange;
pub(crate) use shape::condense;
pub use shape::{Known, launch_shape};
pub(crate) use variants::{Specialised, Variants};

use crate::error::{ensure, error};
use crate::{Device, Result};

/// Something to launch. One from source is compiled, and specialised, when a command buffer that launches it is
/// finalized.
#[derive(Clone, Debug)]
pub struct Kernel(Arc<Inner>);

#[derive(Debug)]
struct Inner {
    name: String,
    signature: Option<Signature>,
    variants: Arc<Variants>,
}

impl Kernel {
    pub(crate) fn new(signature: &Signature, variants: &Arc<Variants>) -> Self {
        Self(Arc::new(Inner {
            name: signature.name.clone(),
            signature: Some(signature.clone()),
            variants: variants.clone(),
        }))
    }

    /// A kernel with one form. A compiler's `signature` says more than a binary's own, and so comes first.
    pub(crate) fn fixed(device: &Device, name: &str, signature: Option<&Signature>, loaded: Loaded) -> Self {
        let signature = signature.or(loaded.info.signature.as_ref()).cloned();
        Self(Arc::new(Inner {
            name: name.to_owned(),
            signature,
            variants: Arc::new(Variants::single(device, name, loaded)),
        }))
    }

    /// The device that it runs on.
    pub fn device(&self) -> &Device {
        self.0.variants.device()
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// Its parameters, if its compiler or its binary tells them.
    pub fn signature(&self) -> Option<&Signature> {
        self.0.signature.as_ref()
    }

    /// How many forms of it there are so far.
    pub fn variant_count(&self) -> usize {
        self.0.variants.count(self.name())
    }

    /// The facts about its general form, which is compiled if need be.
    pub fn info(&self) -> Result<KernelInfo> {
        self.info_for(Shape::general(self.name()))
    }

    /// Compiles it ahead of any launch with this local size, and returns the facts about that form.
    pub fn precache_local_size(&self, local: [u64; 3]) -> Result<KernelInfo> {
        let range = WorkRange::new(&local, &local, &[])?.meeting(self.required_local_size())?;
        check::limits(self.device(), None, &range, &[])?;
        self.info_for(Shape { local: Some(local), ..Shape::general(self.name()) })
    }

    /// The work-items of a sub-group under this local size. The last sub-group of a work-group may have fewer.
    pub fn sub_group_size(&self, local: [u64; 3]) -> Result<u64> {
        Ok(self.widest_sub_group(&self.precache_local_size(local)?)?.min(local.iter().product()))
    }

    /// The most sub-groups that a work-group can have.
    pub fn max_sub_groups(&self) -> Result<u64> {
        let info = self.info()?;
        let width = self.widest_sub_group(&info)?;
        let required = self.required_local_size().map(|local| local.into_iter().fold(1, u64::saturating_mul));
        let items = required.or(info.work_group_size).or(self.device().info().limits.work_group_size);
        Ok(items.unwrap_or(width).div_ceil(width))
    }

    /// The one-dimensional local size that makes exactly `count` full sub-groups, if there is one.
    pub fn local_size_for_sub_groups(&self, count: u64) -> Result<Option<[u64; 3]>> {
        ensure!(count > 0, InvalidValue, "a work-group cannot have 0 sub-groups");
        let info = self.info()?;
        let allowed = |local: &[u64; 3]| {
            let range = WorkRange::new(local, local, &[]).and_then(|range| range.meeting(self.required_local_size()));
            range.and_then(|range| check::limits(self.device(), Some(&info), &range, &[])).is_ok()
        };
        Ok(self.widest_sub_group(&info)?.checked_mul(count).map(|items| [items, 1, 1]).filter(allowed))
    }

    pub(crate) fn required_local_size(&self) -> Option<[u64; 3]> {
        self.signature()?.required_local_size
    }

    pub(crate) fn variants(&self) -> &Arc<Variants> {
        &self.0.variants
    }

    /// The shape of one launch. Marker counters are the compiler's own business, and are left out.
    pub(crate) fn shape(&self, range: &WorkRange, arguments: &[Argument]) -> Shape {
        let count = self.signature().map_or(usize::MAX, |signature| signature.parameters.len());
        let known: Vec<_> = arguments.iter().take(count).map(Argument::known).collect();
        let promised = self.device().info().limits.buffer_alignment.unwrap_or(1).max(1);
        shape::shape(self.name(), range, &known, 1 << (promised | shape::USEFUL_ALIGNMENT).trailing_zeros())
    }

    fn info_for(&self, shape: Shape) -> Result<KernelInfo> {
        self.variants().prepare([shape.clone()])?;
        Ok(self.variants().select(&shape)?.loaded()?.info.clone())
    }

    fn widest_sub_group(&self, info: &KernelInfo) -> Result<u64> {
        let size = info.sub_group_size.filter(|&size| size > 0);
        size.ok_or_else(|| error!(Unsupported, "`{}` has no sub-groups on {}", self.name(), self.device()))
    }
}
