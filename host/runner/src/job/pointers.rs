//! Makes the stored pointers of two jobs comparable, though their shared buffers lie at different addresses.

use std::borrow::Cow;

use super::engine::Engine;

const WORD: usize = size_of::<u64>();

/// A shared buffer that both jobs have.
struct Target {
    got_address: u64,
    want_address: u64,
    size: u64,
}

/// Where each shared buffer lies in a job, and in the one that it should equal.
pub(super) struct Relocation(Vec<Target>);

impl Relocation {
    pub fn new(got: &Engine, want: &Engine) -> Self {
        let mut targets = Vec::new();
        for (position, buffer) in want.plan.buffers.iter().enumerate().filter(|(_, buffer)| buffer.shared) {
            let (Ok(twin), Ok(store)) = (got.plan.buffer_named(&buffer.name), want.stored(position)) else { continue };
            let target = |(got_address, want_address)| Target { got_address, want_address, size: store.size() };
            targets.extend(got.addresses(twin).zip(want.addresses(position)).map(target));
        }
        Self(targets)
    }

    /// `got`, with `want`'s pointer wherever both point at the same byte of the same buffer. Kernels move pointers,
    /// and structs may be packed, so one may start at any byte.
    pub fn apply<'a>(&self, got: &'a [u8], want: &[u8]) -> Cow<'a, [u8]> {
        let mut relocated = Cow::Borrowed(got);
        if self.0.is_empty() || got == want {
            return relocated;
        }
        for (at, (got, want)) in got.array_windows::<WORD>().zip(want.array_windows::<WORD>()).enumerate() {
            if got != want && self.point_alike(u64::from_le_bytes(*got), u64::from_le_bytes(*want)) {
                relocated.to_mut()[at..][..WORD].copy_from_slice(want);
            }
        }
        relocated
    }

    /// A pointer may also lead just past the end of its buffer.
    fn point_alike(&self, got: u64, want: u64) -> bool {
        self.0.iter().any(|target| {
            let offset = want.wrapping_sub(target.want_address);
            offset <= target.size && offset == got.wrapping_sub(target.got_address)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_pointers_to_the_same_byte_become_equal() {
        let relocation = Relocation(vec![Target { got_address: 0x7000, want_address: 0x9000, size: 16 }]);
        for (got, want, equal) in [
            (0x7008, 0x9008, true),
            (0x7010, 0x9010, true),
            (0x7011, 0x9011, false),
            (0x7000, 0x9008, false),
            (0, 0x9000, false),
        ] {
            let [got, want] = [got, want].map(|word: u64| [&[7][..], &word.to_le_bytes()].concat());
            assert_eq!(relocation.apply(&got, &want) == want, equal, "{got:x?} against {want:x?}");
        }
    }
}
