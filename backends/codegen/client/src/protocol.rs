//! What a plugin and `kernmux-codegen` say to each other: requests on its stdin, and an answer to each on its stdout.
//! It ends, even in the middle of a compilation, when its stdin is closed.
//!
//! A message is a line that names the release and the protocol, the number of parts beyond the first, and then parts
//! that each start with their length. The first part is JSON, whose unknown keys are ignored. So a plugin can use the
//! compiler of another release, as long as the protocol is the same.

use std::io::{self, BufRead, Read};

use kernmux_sdk::json::{CompileReport, CompileRequest};
use kernmux_sdk::{Compiled, Error, Result, Status};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

/// The argument that makes `kernmux-codegen` answer requests.
pub const SERVE_FLAG: &str = "--serve";

/// How the first line ends. The number changes only if one side would misread the other.
const PROTOCOL: &str = "(protocol 1)";
const LONGEST_FIRST_LINE: u64 = 80;

/// The first line of this side's messages.
pub fn release() -> String {
    format!("kernmux-codegen {} {PROTOCOL}", env!("CARGO_PKG_VERSION"))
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

/// The next request, and its inputs.
pub fn read_request(from: &mut impl BufRead) -> Result<(CompileRequest, Vec<Vec<u8>>)> {
    read(from)
}

/// The message that answers a request.
pub fn encode_reply(outcome: Result<Compiled>) -> Result<Vec<u8>> {
    match outcome {
        Ok(compiled) => encode(&Reply::Done(Box::new(compiled.report)), &[&compiled.output]),
        Err(error) => encode(&Reply::Failed { status: error.status.0, message: error.message }, &[]),
    }
}

/// The next outcome. The outer error means that what came is not an answer in this protocol.
pub fn read_reply(from: &mut impl BufRead) -> Result<Result<Compiled>> {
    Ok(match read(from)? {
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

fn read<T: DeserializeOwned>(from: &mut impl BufRead) -> Result<(T, Vec<Vec<u8>>)> {
    let cut_short = |_| Error::failed("its message is cut short");
    let mut first_line = Vec::new();
    from.take(LONGEST_FIRST_LINE).read_until(b'\n', &mut first_line).map_err(cut_short)?;
    let (ours, theirs) = (release(), String::from_utf8_lossy(first_line.trim_ascii_end()));
    if !theirs.ends_with(PROTOCOL) {
        return Err(Error::unavailable(format!("it says {theirs:?} where {ours:?} is expected")));
    }
    let count = read_number(from).map_err(cut_short)?;
    let head = serde_json::from_slice(&read_part(from).map_err(cut_short)?);
    let parts = (0..count).map(|_| read_part(from)).collect::<io::Result<_>>().map_err(cut_short)?;
    Ok((head.map_err(|cause| Error::failed(cause.to_string()))?, parts))
}

fn read_number(from: &mut impl Read) -> io::Result<u64> {
    let mut bytes = [0; 8];
    from.read_exact(&mut bytes).map(|()| u64::from_le_bytes(bytes))
}

fn read_part(from: &mut impl Read) -> io::Result<Vec<u8>> {
    let (length, mut part) = (read_number(from)?, Vec::new());
    let whole = from.take(length).read_to_end(&mut part)? as u64 == length;
    if whole { Ok(part) } else { Err(io::ErrorKind::UnexpectedEof.into()) }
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
            let message = encode_request(&request, &Vec::from_iter(inputs.iter().map(Vec::as_slice))).unwrap();
            prop_assert_eq!(read_request(&mut message.as_slice()).unwrap(), (request, inputs));
            prop_assert!(read_request(&mut &message[..cut.index(message.len())]).is_err());
        }
    }

    #[test]
    fn another_release_with_the_same_protocol_is_understood() {
        let message = encode_request(&CompileRequest::default(), &[]).unwrap();
        let later = [format!("kernmux-codegen 9.9.9 {PROTOCOL}").as_bytes(), &message[release().len()..]].concat();
        assert_eq!(read_request(&mut later.as_slice()).unwrap().0, CompileRequest::default());
    }

    #[test]
    fn another_protocol_is_named() {
        let error = read_reply(&mut "kernmux-codegen 0.0.1 (protocol 0)\n".as_bytes()).unwrap_err();
        assert!(error.message.contains("0.0.1") && error.message.contains(&release()), "{error}");
    }

    #[test]
    fn a_failure_keeps_its_status() {
        let message = encode_reply(Err(Error::compile_failed("no such type"))).unwrap();
        let error = read_reply(&mut message.as_slice()).unwrap().unwrap_err();
        assert_eq!((error.status, error.message.as_str()), (Status::COMPILE_FAILED, "no such type"));
    }
}
