//! The jobs in `docs/examples`.

use kernmux_e2e::{Sandbox, files, install};

/// Copies an example into the sandbox. `cm` replaces the extension of its CM program in the recipe.
pub fn copy(sandbox: &Sandbox, name: &str, cm: &str) {
    for file in files::entries(install::checkout().join("docs/examples").join(name)) {
        let text = std::fs::read_to_string(&file).unwrap();
        sandbox.write(file.file_name().unwrap().to_str().unwrap(), text.replace(".cpp\"", &format!("{cm}\"")));
    }
}

/// Runs an example on its OpenCL C program.
pub fn passes(sandbox: &Sandbox, example: &str, device: &[&str]) {
    copy(sandbox, example, ".cl");
    assert_eq!(sandbox.report(device)["validation"]["status"], "passed");
}
