//! The variants that a request asks for: each a kernel, and what may be assumed about its launches.

use kernmux_abi::json::{Shape, Signature};

pub struct Variant {
    /// What the runtime asks for it by. That of a kernel's general variant is the kernel's own.
    pub name: String,
    pub signature: Signature,
    pub shape: Shape,
}

/// A variant for each of `shapes`, or if there are none, a general one for each kernel. Unless `specialise` is set,
/// they assume nothing. The error is the name of a kernel that the program lacks.
pub fn list(signatures: &[Signature], shapes: &[Shape], specialise: bool) -> Result<Vec<Variant>, String> {
    let every_kernel = Vec::from_iter(signatures.iter().map(|signature| Shape::general(&signature.name)));
    let variant = |(index, shape): (usize, &Shape)| {
        let signature = signatures.iter().find(|signature| signature.name == shape.kernel).ok_or(&shape.kernel)?;
        let general = Shape::general(&shape.kernel);
        Ok(Variant {
            name: if *shape == general { shape.kernel.clone() } else { format!("{}.{index}", shape.kernel) },
            signature: signature.clone(),
            shape: if specialise { shape.clone() } else { general },
        })
    };
    if shapes.is_empty() { &every_kernel } else { shapes }.iter().enumerate().map(variant).collect()
}
