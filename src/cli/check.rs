//! `asof check`

use std::ffi::OsStr;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Error, Result, ensure};
use clap::builder::{PossibleValue, StringValueParser, TypedValueParser};

use super::baseline;
use crate::catalog::{Level, Lint};
use crate::check::{self, Baseline, Finding, Place, Report};
use crate::fix::{local, with_analysis};
use crate::project::{Changes, JobChoice, Project, Selection, guarded};
use crate::report::{Format, View};

#[derive(clap::Args)]
pub struct Args {
    /// How to write the report
    #[arg(long, value_enum, default_value = "human")]
    format: Format,

    /// Report only these lints, separated by commas
    #[arg(long, value_name = "LINT", value_delimiter = ',')]
    #[arg(value_parser = LintName, hide_possible_values = true)]
    select: Vec<Lint>,

    /// Do not report these lints, separated by commas
    #[arg(long, value_name = "LINT", value_delimiter = ',')]
    #[arg(value_parser = LintName, hide_possible_values = true)]
    ignore: Vec<Lint>,

    /// Report only findings that this file does not list
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,

    /// Report the findings in the configuration's baseline too
    #[arg(long, conflicts_with = "baseline")]
    no_baseline: bool,

    /// Accept today's findings by listing them in this file, and exit with 0
    #[arg(long, value_name = "FILE", conflicts_with = "since")]
    write_baseline: Option<PathBuf>,

    /// Report only findings on lines changed since the merge base with this git revision
    #[arg(long, value_name = "REV")]
    since: Option<String>,

    /// Also fail on warnings, and on files that could not be analysed in full
    #[arg(long)]
    deny_warnings: bool,

    /// Exit with 0 even if there are errors
    #[arg(long)]
    exit_zero: bool,

    /// Print notes, which are otherwise only counted
    #[arg(long)]
    show_notes: bool,

    /// Leave out findings below this level: error, warning or note. The exit code stays the same
    #[arg(long, value_name = "LEVEL")]
    min_level: Option<Level>,

    /// Count the findings by level, lint and cause instead of listing them
    #[arg(long)]
    statistics: bool,

    /// List every clock use that is not reported, and why
    #[arg(long)]
    show_cleared: bool,

    /// Give the score of each finding that has one, with its weights
    #[arg(long)]
    show_scores: bool,

    #[command(flatten)]
    jobs: JobChoice,

    #[command(flatten)]
    selection: Selection,
}

pub fn execute(args: &Args) -> Result<ExitCode> {
    let is_countable = matches!(args.format, Format::Human | Format::Short | Format::Json);
    ensure!(
        is_countable || !args.statistics,
        "--statistics needs the format human, short or json"
    );
    ensure!(
        matches!(args.format, Format::Human | Format::Json) || !args.show_scores,
        "--show-scores needs the format human or json"
    );
    let (mut project, catalog) = Project::open_jobs(&args.selection, &args.jobs)?;
    let path = args
        .baseline
        .clone()
        .or_else(|| project.settings.baseline());
    let to_read = path.filter(|_| args.write_baseline.is_none() && !args.no_baseline);
    let mut accepted = to_read.as_deref().map(baseline::read).transpose()?;
    let changes = (args.since.as_deref()).map(|it| Changes::since(it, &project.roots));
    let changes = changes.transpose()?;
    let checked = guarded(|| match args.format.has_repairs() && !args.statistics {
        true => with_analysis(&project, &catalog, |analysis, report, outside| {
            // A bug in a repair must not cost the report.
            let repairs = guarded(|| local::repairs(&report.findings, analysis));
            (repairs.unwrap_or_default(), (report, outside))
        }),
        false => check::jobs::check(&project, &catalog).map(|it| (Default::default(), it)),
    });
    let (repairs, (mut report, outside)) = checked.map_err(Error::msg)??;
    project.mark_skipped(report.skipped());

    if let Some(path) = &args.write_baseline {
        // A run on part of the project must not drop what was accepted in the rest.
        let old = baseline::read(path).unwrap_or_default();
        let (old, _) = old.compare(&report, &project);
        let is_wanted = |it: &Finding| {
            args.wants(it.lint) && it.is_selected(&project) && !outside.holds(&it.place)
        };
        let listed = |it: &&Finding| is_wanted(it) || old.contains(&*it.fingerprint);
        let new = Baseline::of(report.findings.iter().filter(listed), &project);
        baseline::write(path, &new)?;
        writeln!(io::stderr(), "wrote {}", path.display()).ok();
        accepted = Some(new);
    }
    let (accepted, stale) = accepted.unwrap_or_default().compare(&report, &project);
    report.stale = stale;
    report.narrow(&project);
    report.findings.retain(|it| args.wants(it.lint));
    if let Some(changes) = &changes {
        keep_changed(&mut report, changes, &project);
        project.skipped.retain(|it| changes.has_file(&it.absolute));
    }
    outside.remove_from(&mut report);
    report.baselined = (report
        .findings
        .extract_if(.., |it| accepted.contains(&it.fingerprint)))
    .count();
    let fails = args.fails(&report, &project);
    report
        .findings
        .retain(|it| args.min_level.is_none_or(|least| it.level <= least));
    if args.format.folds() {
        report.fold();
    }

    let view = View {
        report: &report,
        project: &project,
        catalog: &catalog,
        repairs: &repairs,
        show_notes: args.show_notes || args.min_level == Some(Level::Note),
        show_cleared: args.show_cleared,
        show_scores: args.show_scores,
    };
    super::print(|out| match args.statistics {
        true => view.write_statistics(args.format, out),
        false => view.write(args.format, out),
    })?;
    // The process is about to end, which frees these faster than dropping them would.
    std::mem::forget(project);
    Ok(ExitCode::from(u8::from(fails)))
}

fn keep_changed(report: &mut Report, changes: &Changes, project: &Project) {
    let is_changed = |place: &Place| {
        let file = &project.sources[place.file.index()].absolute;
        changes.has_line(file, place.start.line)
    };
    report.findings.retain(|it| it.places().any(is_changed));
    report.cleared.retain(|it| is_changed(&it.place));
}

impl Args {
    fn wants(&self, lint: Lint) -> bool {
        (self.select.is_empty() || self.select.contains(&lint)) && !self.ignore.contains(&lint)
    }

    fn fails(&self, report: &Report, project: &Project) -> bool {
        // A user can mend a broken file, but not one that is too much for the analysis.
        let has_warnings = report.count(Level::Warning) > 0
            || project.skipped.iter().any(|it| !it.is_out_of_steps);
        let is_faulty = report.count(Level::Error) > 0 || self.deny_warnings && has_warnings;
        is_faulty && !self.exit_zero && self.write_baseline.is_none()
    }
}

/// Parses a lint's name with our own error, and lists the names for shell completion.
#[derive(Clone)]
struct LintName;

impl TypedValueParser for LintName {
    type Value = Lint;

    fn parse_ref(
        &self,
        command: &clap::Command,
        argument: Option<&clap::Arg>,
        value: &OsStr,
    ) -> Result<Lint, clap::Error> {
        let parser = StringValueParser::new().try_map(|name| name.trim().parse::<Lint>());
        parser.parse_ref(command, argument, value)
    }

    fn possible_values(&self) -> Option<Box<dyn Iterator<Item = PossibleValue> + '_>> {
        Some(Box::new(Lint::ALL.iter().map(|it| it.name().into())))
    }
}
