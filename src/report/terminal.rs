//! Findings with their source lines, for a person. Colour is always written; the stream that
//! `cli` passes in removes it where it is not wanted.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::io::{self, Write};
use std::ops::Range;

use codespan_reporting::diagnostic::{Diagnostic, Label, Severity};
use codespan_reporting::files::{self, Files};
use codespan_reporting::term::{self, termcolor::Ansi};

use super::{View, counted, printable, text};
use crate::catalog::Level;
use crate::check::{Finding, Place};
use crate::project::Source;
use crate::rules::Consequence;

/// How many of a finding's other uses, and of its jobs, are listed.
const LISTED_USES: usize = 5;

/// A longer line of source, as in a minified file, is not printed.
const LONGEST_LINE: usize = 1000;

pub fn write(view: &View, out: &mut dyn Write) -> io::Result<()> {
    let sources = Sources {
        sources: &view.project.sources,
        masked: vec![OnceCell::new(); view.project.sources.len()],
    };
    // A load time that the configuration makes an error is shown in full, as every error is.
    let (load_times, others): (Vec<&Finding>, Vec<&Finding>) = (view.shown())
        .partition(|it| it.consequence == Consequence::LoadTime && it.level != Level::Error);
    for finding in others {
        let is_long = |place: &Place| {
            let line = sources.line_range(place.file.index(), place.start.line - 1);
            line.is_ok_and(|it| it.len() > LONGEST_LINE)
        };
        let mut config = term::Config::default();
        if finding.places().any(is_long) {
            config.display_style = term::DisplayStyle::Medium;
        }
        let mut coloured = Ansi::new(&mut *out);
        match term::emit_to_write_style(
            &mut coloured,
            &config,
            &sources,
            &diagnostic(view, finding),
        ) {
            Err(files::Error::Io(error)) => return Err(error),
            other => other.map_err(io::Error::other)?,
        }
    }
    write_load_times(view, &load_times, out)?;
    view.write_ending(out)
}

/// One line for each name of a column that only records when its row was loaded.
fn write_load_times(view: &View, findings: &[&Finding], out: &mut dyn Write) -> io::Result<()> {
    let mut by_column: BTreeMap<(Level, String), Vec<&Finding>> = BTreeMap::new();
    for finding in findings {
        let column = finding.column.as_deref().unwrap_or_default().to_lowercase();
        by_column
            .entry((finding.level, column))
            .or_default()
            .push(finding);
    }
    for ((level, column), findings) in &by_column {
        let (first, column) = (findings[0], printable(column));
        let more = match findings.iter().map(|it| 1 + it.folded).sum::<usize>() - 1 {
            0 => String::new(),
            count => format!(" and {}", counted(count, "other place")),
        };
        let (lint, place) = (first.lint, view.locate(&first.place));
        writeln!(
            out,
            "{level}[{lint}]: `{column}` holds the load time at {place}{more}; if that is meant, add \"{column}\" to `audit-columns`"
        )?;
    }
    if !by_column.is_empty() {
        writeln!(out)?;
    }
    Ok(())
}

fn diagnostic(view: &View, finding: &Finding) -> Diagnostic<usize> {
    let severity = match finding.level {
        Level::Error => Severity::Error,
        Level::Warning => Severity::Warning,
        Level::Note => Severity::Note,
    };
    let own = &finding.place;
    // The file of the first label is printed first.
    let primary =
        Label::primary(own.file.index(), own.span.range()).with_message(printable(&own.label));
    let is_elsewhere = |it: &&Place| (it.file, it.span) != (own.file, own.span);
    let steps = (finding.trace.iter().filter(is_elsewhere)).map(|it| {
        Label::secondary(it.file.index(), it.span.range()).with_message(printable(&it.label))
    });

    let mut notes = Vec::new();
    if !finding.also.is_empty() {
        let places = finding.also.iter().map(|it| view.locate(it));
        notes.push(format!("also at: {}", first_few(places)));
    }
    if !finding.jobs.is_empty() {
        let names = finding.jobs.iter().map(|it| printable(it));
        notes.push(format!("jobs: {}", first_few(names)));
    }
    if finding.level != Level::Error {
        let (level, row) = (finding.level, finding.because);
        notes.extend(meaning_of(row).map(|it| format!("a {level} because ({row}): {it}")));
    }
    if let Some(score) = finding.score.as_ref().filter(|_| view.show_scores) {
        let mut weights = Vec::from_iter(score.features.iter().filter(|it| *it.1 != 0));
        weights.sort_by_key(|it| -it.1.abs());
        let weights = (weights.iter()).map(|(feature, weight)| format!("{feature} {weight:+}"));
        notes.push(format!(
            "score {} of 100: {}",
            score.percent,
            first_few(weights)
        ));
    }
    notes.push(format!(
        "in a replay: {}",
        view.catalog.page(finding.lint).replay
    ));
    notes.push(format!("help: {}", printable(&finding.help)));
    Diagnostic::new(severity)
        .with_code(finding.lint.name())
        .with_message(printable(&finding.message))
        .with_labels(std::iter::once(primary).chain(steps).collect())
        .with_notes(notes)
}

/// "a, b, c, d, e, and 2 more"
fn first_few(items: impl ExactSizeIterator<Item = String>) -> String {
    let more = items.len().checked_sub(LISTED_USES).filter(|it| *it > 0);
    let more = more.map(|count| format!("and {count} more"));
    Vec::from_iter(items.take(LISTED_USES).chain(more)).join(", ")
}

/// The explanation that `docs/levels.md` gives for a row of `rules/table.rs`.
pub fn meaning_of(row: &str) -> Option<&'static str> {
    let mut lines = include_str!("../../docs/levels.md").lines();
    let line = lines.find(|it| it.starts_with(&format!("| `{row}` |")))?;
    line.trim_end_matches(" |").rsplit(" | ").next()
}

struct Sources<'a> {
    sources: &'a [Source],
    masked: Vec<OnceCell<String>>,
}

impl<'a> Files<'a> for Sources<'a> {
    type FileId = usize;
    type Name = String;
    type Source = &'a str;

    fn name(&'a self, id: usize) -> Result<String, files::Error> {
        Ok(printable(&self.sources[id].path))
    }

    fn source(&'a self, id: usize) -> Result<&'a str, files::Error> {
        Ok(self.masked[id].get_or_init(|| text::masked(&self.sources[id].text)))
    }

    fn line_index(&'a self, id: usize, offset: usize) -> Result<usize, files::Error> {
        Ok(self.sources[id].position(offset as u32).line - 1)
    }

    fn line_range(&'a self, id: usize, line: usize) -> Result<Range<usize>, files::Error> {
        let source = &self.sources[id];
        let start_of = |line: usize| {
            source
                .line_starts()
                .get(line)
                .copied()
                .unwrap_or(source.text.len())
        };
        Ok(start_of(line)..start_of(line + 1))
    }
}
