//! Finding plugins and devices.

use std::cell::RefCell;
use std::path::PathBuf;

use kernmux_runtime::{Candidate, Config, Error, ErrorKind, Registry};
use tempfile::TempDir;

use crate::mock::{self, assert_says};

thread_local!(static SCREENED: RefCell<Vec<String>> = RefCell::default());

/// The mock plugins, behind a folder of files that hold `content`.
fn behind(names: &[&str], content: &[u8]) -> (TempDir, Registry) {
    let folder = TempDir::new().unwrap();
    names.iter().for_each(|name| std::fs::write(folder.path().join(name), content).unwrap());
    let screen = |candidate: &Candidate, _| {
        SCREENED.with_borrow_mut(|screened| screened.push(candidate.presumed_name()));
        Err(Error::new(ErrorKind::Unavailable, "it crashed"))
    };
    let config =
        Config { folders: vec![folder.path().into(), folder.path().join(".")], screen: Some(screen), ..mock::config() };
    (folder, mock::registry(config))
}

#[test]
fn candidates_are_sorted_files_and_then_linked_plugins() {
    let (_folder, registry) =
        behind(&["libkernmux_level_zero.so", "notes.txt", "libacme.so", "libkernmux_z_plugin.so"], b"");
    let names: Vec<_> = registry.config().candidates().iter().map(Candidate::presumed_name).collect();
    assert_eq!(names, ["acme", "level-zero", "z", "vendor", "mock"]);
}

#[test]
fn job_tries_only_files_that_could_be_its_plugin() {
    let (_folder, registry) = behind(&["libkernmux_gpu.so", "libkernmux_mock_old.so", "libunnamed.so"], b"junk");
    assert_eq!(registry.device("mock").unwrap().plugin().path(), None);
    assert_eq!(SCREENED.take(), ["mock-old", "unnamed"]);
}

#[test]
fn broken_namesake_gives_way_to_the_next() {
    assert_eq!(behind(&["libkernmux_mock.so"], b"junk").1.plugin("mock").unwrap().path(), None);
}

#[test]
fn broken_plugin_that_is_asked_for_gives_its_cause() {
    let mut foreign = [b"\x7fELF".as_slice(), &[0; 60]].concat();
    foreign[18] = if cfg!(target_arch = "riscv64") { 62 } else { 243 };
    for (content, cause) in
        [(&b"short"[..], "too short"), (&[b'x'; 100], "invalid ELF header"), (&foreign, "is built for")]
    {
        let (_folder, registry) = behind(&["libkernmux_gpu.so"], content);
        assert_says(registry.device("gpu"), "libkernmux_gpu.so: ");
        assert_says(registry.device("gpu"), cause);
    }
}

#[test]
fn missing_folder_is_passed_over() {
    let registry = mock::registry(Config { folders: vec![PathBuf::from("/no/such/folder")], ..mock::config() });
    assert_says(registry.device("abacus:0"), "no backend `abacus`; the plugins found are vendor, mock");
    assert_says(registry.device("vendor"), "has no devices");
}

#[test]
fn number_is_an_index_only_if_that_device_exists() {
    let registry = mock::registry(mock::config());
    let index = |selector| registry.device(selector).unwrap().index();
    assert_eq!(["mock", "mock:1", "mock:770", "mock:MODEL 7", "mock:model"].map(index), [0, 1, 1, 1, 0]);
    assert_says(registry.device("mock:2"), "no device `mock:2`; there is mock:0 (Model 1), mock:1 (Model 770)");
}

#[test]
fn claimant_is_the_plugin_that_knows_the_binary() {
    let registry = mock::registry(mock::config());
    assert_eq!(registry.claimant(b"kernel k").unwrap().name(), "mock");
    assert_eq!(registry.claimant(b"other"), None);
}
