//! Questions about a program, answered on demand: jobs, input, output, tables, what a branch
//! guards and what kind of time a value is. Facts know nothing of lints' levels.

pub mod actions;
mod answers;
mod branches;
mod counts;
pub mod defaults;
mod ends;
pub mod evidence;
mod files;
mod generators;
pub mod guards;
pub mod input;
pub mod jobs;
pub mod lengths;
mod modes;
mod names;
mod overwrites;
mod parameters;
mod printed;
pub mod queries;
pub mod results;
mod rivals;
pub mod selections;
mod settings;
mod shell;
pub mod surroundings;
pub mod tables;
pub mod templating;
mod text;
pub mod time;
mod timers;
pub mod trace;

use std::rc::Rc;

use crate::ir::{FileId, Node};
use crate::project::Project;
use crate::resolve::{Memo, NodeMemo, Program};
use jobs::Jobs;
use tables::Tables;

/// A program, with the answers that have been worked out so far.
pub struct Facts<'p, 'a> {
    pub program: &'p Program<'a>,
    pub jobs: Jobs<'p, 'a>,
    pub tables: Rc<Tables<'a>>,
    pub lengths: lengths::Lengths<'p, 'a>,
    readings: Memo<Node<'a>, time::Reading>,
    inputs: Memo<Node<'a>, input::Input>,
    /// What the search for input finds at a node, whatever the way there.
    own_inputs: NodeMemo<Option<input::Input>>,
    fetches: NodeMemo<bool>,
    loop_readers: Memo<Node<'a>, bool>,
    function_inputs: Memo<Node<'a>, input::Input>,
    made_up: Memo<Node<'a>, bool>,
    generators: Memo<FileId, bool>,
    backups: Memo<FileId, bool>,
    alerts: Memo<FileId, bool>,
    period_uses: Memo<FileId, bool>,
    templatings: Memo<FileId, templating::Templating>,
    origins: Memo<Node<'a>, defaults::Preferred>,
    /// What each function does, by its root and by how many calls deep that was looked for.
    summaries: Memo<(Node<'a>, u8), Rc<[actions::Act<'a>]>>,
}

impl<'p, 'a> Facts<'p, 'a> {
    pub fn new(program: &'p Program<'a>, project: &'p Project) -> Self {
        let jobs = Jobs::new(program, project);
        Self {
            program,
            tables: jobs.tables.clone(),
            jobs,
            lengths: lengths::Lengths::new(program, &project.sources),
            readings: Memo::default(),
            inputs: Memo::default(),
            own_inputs: NodeMemo::default(),
            fetches: NodeMemo::default(),
            loop_readers: Memo::default(),
            function_inputs: Memo::default(),
            made_up: Memo::default(),
            generators: Memo::default(),
            backups: Memo::default(),
            alerts: Memo::default(),
            period_uses: Memo::default(),
            templatings: Memo::default(),
            origins: Memo::default(),
            summaries: Memo::default(),
        }
    }
}
