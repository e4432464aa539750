//! Faults that are missing facts rather than flows of the clock: no watermark, no allowed lateness,
//! no timestamp, no newer-than check, no zone, no end.
//!
//! The additive models of `lints/models` say which role each call plays. This module
//! names no language and no library. Where a value comes from out of sight, it reports nothing.

mod bounds;
mod conditions;
mod cursors;
mod forwarding;
mod lineage;
mod marks;
mod parameters;
mod periods;
mod query_windows;
mod statements;
mod streams;
mod updates;
mod upserts;
mod upstream;
mod versions;
mod windows;
mod zones;

use std::cell::OnceCell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;

use rustc_hash::FxHashSet;

use crate::catalog::{Level, Lint, Model, Role};
use crate::dataflow::{self, Point};
use crate::facts::Facts;
use crate::facts::tables::{StatementRef, Tables};
use crate::ir::{File, Kind, Node};
use crate::limits;
use crate::resolve::{Memo, Program};
use crate::rules::Judged;
use marks::Marks;

pub struct Fault<'a> {
    pub lint: Lint,
    pub node: Node<'a>,
    /// `{length}` in it stands for `length`.
    pub message: String,
    pub length: Option<Length<'a>>,
    /// The most severe level that it can have, if that is not its lint's.
    pub ceiling: Option<Level>,
    /// Whether it acts on a time that the program's user gives, which is then the input.
    pub is_on_setting: bool,
    /// The repair in the library's own terms.
    pub help: Option<&'a str>,
    /// The other places that show the fault, each with its label.
    pub related: Vec<(Node<'a>, &'static str)>,
}

/// A length of time, as a query spells it or as a program computes it.
#[derive(Clone, Copy)]
pub enum Length<'a> {
    Sql(&'a str),
    Code(Node<'a>),
}

/// Every fault in the program. `clocks` are the flows of its clock reads.
pub fn find<'a>(facts: &Facts<'_, 'a>, clocks: &[Judged<'a>]) -> Vec<Fault<'a>> {
    let program = facts.program;
    let order = Order::new(facts, clocks);
    let (mut faults, mut zones) = (Vec::new(), Vec::new());
    // `join`, `format` and the like are everywhere, and matter only beside what starts their group.
    let started = order.started_groups();
    let is_judged = |model: &Model| {
        use Role::*;
        match model.role {
            OrderFault | Window | Producer | Zone | Bound | Resume => true,
            KeyedWrite | ItemWrite | ColumnWrite | Merge => true,
            Aggregation | Deduplication | Join | NeedsWatermark | Conversion | Offset => {
                model.group.is_empty() || started.contains(model.group.as_str())
            }
            _ => false,
        }
    };
    for file in program.files {
        let work = || {
            for (node, model) in order.candidates(file, is_judged) {
                match model.role {
                    Role::Zone | Role::Conversion | Role::Offset => {
                        zones.extend(order.zone_use(node, model));
                    }
                    _ => faults.extend(order.judge(node, model)),
                }
            }
            faults.extend(order.cursors(file));
            faults.extend(order.open_windows(file));
            let marks = Marks::new(file);
            for statement in StatementRef::all(file) {
                faults.extend(order.unguarded_upserts(statement));
                faults.extend(order.lossy_cursors(statement, &marks));
                faults.extend(order.open_query_windows(statement));
            }
        };
        if catch_unwind(AssertUnwindSafe(work)).is_err() {
            program.failed.borrow_mut().push(file.id);
        }
    }
    faults.extend(zones::reaching_data(facts, &zones, clocks));
    faults.sort_by_key(|it| (it.node, it.lint));
    faults.dedup_by_key(|it| (it.node, it.lint));
    faults
}

struct Order<'p, 'a> {
    facts: &'p Facts<'p, 'a>,
    program: &'p Program<'a>,
    /// The places on the way of each clock read that is reported as a filter or an expiry.
    clocked: FxHashSet<Node<'a>>,
    tables: &'p Tables<'a>,
    models: Memo<Node<'a>, Rc<[&'a Model]>>,
    /// Whether a method or keyword of this name compares with a bound.
    bound_names: Memo<&'a str, bool>,
    /// The `CREATE TABLE` of each name that has been asked for.
    definitions: Memo<&'a str, Option<StatementRef<'a>>>,
    /// The calls that set the zone of their whole process.
    zone_pins: OnceCell<Vec<Node<'a>>>,
    /// Whether the program reads data through an engine of streams or data frames.
    has_engine: OnceCell<bool>,
    /// For each file, the models that its names may match, with each name's index.
    named: Vec<Vec<(usize, &'a Model)>>,
}

impl<'p, 'a> Order<'p, 'a> {
    fn new(facts: &'p Facts<'p, 'a>, clocks: &[Judged<'a>]) -> Self {
        let program = facts.program;
        let named_in = |file: &'a File| {
            let models = |(index, name): (usize, &'a str)| {
                (program.catalog.parts_named(file.language, name)).map(move |it| (index, it))
            };
            (file.names().iter().map(|it| &**it).enumerate())
                .flat_map(models)
                .collect()
        };
        let reported = clocks
            .iter()
            .filter(|it| it.lint() == Some(Lint::Filter) || it.lint() == Some(Lint::Expiry));
        let places =
            reported.flat_map(|flow| flow.steps.iter().map(|it| it.node).chain([flow.end]));
        Self {
            facts,
            clocked: places.collect(),
            program,
            tables: &facts.tables,
            models: Memo::default(),
            bound_names: Memo::default(),
            definitions: Memo::default(),
            zone_pins: OnceCell::new(),
            has_engine: OnceCell::new(),
            named: program.files.iter().map(named_in).collect(),
        }
    }

    /// The groups of which the program has a stream or a value without a zone.
    fn started_groups(&self) -> FxHashSet<&'a str> {
        use Role::{KeepsAll, Stream, Watermark, Zoneless};
        let starts = |model: &Model| matches!(model.role, Stream | Watermark | KeepsAll | Zoneless);
        let mut groups = FxHashSet::default();
        for file in self.program.files {
            let is_new = |model: &Model| starts(model) && !groups.contains(model.group.as_str());
            let calls = self.candidates(file, is_new).into_iter().map(|it| it.1);
            let types = (file.variables.iter().flat_map(|it| &it.declared))
                .flat_map(|it| self.program.catalog.parts_named(file.language, it))
                .filter(|it| starts(it) && !it.types.is_empty());
            let found: Vec<&Model> = calls.chain(types).collect();
            groups.extend(found.into_iter().map(|it| it.group.as_str()));
        }
        groups
    }

    fn judge(&self, node: Node<'a>, model: &'a Model) -> Option<Fault<'a>> {
        match model.role {
            Role::OrderFault => Some(Fault::new(model.lint?, node, model, "")),
            Role::Aggregation => self.aggregation(node, model),
            Role::Deduplication => self.deduplication(node, model),
            Role::Join => self.join(node, model),
            Role::NeedsWatermark => self.without_watermark(node, model),
            Role::Window => {
                (self.without_watermark(node, model)).or_else(|| self.late(node, model))
            }
            Role::Producer => self.forwarding(node, model),
            Role::KeyedWrite | Role::ItemWrite => self.write(node, model),
            Role::ColumnWrite => self.column_write(node, model),
            Role::Merge => self.merge(node, model),
            Role::Bound => self.bounded_query(node),
            Role::Resume => self.resumption(node, model),
            _ => None,
        }
    }

    /// The nodes of a file that match a wanted model.
    fn candidates(
        &self,
        file: &'a File,
        is_wanted: impl Fn(&Model) -> bool,
    ) -> Vec<(Node<'a>, &'a Model)> {
        let mut wanted = self.named[file.id.index()]
            .iter()
            .filter(|it| is_wanted(it.1))
            .peekable();
        if wanted.peek().is_none() {
            return Vec::new();
        }
        let mut is_candidate = vec![false; file.names().len()];
        wanted.for_each(|it| is_candidate[it.0] = true);
        let named = file.nodes().filter(|it| is_candidate[it.name_index()]);
        let live = named.filter(|it| it.function().is_some() && !it.is_target());
        let mut found = Vec::new();
        for node in live {
            let models = self.models(node);
            let wanted = models.iter().filter(|it| is_wanted(it));
            found.extend(wanted.map(|&model| (node, model)));
        }
        found
    }

    fn models(&self, node: Node<'a>) -> Rc<[&'a Model]> {
        let matching = self.program.matching(node);
        if !matching.iter().any(|it| it.when.follow_values()) {
            return matching;
        }
        self.models.get(node, || {
            (matching.iter().copied())
                .filter(|model| self.meets_conditions(model, node))
                .collect()
        })
    }

    fn backward_slice(&self, values: impl IntoIterator<Item = Node<'a>>) -> Vec<Node<'a>> {
        dataflow::backward_slice(self.program, values, None)
    }

    /// Likewise, but of a record that one field is read from it holds only that field's value.
    fn field_slice(&self, values: impl IntoIterator<Item = Node<'a>>) -> Vec<Node<'a>> {
        let starts = values.into_iter().map(Point::new);
        let reached = dataflow::reachable(starts, limits::LINEAGE, |point| {
            let node = point.node;
            let mut earlier = dataflow::predecessors(self.program, point);
            let is_library = node.is_call() && self.program.callees(node).is_empty();
            if earlier.is_empty() || is_library || node.kind() == Kind::Closure {
                earlier.extend(node.children().map(|it| point.flattened_into(it)));
            }
            earlier
        });
        reached.states.into_iter().map(|it| it.node).collect()
    }

    fn plays(&self, node: Node<'a>, part: Role) -> bool {
        self.models(node).iter().any(|it| it.role == part)
    }

    /// The first of the nodes that plays the part in the group of `model`.
    fn first(&self, nodes: &[Node<'a>], part: Role, model: &Model) -> Option<Node<'a>> {
        let fits = |it: &&Model| it.role == part && it.group == model.group;
        (nodes.iter().copied()).find(|&node| self.models(node).iter().any(fits))
    }
}

impl<'a> Fault<'a> {
    /// `message` stands in where the model has none.
    fn new(lint: Lint, node: Node<'a>, model: &'a Model, message: &str) -> Self {
        Self {
            help: model.help.as_deref(),
            ceiling: model.level,
            ..Self::plain(
                lint,
                node,
                model.message.as_deref().unwrap_or(message).to_owned(),
            )
        }
    }

    fn plain(lint: Lint, node: Node<'a>, message: String) -> Self {
        Self {
            lint,
            node,
            message,
            length: None,
            ceiling: None,
            is_on_setting: false,
            help: None,
            related: Vec::new(),
        }
    }

    fn with(mut self, node: impl Into<Option<Node<'a>>>, label: &'static str) -> Self {
        self.related.extend(node.into().map(|it| (it, label)));
        self
    }
}
