//! `asof jobs`

use std::process::ExitCode;

use anyhow::{Error, Result};

use crate::project::{Project, Selection, guarded};
use crate::report::jobs::{self, Format};

#[derive(clap::Args)]
pub struct Args {
    /// How to write the list
    #[arg(long, value_enum, default_value = "human")]
    format: Format,

    #[command(flatten)]
    selection: Selection,
}

pub fn execute(args: &Args) -> Result<ExitCode> {
    let (mut project, catalog) = Project::open(&args.selection)?;
    let counted = guarded(|| crate::check::jobs::count(&project, &catalog));
    let (counted, skipped) = counted.map_err(Error::msg)?;
    project.mark_skipped(skipped);
    super::print(|out| jobs::write(&counted, &project, args.format, out))?;
    Ok(ExitCode::SUCCESS)
}
