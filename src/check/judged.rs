//! Follows clock values and judges each end, under the project's settings.

use super::units;
use crate::catalog::Model;
use crate::facts::Facts;
use crate::facts::trace;
use crate::ir::Node;
use crate::project::Project;
use crate::rules::Judged;

/// Every end of every clock value in the program.
pub fn all<'a>(facts: &Facts<'_, 'a>, project: &Project) -> Vec<Judged<'a>> {
    let files = facts.program.files.iter();
    let sources = Vec::from_iter(files.flat_map(|it| facts.program.sources(it)));
    from(facts, project, &sources)
}

/// Every end of the values that these nodes give.
pub fn from<'a>(
    facts: &Facts<'_, 'a>,
    project: &Project,
    sources: &[(Node<'a>, &'a Model)],
) -> Vec<Judged<'a>> {
    let mut ends = Vec::new();
    trace::trace(facts, sources, &mut |mut flow| {
        let file = &project.sources[flow.entry.file.id.index()].absolute;
        let mut names = flow.column.into_iter().chain(flow.name);
        flow.evidence.is_audit_column = names.any(|it| project.settings.is_audit_column(it, file));
        ends.push(Judged::new(flow));
        ends.last().and_then(units::farthest_rival)
    });
    ends
}
