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
    follow(facts, project, sources, |_| None)
}

/// Likewise, but a value that spreads far is only followed as long as a better end may turn up.
/// The further ends still shape a finding's other places, so this serves only for a draft.
pub fn nearest_from<'a>(
    facts: &Facts<'_, 'a>,
    project: &Project,
    sources: &[(Node<'a>, &'a Model)],
) -> Vec<Judged<'a>> {
    follow(facts, project, sources, units::farthest_rival)
}

fn follow<'a>(
    facts: &Facts<'_, 'a>,
    project: &Project,
    sources: &[(Node<'a>, &'a Model)],
    wanted_hops: fn(&Judged) -> Option<u8>,
) -> Vec<Judged<'a>> {
    let mut ends = Vec::new();
    trace::trace(facts, sources, &mut |mut flow| {
        let file = &project.sources[flow.entry.file.id.index()].absolute;
        let mut names = flow.column.into_iter().chain(flow.name);
        flow.evidence.is_audit_column = names.any(|it| project.settings.is_audit_column(it, file));
        flow.evidence.error_score = project.settings.error_score(file);
        ends.push(Judged::with_score(flow, facts));
        ends.last().and_then(wanted_hops)
    });
    ends
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::catalog::BUILT_IN;
    use crate::limits::STEPS_TO_ALL_ENDS;
    use crate::resolve::Program;

    #[test]
    fn a_draft_leaves_out_the_far_ends_of_a_reported_value() {
        let relays = (0..6).map(|it| format!("def relay_{it}(at): relay_{}(at)\n", it + 1));
        let text = format!(
            "import csv, sys
from datetime import date, timedelta
{}def relay_6(at):
{}def load(path):
    cutoff = date.today() - timedelta(days=30)
    relay_0(cutoff)
    csv.writer(sys.stdout).writerows(row for row in csv.reader(open(path)) if row[0] > cutoff)",
            String::from_iter(relays),
            "    at\n".repeat(STEPS_TO_ALL_ENDS * 2),
        );
        let project = Project::in_memory(&[("job.py", &text)]);
        let program = Program::new(&project.files, &BUILT_IN);
        let facts = Facts::new(&program, &project);
        let draft = nearest_from(&facts, &project, &program.sources(&project.files[0]));
        assert!(draft.iter().any(|it| it.lint().is_some()));
        assert!(draft.len() < STEPS_TO_ALL_ENDS);
        assert!(all(&facts, &project).len() > STEPS_TO_ALL_ENDS);
    }
}
