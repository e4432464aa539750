//! What `asof check` would report on a project, with the editor's texts in place of those on disk.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Error, Result};

use super::draft::Reaches;
use crate::check::{self, Baseline, Finding, Report, judged};
use crate::facts::Facts;
use crate::fix::{self, local::Repairs};
use crate::limits;
use crate::project::{Live, Unsaved, guarded, read_text};
use crate::resolve::Program;

pub struct Analysis {
    pub live: Live,
    pub report: Report,
    /// The findings that the baseline accepts, which the report lacks.
    pub baselined: Vec<Finding>,
    pub repairs: Repairs,
    /// While the report is a draft, the files for which it holds.
    pub draft: Option<BTreeSet<PathBuf>>,
    baseline: Baseline,
    reaches: Reaches,
}

impl Analysis {
    /// Reads the whole project from disk, and keeps what is still true of `earlier`.
    pub fn open(root: &Path, unsaved: &Unsaved, earlier: Option<Self>) -> Result<Self> {
        let (live, draft, reaches) = match earlier {
            Some(it) => (Some(it.live), it.draft, it.reaches),
            None => Default::default(),
        };
        let live = Live::open(root, unsaved, live)?;
        let baseline = live.project.settings.baseline().map(|path| {
            let text = read_text(&path).map_err(Error::msg);
            (text.and_then(|it| Baseline::parse(&it)))
                .with_context(|| format!("cannot read the baseline {}", path.display()))
        });
        Ok(Self {
            live,
            report: Report::default(),
            baselined: Vec::new(),
            repairs: Repairs::default(),
            draft,
            baseline: baseline.transpose()?.unwrap_or_default(),
            reaches,
        })
    }

    /// Makes the report anew after a change. In a large project it is a draft for the `edited` files
    /// and those of any draft before it.
    pub fn start(&mut self, edited: Vec<PathBuf>) -> Result<()> {
        if self.reaches.count() <= limits::READS_WITHOUT_DRAFT {
            return self.complete(&mut || false);
        }
        let mut files = self.draft.take().unwrap_or_default();
        files.extend(edited);
        self.check(Some(files), &mut || false)
    }

    /// Makes the whole report, unless it is overtaken by another change.
    pub fn complete(&mut self, is_overtaken: &mut dyn FnMut() -> bool) -> Result<()> {
        self.check(None, is_overtaken)
    }

    fn check(
        &mut self,
        draft: Option<BTreeSet<PathBuf>>,
        is_overtaken: &mut dyn FnMut() -> bool,
    ) -> Result<()> {
        self.live.forget_analysis();
        let project = &self.live.project;
        let program = Program::new(&project.files, &self.live.catalog);
        let facts = Facts::new(&program, project);
        facts.jobs.ensure_known()?;
        let mut reads = Vec::from_iter(project.files.iter().flat_map(|it| program.sources(it)));
        if let Some(files) = &draft {
            let is_wanted = self.reaches.concerning(files, &program, project);
            reads.retain(|it| is_wanted(it.0));
        }
        let mut flows = Vec::new();
        for read in reads {
            if is_overtaken() {
                return Ok(());
            }
            flows.extend(match draft {
                Some(_) => judged::nearest_from(&facts, project, &[read]),
                None => judged::from(&facts, project, &[read]),
            });
        }
        if draft.is_none() {
            self.reaches = Reaches::of(&flows, &program, project);
        }

        let (mut report, outside) = check::jobs::check_flows(&facts, project, &flows);
        let analysis = fix::Analysis {
            project,
            facts: &facts,
            flows: &flows,
        };
        // A bug in a repair must not cost the report.
        self.repairs =
            guarded(|| fix::local::repairs(&report.findings, analysis)).unwrap_or_default();
        let (accepted, _) = self.baseline.compare(&report, project);
        report.narrow(project);
        outside.remove_from(&mut report);
        let is_accepted = |it: &mut Finding| accepted.contains(&it.fingerprint);
        self.baselined = report.findings.extract_if(.., is_accepted).collect();
        drop(facts);
        drop(program);
        self.live.project.mark_skipped(report.skipped());
        (self.report, self.draft) = (report, draft);
        Ok(())
    }
}
