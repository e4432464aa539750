//! An as-of that a function already has: a parameter, a variable, a field or a clock.

use super::code::Code;
use crate::catalog::{Fact, Role, Topic, Words};
use crate::fix::refusal::Refusal;
use crate::fix::rust::clocks::{Clock, Read};
use crate::ir::{Declared, Kind, Node, Operator, last_segment};
use crate::resolve::{Meaning, TypeRef};

/// An expression that gives the as-of.
#[derive(Clone)]
pub struct AsOf {
    pub expression: String,
    pub clock: &'static Clock,
    pub is_reference: bool,
    /// Whether it asks a clock each time, so that it is right in a service too.
    pub keeps_running: bool,
}

impl AsOf {
    pub fn new(expression: String, clock: &'static Clock) -> Self {
        Self {
            expression,
            clock,
            is_reference: false,
            keeps_running: false,
        }
    }
}

impl<'w> Code<'_, 'w> {
    pub fn as_of_at(&self, site: Node<'w>) -> Result<Option<AsOf>, Refusal> {
        let variables = visible_variables(site);
        let mut found = Vec::new();
        let mut obstacle = None;
        for &variable in variables.iter().filter(|it| self.is_as_of_variable(**it)) {
            match self
                .variable_as_of(variable)
                .filter(|_| !is_compared_with(site, variable.name()))
            {
                Some(as_of) => found.push(as_of),
                None if Words::PlainlyAsOf.occur_in(variable.name()) => obstacle = Some(variable),
                None => {}
            }
        }
        for &variable in &variables {
            found.extend(self.fields_of(variable, site));
            let (inferred, name) = (self.program.type_of(variable), variable.name());
            let declared = variable.variable().map(|it| &it.declared);
            found
                .extend((inferred.head()).and_then(|it| self.clock_call(it, name, declared, site)));
        }
        // A day that is merely called `today` must not cut a timestamp down to midnight.
        found.retain(|it| {
            it.clock.dates.is_empty()
                || !it.expression.ends_with("today")
                || self.date_cut(site, it.clock).is_some()
        });
        found.sort_by_key(|it| {
            (
                !it.clock.dates.is_empty(),
                !Words::PlainlyAsOf.occur_in(&it.expression),
            )
        });
        match (found.into_iter().next(), obstacle) {
            (None, Some(variable)) => Err(Refusal::OtherAsOf {
                name: variable.name().into(),
                place: self.workspace.place(variable),
            }),
            (found, _) => Ok(found),
        }
    }

    /// The last of the calls that make a `date` of the read: `Utc::now().date_naive()`.
    pub fn date_cut(&self, read: Node<'w>, date: &Clock) -> Option<Node<'w>> {
        let clock = Read::at(read, self.program)?.clock;
        let mut names = Vec::new();
        let mut calls = std::iter::successors(Some(read), |it| {
            it.parent().filter(|call| call.receiver() == Some(*it))
        })
        .skip(1)
        .take(2);
        calls.find(|call| {
            names.push(call.name());
            clock.date_after(&names.join(".")) == Some(date)
        })
    }

    fn is_as_of_variable(&self, variable: Node<'w>) -> bool {
        if !is_as_of_name(variable.name()) || self.eligibility.live.contains(&variable) {
            return false;
        }
        let Some(value) = initialiser(variable) else {
            return true;
        };
        let is_settable = |it: Node<'w>| {
            matches!(
                self.program.role(it),
                Some(Role::Calendar | Role::Setting | Role::Injected)
            )
        };
        let is_of_record = |it: Node| {
            it.kind() == Kind::Field
                && !it
                    .chain()
                    .any(|it| it.name() == "self" || Words::RunContext.occur_in(it.name()))
        };
        value.descendants().any(is_settable)
            || !Words::AnyPresent.include(variable.name()) && !value.descendants().any(is_of_record)
    }

    fn variable_as_of(&self, variable: Node<'w>) -> Option<AsOf> {
        let declared = &variable.variable()?.declared;
        let clock = match initialiser(variable).filter(|_| declared.is_empty()) {
            Some(value) => self.clock_of_value(value)?,
            None => self
                .clock_of(variable)
                .filter(|_| !self.is_wrapped(declared, variable))?,
        };
        let after = &self.workspace.editable(variable).text[variable.span().end as usize..];
        let is_reference = after.trim_start_matches([':', '=', ' ']).starts_with('&');
        Some(AsOf {
            is_reference,
            ..AsOf::new(variable.name().into(), clock)
        })
    }

    fn clock_of(&self, node: Node<'w>) -> Option<&'static Clock> {
        let inferred = self.program.type_of(node);
        inferred.head()?;
        Clock::of_type(&Vec::from_iter(inferred.external_types()))
    }

    /// Goes by the value's type, by the read that is its default, or by the type that parses it.
    fn clock_of_value(&self, value: Node<'w>) -> Option<&'static Clock> {
        let by_default = || {
            let (node, read) = value
                .descendants()
                .find_map(|it| Some((it, Read::at(it, self.program)?)))?;
            let Some(call) = node.parent().filter(|it| it.receiver() == Some(node)) else {
                return Some(read.clock);
            };
            let is_last = call.parent().is_none_or(|it| it.receiver() != Some(call));
            read.clock.date_after(call.name()).filter(|_| is_last)
        };
        let by_constructor = || match self.program.type_of(value).head()? {
            Meaning::External(path) if path == "asof_clock.as_of" => {
                Clock::of_type(&["asof_clock.Timestamp"])
            }
            Meaning::External(path) => Clock::of_type(&[path.rsplit_once('.')?.0]),
            _ => None,
        };
        self.clock_of(value)
            .or_else(by_default)
            .or_else(by_constructor)
    }

    /// Whether the written type is an `Option` or the like, which inference looks through.
    fn is_wrapped(&self, declared: &Declared, near: Node) -> bool {
        declared.first().is_some_and(|it| {
            self.program
                .catalog
                .knows(near.file.language, Fact::Wrappers, it)
        })
    }

    fn project_type(&self, node: Node<'w>) -> Option<TypeRef<'w>> {
        match self.program.type_of(node).head()? {
            Meaning::Type(found) => Some(*found),
            _ => None,
        }
    }

    /// The as-ofs and clocks in the fields of `self` or of something that describes the run.
    fn fields_of(&self, variable: Node<'w>, site: Node<'w>) -> Vec<AsOf> {
        let is_optional = variable
            .variable()
            .is_some_and(|it| it.declared.first().is_some_and(|it| &**it == "Option"));
        let Some(holder) = self.project_type(variable).filter(|_| !is_optional) else {
            return Vec::new();
        };
        let topics = self.program.topics(&holder.item.name);
        let is_context = Words::RunContext.occur_in(variable.name()) || topics.has(Topic::Setting);
        let is_record = topics.has(Topic::Record) && self.program.is_serialized(holder)
            || holder.item.marks.iter().any(|it| it == "Deserialize");
        if !is_context && (variable.name() != "self" || is_record) {
            return Vec::new();
        }
        let as_of = |field: &'w crate::ir::Field| {
            let expression = format!("{}.{}", variable.name(), field.name);
            // A field's type is found through any node that names it.
            let names_it = |it: &Node<'w>| {
                matches!(it.kind(), Kind::Field | Kind::Named)
                    && it.name() == field.name
                    && self.program.field_holders(*it).contains(&holder)
            };
            let is_clock = field
                .declared
                .iter()
                .any(|it| self.program.topics(last_segment(it)).has(Topic::Clock));
            if !is_clock
                && (!is_as_of_name(&field.name)
                    || is_compared_with(site, &field.name)
                    || self.eligibility.live.iter().any(names_it))
            {
                return None;
            }
            let mentions = self
                .program
                .written(holder.file, holder.item.scope, &field.declared)?;
            if is_clock {
                return self.clock_call(mentions.head()?, &expression, Some(&field.declared), site);
            }
            let clock = Clock::of_type(&Vec::from_iter(mentions.external_types()))?;
            (!self.is_wrapped(&field.declared, site)).then(|| AsOf::new(expression, clock))
        };
        holder.item.fields.iter().filter_map(as_of).collect()
    }

    /// `clock.now()`, if the job can choose what that clock says.
    fn clock_call(
        &self,
        of_type: &Meaning<'w>,
        expression: &str,
        declared: Option<&Declared>,
        site: Node<'w>,
    ) -> Option<AsOf> {
        let is_guard = |it: &str| Words::GuardTypes.include(last_segment(it));
        if declared.into_iter().flatten().any(|it| is_guard(it)) {
            return None;
        }
        let clock = match of_type {
            Meaning::External(path) if path.starts_with("asof_clock.Clock") => {
                Clock::of_type(&["asof_clock.Timestamp"])?
            }
            Meaning::Type(holder) if self.program.topics(&holder.item.name).has(Topic::Clock) => {
                let mut methods = self.functions_named(site, "now");
                methods.retain(|&it| {
                    self.trait_of(it) == Some(*holder) || self.program.owner_of(it) == Some(*holder)
                });
                let is_real = |it: &Node<'w>| {
                    *it == site.root()
                        || it
                            .descendants()
                            .any(|it| self.eligibility.live.contains(&it))
                };
                let method = methods
                    .first()
                    .filter(|it| it.parameters().count() == 1 && !methods.iter().any(is_real))?;
                let function = method
                    .function()
                    .filter(|it| it.has_receiver && !self.is_wrapped(&it.returns, site))?;
                let returned =
                    self.program
                        .written(method.file, function.scope, &function.returns)?;
                Clock::of_type(&Vec::from_iter(returned.external_types()))?
            }
            _ => return None,
        };
        Some(AsOf {
            keeps_running: true,
            ..AsOf::new(format!("{expression}.now()"), clock)
        })
    }
}

fn is_as_of_name(name: &str) -> bool {
    Words::JobAsOf.include(name) || Words::PlainlyAsOf.occur_in(name)
}

fn initialiser(variable: Node<'_>) -> Option<Node<'_>> {
    variable
        .binder()
        .filter(|it| it.kind() == Kind::Assign)?
        .child(1)
}

/// The function's parameters and outermost variables that are in scope at the site, where they are
/// declared. A variable of a loop or closure belongs to one record, and hides others of its name.
pub fn visible_variables(site: Node<'_>) -> Vec<Node<'_>> {
    let root = site.root();
    let is_declaration = |it: &Node| match it.kind() {
        Kind::Local(id) => it.file.occurrences(id).next() == Some(*it),
        _ => false,
    };
    let mut visible: Vec<(Node, bool)> = Vec::new();
    for variable in root.descendants().filter(is_declaration) {
        let Some((binder, region)) = variable.binder().and_then(|it| Some((it, it.parent()?)))
        else {
            continue;
        };
        let region = if matches!(binder.kind(), Kind::For | Kind::Arm) {
            binder
        } else {
            region
        };
        let end = if binder.kind() == Kind::Assign {
            binder
        } else {
            variable
        }
        .span()
        .end;
        if end <= site.span().start && site.is_within(region) {
            let is_plain = variable.parent() == Some(binder)
                && matches!(binder.kind(), Kind::Assign | Kind::Parameter);
            let is_outermost = !region
                .self_and_ancestors()
                .any(|it| matches!(it.kind(), Kind::For | Kind::While | Kind::Closure));
            visible.retain(|(it, _)| it.name() != variable.name());
            visible.push((variable, is_plain && is_outermost));
        }
    }
    visible
        .into_iter()
        .filter(|it| it.1)
        .map(|it| it.0)
        .collect()
}

/// Whether the reading is compared with, or taken from, something of this name. Putting that in
/// its place would compare it with itself.
fn is_compared_with(site: Node, name: &str) -> bool {
    let holders: Vec<Kind> = (site.ancestors().filter(|it| it.kind() == Kind::Assign))
        .filter_map(|it| Some(it.child(0)?.kind()))
        .filter(|it| matches!(it, Kind::Local(_)))
        .collect();
    let has_reading = |side: Node| {
        side.descendants()
            .any(|it| it == site || holders.contains(&it.kind()))
    };
    let has_name = |side: Node| {
        side.descendants()
            .any(|it| it.name() == name && it.kind() != Kind::Text)
    };
    site.root().descendants().any(|it| {
        let is_meeting = match it.kind() {
            Kind::Operator(operator) => matches!(
                operator,
                Operator::Less | Operator::Greater | Operator::Equal | Operator::Subtract
            ),
            Kind::Method => Words::TimeComparisons.occur_in(it.name()),
            _ => false,
        };
        let sides = it.child(0).zip(it.child(1)).filter(|_| is_meeting);
        sides.is_some_and(|(a, b)| has_reading(a) && has_name(b) || has_reading(b) && has_name(a))
    })
}
