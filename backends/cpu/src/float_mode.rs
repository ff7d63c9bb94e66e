//! The floating-point environment that compiled kernels assume, whatever the application has set.

/// While it lives, the thread rounds to nearest, keeps subnormals and traps on nothing.
pub struct DefaultFloatMode(Option<register::Value>);

impl DefaultFloatMode {
    #[inline]
    pub fn enter() -> Self {
        let found = register::read();
        // Writing the register stalls the pipeline, and is hardly ever needed.
        Self((found & register::CONTROL_BITS != register::DEFAULT).then(|| {
            register::write(register::DEFAULT);
            found
        }))
    }
}

impl Drop for DefaultFloatMode {
    #[inline]
    fn drop(&mut self) {
        if let Some(found) = self.0 {
            register::write(found);
        }
    }
}

#[cfg(target_arch = "x86_64")]
mod register {
    use std::arch::asm;

    pub(super) type Value = u32;
    /// All of MXCSR but its sticky exception flags.
    pub(super) const CONTROL_BITS: Value = 0xffc0;
    /// Every exception masked, and nothing else set.
    pub(super) const DEFAULT: Value = 0x1f80;

    pub(super) fn read() -> Value {
        let mut value = 0;
        // SAFETY: stores MXCSR into a local.
        unsafe { asm!("stmxcsr [{}]", in(reg) &raw mut value, options(nostack, preserves_flags)) };
        value
    }

    pub(super) fn write(value: Value) {
        // SAFETY: the value is the default, or one that the register held before.
        unsafe { asm!("ldmxcsr [{}]", in(reg) &raw const value, options(nostack, readonly)) };
    }
}

#[cfg(any(target_arch = "aarch64", target_arch = "riscv64"))]
mod register {
    use std::arch::asm;

    pub(super) type Value = u64;
    pub(super) const CONTROL_BITS: Value = Value::MAX;
    pub(super) const DEFAULT: Value = 0;

    pub(super) fn read() -> Value {
        let value;
        // SAFETY: reads a control register.
        unsafe {
            #[cfg(target_arch = "aarch64")]
            asm!("mrs {}, fpcr", out(reg) value, options(nostack, preserves_flags));
            #[cfg(target_arch = "riscv64")]
            asm!("frrm {}", out(reg) value, options(nostack, preserves_flags));
        }
        value
    }

    pub(super) fn write(value: Value) {
        // SAFETY: the value is the default, or one that the register held before.
        unsafe {
            #[cfg(target_arch = "aarch64")]
            asm!("msr fpcr, {}", in(reg) value, options(nostack));
            #[cfg(target_arch = "riscv64")]
            asm!("fsrm {}", in(reg) value, options(nostack));
        }
    }
}

#[cfg(all(test, target_arch = "x86_64"))]
mod tests {
    use std::hint::black_box;

    use super::*;

    #[test]
    fn flush_to_zero_is_suspended_and_restored() {
        const FLUSH_TO_ZERO: u32 = 0x8000;
        let halved = || black_box(black_box(f32::MIN_POSITIVE) / 2.0).to_bits();
        register::write(register::DEFAULT | FLUSH_TO_ZERO);
        let mode = DefaultFloatMode::enter();
        let inside = halved();
        drop(mode);
        let after = halved();
        register::write(register::DEFAULT);
        assert_eq!((inside, after), (0x0040_0000, 0));
    }
}
