//! What a plugin and `kernmux-codegen` say to each other: one message on its stdin, and one on its stdout.
//!
//! A message is a line that names the release, then parts that each start with their length. The first part is JSON.

use kernmux_sdk::json::{CompileReport, CompileRequest};
use kernmux_sdk::{Compiled, Error, Result, Status};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::cpu_binary;

/// The argument that makes `kernmux-codegen` answer a request.
pub const SERVE_FLAG: &str = "--serve";

/// What the two sides must agree on.
pub fn release() -> String {
    format!("kernmux-codegen {} (binary format {})", env!("CARGO_PKG_VERSION"), cpu_binary::FORMAT_VERSION)
}

#[derive(Serialize, Deserialize)]
enum Reply {
    Done(Box<CompileReport>),
    Failed { status: u32, message: String },
}

/// The message that asks for a compilation.
pub fn encode_request(request: &CompileRequest, inputs: &[&[u8]]) -> Result<Vec<u8>> {
    encode(request, inputs)
}

/// The request and inputs in `message`.
pub fn decode_request(message: &[u8]) -> Result<(CompileRequest, Vec<&[u8]>)> {
    decode(message)
}

/// The message that answers a request.
pub fn encode_reply(outcome: Result<Compiled>) -> Result<Vec<u8>> {
    match outcome {
        Ok(compiled) => encode(&Reply::Done(Box::new(compiled.report)), &[&compiled.output]),
        Err(error) => encode(&Reply::Failed { status: error.status.0, message: error.message }, &[]),
    }
}

/// The outcome in `message`. The outer error means that it is not an answer of this release.
pub fn decode_reply(message: &[u8]) -> Result<Result<Compiled>> {
    Ok(match decode(message)? {
        (Reply::Done(report), parts) => Ok(Compiled { output: parts.concat(), report: *report }),
        (Reply::Failed { status, message }, _) => Err(Error { status: Status(status), message }),
    })
}

fn encode(head: &impl Serialize, parts: &[&[u8]]) -> Result<Vec<u8>> {
    let head = serde_json::to_vec(head).map_err(|cause| Error::invalid_value(cause.to_string()))?;
    let mut message = format!("{}\n", release()).into_bytes();
    message.extend((parts.len() as u64).to_le_bytes());
    for part in [head.as_slice()].iter().chain(parts) {
        message.extend((part.len() as u64).to_le_bytes());
        message.extend(*part);
    }
    Ok(message)
}

fn decode<T: DeserializeOwned>(message: &[u8]) -> Result<(T, Vec<&[u8]>)> {
    let ours = release();
    let first_line = message.split(|&byte| byte == b'\n').next().unwrap_or_default();
    if first_line != ours.as_bytes() {
        let theirs = String::from_utf8_lossy(&first_line[..first_line.len().min(80)]);
        return Err(Error::unavailable(format!("it says {theirs:?} where {ours:?} is expected")));
    }
    let cut_short = || Error::failed("its message is cut short");
    let mut rest = message.get(ours.len() + 1..).ok_or_else(cut_short)?;
    let count = take_number(&mut rest).ok_or_else(cut_short)?;
    let mut take_part = || take_number(&mut rest).and_then(|length| rest.split_off(..length)).ok_or_else(cut_short);
    let head = serde_json::from_slice(take_part()?).map_err(|cause| Error::failed(cause.to_string()))?;
    Ok((head, (0..count).map(|_| take_part()).collect::<Result<_>>()?))
}

fn take_number(bytes: &mut &[u8]) -> Option<usize> {
    usize::try_from(u64::from_le_bytes(bytes.split_off(..8)?.try_into().ok()?)).ok()
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn a_request_is_read_whole_or_not_at_all(inputs in vec(vec(any::<u8>(), 0..40), 0..4), cut: prop::sample::Index) {
            let request = CompileRequest { target: "cpu:native".into(), ..CompileRequest::default() };
            let inputs: Vec<&[u8]> = inputs.iter().map(Vec::as_slice).collect();
            let message = encode_request(&request, &inputs).unwrap();
            prop_assert_eq!(decode_request(&message).unwrap(), (request, inputs));
            prop_assert!(decode_request(&message[..cut.index(message.len())]).is_err());
        }
    }

    #[test]
    fn another_release_is_named() {
        let error = decode_reply(b"kernmux-codegen 0.0.1 (binary format 0)\n").unwrap_err();
        assert!(error.message.contains("0.0.1") && error.message.contains(&release()), "{error}");
    }

    #[test]
    fn a_failure_keeps_its_status() {
        let message = encode_reply(Err(Error::compile_failed("no such type"))).unwrap();
        let error = decode_reply(&message).unwrap().unwrap_err();
        assert_eq!((error.status, error.message.as_str()), (Status::COMPILE_FAILED, "no such type"));
    }
}
