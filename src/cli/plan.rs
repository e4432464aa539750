//! `asof plan`

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Error, Result, ensure};
use jiff::Timestamp;

use crate::plan::days::{Day, Period};
use crate::project::{self, Incomplete, JobChoice, Project, Selection, guarded};
use crate::report::View;
use crate::report::plan::{Format, Page, Verified};

#[derive(clap::Args)]
pub struct Args {
    /// The first day of the backfill
    #[arg(long, value_name = "DATE", value_parser = Day::parse)]
    from: Day,

    /// Its last day
    #[arg(long, value_name = "DATE", value_parser = Day::parse)]
    to: Day,

    /// The day on which it will run [default: today]
    #[arg(long, value_name = "DATE", value_parser = Day::parse)]
    run_on: Option<Day>,

    /// How to write the plan
    #[arg(long, value_enum, default_value = "human")]
    format: Format,

    /// Add the verdict in this output of `asof verify --format json`. Can be repeated
    #[arg(long, value_name = "FILE")]
    verified: Vec<PathBuf>,

    #[command(flatten)]
    jobs: JobChoice,

    #[command(flatten)]
    selection: Selection,
}

pub fn execute(args: &Args) -> Result<ExitCode> {
    let (from, to) = (args.from, args.to);
    ensure!(
        from <= to,
        "the period runs backward: --from {from} is after --to {to}"
    );
    let run_on = args.run_on.unwrap_or_else(|| Day::of(Timestamp::now()));
    let verified = args.verified.iter().map(|it| read_verdict(it));
    let verified = verified.collect::<Result<Vec<_>>>()?;
    let (mut project, catalog) = Project::open_with_configurations(&args.selection, &args.jobs)?;
    let plan = guarded(|| crate::plan::plan(&project, &catalog, Period { from, to }, run_on));
    let plan = plan.map_err(Error::msg)??;
    let unparsed = plan.unparsed.iter();
    project.mark_skipped(unparsed.map(|(file, reason)| Incomplete::broken(*file, reason)));
    let mut code = project.sources.iter().take(project.files.len());
    ensure!(
        code.any(|it| it.is_selected) || !plan.horizons.is_empty() || !project.skipped.is_empty(),
        "found no supported source file, and no time limit in a configuration{}",
        (project.unread_summary()).map_or(String::new(), |it| format!("; {it}"))
    );
    project.mark_skipped(plan.report.skipped());
    let page = Page {
        plan: &plan,
        verified: &verified,
        commit: (args.format == Format::Html)
            .then(|| commit(&project))
            .flatten(),
        view: View {
            repairs: &Default::default(),
            report: &plan.report,
            project: &project,
            catalog: &catalog,
            show_notes: false,
            show_cleared: false,
            show_scores: false,
        },
    };
    super::print(|out| page.write(args.format, out))?;
    let fails = plan.lost().is_some() || !plan.report.findings.is_empty();
    // The process is about to end, which frees these faster than dropping them would.
    std::mem::forget(project);
    Ok(ExitCode::from(u8::from(fails)))
}

fn read_verdict(path: &Path) -> Result<Verified> {
    let name = path.display();
    let text = project::read_text(path).map_err(Error::msg);
    let text = text.with_context(|| format!("cannot read {name}"))?;
    let verified: Verified = serde_json::from_str(&text)
        .with_context(|| format!("{name} is not the output of `asof verify --format json`"))?;
    ensure!(
        verified.version == 1,
        "{name} has version {}, and this asof reads version 1",
        verified.version
    );
    Ok(verified)
}

/// The commit that the project is at, and whether it has changed since.
fn commit(project: &Project) -> Option<(String, bool)> {
    let git = |arguments: [&str; 2]| {
        let mut command = std::process::Command::new("git");
        let output = command
            .args(arguments)
            .current_dir(project.roots.first()?)
            .output()
            .ok()?;
        (output.status.success()).then(|| String::from_utf8_lossy(&output.stdout).trim().to_owned())
    };
    // Untracked files do not count as changes, because the plan's own page is often one.
    Some((
        git(["rev-parse", "HEAD"])?,
        git(["diff", "HEAD"]).is_some_and(|it| !it.is_empty()),
    ))
}
