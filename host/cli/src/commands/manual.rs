//! `kernmux completions`, `man` and `schema`, all made from the definitions that the parsers use.

use std::io;

use clap::CommandFactory;
use clap_mangen::Man;
use kernmux_runner::Result;
use kernmux_runner::internal::{profile_schema, recipe_schema, script_schema};

use crate::args::{Cli, Document, EXIT_CODES, VARIABLES, XrtRunner};
use crate::output;

const DESCRIPTION: &str = "\
.SH DESCRIPTION
kernmux runs compute kernels with no host code. A job is a JSON recipe, which is a graph of kernel runs, and a profile,
which has its data and checks. Each kind of device is served by a plugin.
";

pub fn completions(shell: clap_complete::Shell) -> Result<()> {
    // The generator would offer hidden commands too.
    let all = Cli::command();
    let shown = all.get_subcommands().filter(|command| !command.is_hide_set()).cloned();
    let mut root = clap::Command::new("kernmux").version(env!("CARGO_PKG_VERSION")).subcommands(shown);
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut root, "kernmux", &mut script);
    output::print_result(&String::from_utf8_lossy(&script))
}

pub fn schema(document: Document) -> Result<()> {
    output::print_result(&output::json(&match document {
        Document::Recipe => recipe_schema(),
        Document::Profile => profile_schema(),
        Document::Script => script_schema(),
    }))
}

pub fn man_page() -> Result<()> {
    output::print_result(&render().expect("writing to memory cannot fail"))
}

/// One page, with a section for each command.
fn render() -> io::Result<String> {
    let mut root = Cli::command().disable_help_subcommand(true);
    root.build();
    let mut page = Vec::new();
    let man = Man::new(root.clone());
    man.render_title(&mut page)?;
    man.render_name_section(&mut page)?;
    man.render_synopsis_section(&mut page)?;
    page.extend(DESCRIPTION.bytes());
    let commands = root.get_subcommands().filter(|command| !command.is_hide_set());
    let commands = commands.map(|command| (format!("KERNMUX {}", command.get_name()), command.clone()));
    for (title, command) in commands.chain([("WITH NO COMMAND".into(), XrtRunner::command())]) {
        let about = command.get_about().unwrap_or_default().to_string();
        let (man, mut body) = (Man::new(command), Vec::new());
        man.render_synopsis_section(&mut body)?;
        man.render_options_section(&mut body)?;
        let body = String::from_utf8_lossy(&body).replace(".SH ", ".SS ");
        page.extend(format!(".SH \"{}\"\n{about}.\n{body}", title.to_uppercase()).bytes());
    }
    for (title, entries) in [("EXIT STATUS", &EXIT_CODES[..]), ("ENVIRONMENT", &VARIABLES)] {
        page.extend(format!(".SH \"{title}\"\n").bytes());
        page.extend(entries.iter().flat_map(|(term, meaning)| format!(".TP\n.B {term}\n{meaning}\n").into_bytes()));
    }
    Ok(String::from_utf8_lossy(&page).into_owned())
}
