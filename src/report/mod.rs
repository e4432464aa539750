//! Writes a report: one file for each format.

mod github;
mod gitlab;
pub mod jobs;
mod json;
mod junit;
pub mod plan;
mod sarif;
mod short;
mod statistics;
mod terminal;
mod text;

use std::io::{self, Write};

use crate::catalog::{Catalog, Level};
use crate::check::{Finding, Place, Report};
use crate::fix::local::Repairs;
use crate::project::Project;
pub use terminal::meaning_of;
pub use text::printable;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Format {
    /// Each finding with its source lines, for a person
    Human,
    /// One line for each finding
    Short,
    /// One JSON object, with every level and the cleared uses
    Json,
    /// SARIF 2.1.0 with code flows, for code scanning
    Sarif,
    /// Annotations for GitHub Actions
    Github,
    /// A Code Quality report for GitLab
    Gitlab,
    /// JUnit XML
    Junit,
}

impl Format {
    pub fn has_repairs(self) -> bool {
        matches!(self, Self::Json | Self::Sarif)
    }

    /// Whether findings with one cause are merged. Formats for code hosts keep them apart, because
    /// a host tracks each finding on its own line.
    pub fn folds(self) -> bool {
        matches!(self, Self::Human | Self::Short | Self::Json)
    }
}

/// Everything that a format may show.
pub struct View<'a> {
    pub report: &'a Report,
    pub project: &'a Project,
    pub catalog: &'a Catalog,
    pub repairs: &'a Repairs,
    pub show_notes: bool,
    pub show_cleared: bool,
    pub show_scores: bool,
}

impl View<'_> {
    pub fn write(&self, format: Format, out: &mut dyn Write) -> io::Result<()> {
        match format {
            Format::Human => terminal::write(self, out),
            Format::Short => short::write(self, out),
            Format::Json => json::write(self, out),
            Format::Sarif => sarif::write(self, out),
            Format::Github => github::write(self, out),
            Format::Gitlab => gitlab::write(self, out),
            Format::Junit => junit::write(self, out),
        }
    }

    pub fn write_statistics(&self, format: Format, out: &mut dyn Write) -> io::Result<()> {
        statistics::write(self, format, out)
    }

    fn path(&self, place: &Place) -> &str {
        &self.project.sources[place.file.index()].path
    }

    fn hosted_path(&self, place: &Place) -> &str {
        &self.project.sources[place.file.index()].hosted_path
    }

    /// A finding in a few lines of plain text, for formats that show no source.
    fn plain_text(&self, finding: &Finding) -> String {
        let steps = (finding.trace.iter()).map(|it| {
            printable(&format!(
                "{}:{}: {}",
                self.hosted_path(it),
                it.start.line,
                it.label
            ))
        });
        let steps = steps.collect::<Vec<_>>().join("\n");
        let (message, help) = (&finding.message, &finding.help);
        let replay = &self.catalog.page(finding.lint).replay;
        format!("{message}\n{steps}\nin a replay: {replay}\nhelp: {help}")
    }

    /// `path:line:column`
    fn locate(&self, place: &Place) -> String {
        format!(
            "{}:{}:{}",
            printable(self.path(place)),
            place.start.line,
            place.start.column
        )
    }

    /// The findings that a person has asked to see.
    fn shown(&self) -> impl Iterator<Item = &Finding> {
        (self.report.findings.iter()).filter(|it| self.show_notes || it.level != Level::Note)
    }

    fn checked_files(&self) -> usize {
        self.project
            .sources
            .iter()
            .filter(|it| it.is_selected)
            .count()
    }

    /// What follows the findings in the formats for people: cleared uses, skipped files, a summary.
    fn write_ending(&self, out: &mut dyn Write) -> io::Result<()> {
        for cleared in self.report.cleared.iter().filter(|_| self.show_cleared) {
            let place = &cleared.place;
            let text = &self.project.sources[place.file.index()].text;
            let code = printable(text.get(place.span.range()).unwrap_or_default());
            writeln!(
                out,
                "{}: cleared[{}]: {code} ({})",
                self.locate(place),
                cleared.reason,
                cleared.because
            )?;
        }
        for skipped in &self.project.skipped {
            let (path, reason) = (printable(&skipped.path), printable(&skipped.reason));
            writeln!(out, "{path}: skipped: {reason}")?;
        }
        writeln!(out, "{}", self.summary())
    }

    fn summary(&self) -> String {
        let levels = Level::ALL.iter().map(|&it| (self.report.count(it), it));
        let counts: Vec<String> = (levels.filter(|(count, _)| *count > 0))
            .map(|(count, level)| match level {
                Level::Note if !self.show_notes => counted(count, "hidden note"),
                _ => counted(count, level.name()),
            })
            .collect();
        let found = if counts.is_empty() {
            "no findings".into()
        } else {
            counts.join(", ")
        };
        let mut summary = format!("{found} in {}", counted(self.checked_files(), "file"));
        let extras = [
            (self.report.baselined, "finding", "in the baseline"),
            (
                self.report.outside_jobs,
                "finding",
                "outside the chosen jobs",
            ),
            (self.report.stale, "baseline line", "no longer matched"),
            (self.report.suppressed.len(), "finding", "suppressed"),
            (self.report.cleared.len(), "clock use", "cleared"),
            (self.project.excluded, "file", "excluded"),
            (self.project.skipped.len(), "file", "not fully analysed"),
            (
                self.project.left_out,
                "test, example, vendored or generated file",
                "left out",
            ),
        ];
        for (count, noun, fate) in extras.into_iter().filter(|it| it.0 > 0) {
            summary += &format!("; {} {fate}", counted(count, noun));
        }
        summary.extend(self.project.unread_summary().map(|it| format!("; {it}")));
        summary
    }
}

pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
