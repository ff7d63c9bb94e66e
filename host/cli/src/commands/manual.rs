//! `kernmux completions`, `man` and `schema`, all made from the definitions that the parsers use.

use std::io;

use clap::CommandFactory;
use clap_mangen::Man;
use kernmux_runner::schema;
use kernmux_runner::script::Script;

use crate::args::{Cli, Document, XrtRunner};
use crate::exit::Exit;
use crate::output;

pub fn completions(shell: clap_complete::Shell) -> Exit {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "kernmux", &mut script);
    output::print(&String::from_utf8_lossy(&script));
    Exit::Passed
}

pub fn schema(document: Document) -> Exit {
    output::print(&output::json(&match document {
        Document::Recipe => schema::recipe(),
        Document::Profile => schema::profile(),
        Document::Script => schema::of::<Script>(),
    }));
    Exit::Passed
}

pub fn man_page() -> Exit {
    output::print(&render().expect("writing to memory cannot fail"));
    Exit::Passed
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
    page.extend(format!(".SH DESCRIPTION\n{}\n", root.get_after_help().unwrap_or_default()).bytes());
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
    Ok(String::from_utf8_lossy(&page).into_owned())
}
