//! Turns XRT's failures into ours, with what to do about those that a user can mend.

use kernmux_sdk::{Error, Status};

use crate::driver::Failure;

impl Failure {
    /// An error that says "cannot `action`". It has `status` unless the cause shows a better one.
    #[cold]
    pub fn explain(self, status: Status, action: impl AsRef<str>) -> Error {
        self.explain_with(status, action.as_ref(), locked_memory_limit())
    }

    fn explain_with(self, status: Status, action: &str, locked_memory_limit: Option<u64>) -> Error {
        match (self, locked_memory_limit) {
            (Failure::TooOld(feature), _) => {
                Error::unavailable(format!("cannot {action}: this XRT is too old for {feature}. Install a newer one"))
            }
            (Failure::Thrown { message, errno: libc::EAGAIN }, Some(limit)) => Error::out_of_memory(format!(
                "cannot {action}: {message}. XRT locks its buffers in memory, 64 MiB of them as it opens a device, and \
                 `ulimit -l` allows {} KiB. Run `ulimit -l unlimited`, or raise `memlock` in \
                 /etc/security/limits.conf and log in again",
                limit / 1024
            )),
            (Failure::Thrown { message, errno: libc::ENOMEM }, _) => {
                Error::out_of_memory(format!("cannot {action}: {message}"))
            }
            (Failure::Thrown { message, errno: libc::EACCES }, _) => Error::unavailable(format!(
                "cannot {action}: {message}. Join the group that owns /dev/accel/*, usually `render`"
            )),
            (Failure::Thrown { message, .. } | Failure::NotFound(message), _) => {
                Error { status, message: format!("cannot {action}: {message}") }
            }
        }
    }
}

/// In bytes; `None` if there is no limit.
fn locked_memory_limit() -> Option<u64> {
    let mut limit = libc::rlimit { rlim_cur: libc::RLIM_INFINITY, rlim_max: libc::RLIM_INFINITY };
    // SAFETY: the pointer is to a live `rlimit`, which a failure leaves as it is.
    unsafe { libc::getrlimit(libc::RLIMIT_MEMLOCK, &mut limit) };
    (limit.rlim_cur != libc::RLIM_INFINITY).then_some(limit.rlim_cur)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_memory_limit_is_blamed_only_when_there_is_one() {
        let failure = Failure::Thrown { message: "mmap failed".into(), errno: libc::EAGAIN };
        let limited = failure.clone().explain_with(Status::FAILED, "open", Some(8 << 20));
        assert_eq!(limited.status, Status::OUT_OF_MEMORY);
        assert!(limited.message.contains("`ulimit -l` allows 8192 KiB"), "{limited}");
        let unlimited = failure.explain_with(Status::FAILED, "open", None);
        assert_eq!((unlimited.status, unlimited.message.as_str()), (Status::FAILED, "cannot open: mmap failed"));
    }
}
