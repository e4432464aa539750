//! Turns a threading into edits.

mod captures;
mod imports;
mod parameters;
mod queries;
mod spelling;
mod splits;

use std::collections::BTreeMap;

use crate::fix::rust::clocks::{AGE, Clock, Read};
use crate::fix::rust::threading::Threading;
use crate::fix::rust::threading::code::Code;
use crate::fix::rust::threading::in_scope::AsOf;
use crate::fix::splice::{self, Edit, Edits};
use crate::ir::{FileId, Kind, Node};
use spelling::Speller;

struct Renderer<'r, 'c, 'w> {
    code: &'r Code<'c, 'w>,
    threading: &'r Threading<'w>,
    /// The new parameter or variable of each function that gets one.
    own: BTreeMap<Node<'w>, AsOf>,
    /// The type that each call of a changed function must pass.
    wanted: BTreeMap<Node<'w>, &'static Clock>,
    /// For each file that has sites that read the environment themselves, the call that they make.
    each_round: BTreeMap<FileId, AsOf>,
    edits: Edits,
}

pub fn render<'w>(threading: &Threading<'w>, code: &Code<'_, 'w>) -> Edits {
    let mut renderer = Renderer {
        code,
        threading,
        own: BTreeMap::new(),
        wanted: BTreeMap::new(),
        each_round: BTreeMap::new(),
        edits: Edits::new(),
    };
    renderer.choose_types();
    for root in threading.route.changed_functions() {
        renderer.add_parameter(root);
    }
    for &root in &threading.entry_points {
        renderer.add_entry_read(root);
    }
    for &site in &threading.route.rounds {
        renderer.add_read_for_rounds(site);
    }
    renderer.bind_queries();
    for &site in threading.route.sites.keys() {
        renderer.replace_read(site);
        if !threading.route.rounds.contains(&site) {
            renderer.move_into_closures(site);
        }
    }
    for (call, clock) in renderer.wanted.clone() {
        let edits = renderer.argument(call, clock, renderer.as_of(call));
        renderer.push(call, edits);
    }
    for (&declaration, real_uses) in &threading.splits {
        renderer.split(declaration, real_uses);
    }
    imports::remove_unused(code, &mut renderer.edits);
    let mut edits = Edits::new();
    for (editable, of_file) in renderer.edits {
        let host = code.workspace.host(editable);
        edits.entry(host).or_default().extend(of_file);
    }
    for of_file in edits.values_mut() {
        of_file.sort_by_key(|it| (it.range.start, it.range.end));
        of_file.dedup();
    }
    edits.retain(|_, it| !it.is_empty());
    edits
}

impl<'w> Renderer<'_, '_, 'w> {
    fn replace_read(&mut self, site: Node<'w>) {
        let Some((read, as_of)) = Read::at(site, self.code.program).zip(self.as_of(site)) else {
            return;
        };
        let text = self.text(site);
        if let Some(declaration) = self.declaration_to_drop(site.root()).filter(|it| {
            site.parent() == Some(*it) && as_of.expression == "as_of" && as_of.clock == read.clock
        }) {
            let range = declaration.span().range();
            return self.push(site, [Edit::delete(text, range.start..range.end + 1)]);
        }
        let (replaced, template) = match self.code.date_cut(site, as_of.clock) {
            Some(call) => (call, "$".to_owned()),
            None => (
                site,
                read.replacement
                    .replace('$', &as_of.clock.conversion(read.clock, false)),
            ),
        };
        let is_receiver = replaced
            .parent()
            .is_some_and(|it| it.receiver() == Some(replaced));
        let mut value = match self.speller_at(site).fill(&template).unwrap_or_default() {
            template if template == "$" && is_receiver && !as_of.is_reference => {
                as_of.expression.clone()
            }
            template if template == "$" && is_receiver => format!("({})", substitute("$", &as_of)),
            template => substitute(&template, &as_of),
        };
        let mut range = replaced.span().range();
        if text[..range.start].ends_with("::") {
            range.start -= 2;
        }
        // The borrower may change a reading, but not the as-of.
        let lead = text[..range.start].trim_end().strip_suffix("mut");
        if lead.is_some_and(|it| it.trim_end().ends_with('&')) && !is_receiver && template == "$" {
            value = format!("{{ {value} }}");
        }
        if let Some(date) = site.receiver().filter(|_| read.replacement == AGE) {
            let call = text[range.clone()].rfind('.').unwrap_or_default();
            let date_end = range.start + text[range.start..][..call].trim_end().len();
            let (prefix, suffix) = self.as_owned(date);
            let before = Edit::insert(range.start, value + prefix);
            return self.push(
                site,
                [
                    before,
                    Edit::replace(date_end..range.end, format!("{suffix})")),
                ],
            );
        }
        if site.kind() == Kind::Path {
            value.insert_str(0, "|| ");
        }
        // `as_of: as_of` has a shorthand.
        let field = replaced
            .parent()
            .filter(|it| it.kind() == Kind::Named && it.name() == value);
        if let Some(field) = field.filter(|it| {
            it.parent()
                .is_some_and(|it| it.kind() == Kind::Record && !it.name().is_empty())
        }) {
            range.start = field.span().start as usize;
        }
        self.push(site, [Edit::replace(range, value)]);
    }

    /// What turns a receiver into an argument. `to_owned` serves where it may be a reference.
    fn as_owned(&self, date: Node<'w>) -> (&'static str, &'static str) {
        let Kind::Local(variable) = date.kind() else {
            return ("", "");
        };
        let declaration = date.file.occurrences(variable).next().unwrap_or(date);
        let after = &self.text(date)[declaration.span().end as usize..];
        match declaration.binder().map(Node::kind) {
            _ if after.starts_with(": &") => ("*", ""),
            Some(Kind::Parameter | Kind::For) if !after.starts_with(':') => ("", ".to_owned()"),
            _ => ("", ""),
        }
    }

    /// Passes the as-of, or without one the real clock.
    fn argument(&self, call: Node<'w>, clock: &'static Clock, as_of: Option<AsOf>) -> Vec<Edit> {
        let speller = self.speller_at(call);
        let converted = |as_of: &AsOf| {
            let inferred = || {
                clock
                    .inferred
                    .replace('$', &as_of.clock.conversion(Clock::system(), false))
            };
            let template = speller
                .fill(&as_of.clock.conversion(clock, true))
                .or_else(|| speller.fill(&inferred()));
            substitute(&template.unwrap_or_default(), as_of)
        };
        let argument = match as_of {
            Some(as_of) => converted(&as_of),
            None => speller.fill(&clock.now).unwrap_or_else(|| {
                let now = speller.fill(&Clock::system().now).unwrap_or_default();
                converted(&AsOf::new(now, Clock::system()))
            }),
        };
        let editable = self.code.workspace.editable(call);
        let list = editable.outline.lists.get(&call.span().end);
        list.map_or_else(Vec::new, |it| {
            splice::append(&editable.text, *it, &[&argument])
        })
    }

    fn as_of(&self, site: Node<'w>) -> Option<AsOf> {
        if self.threading.route.rounds.contains(&site) {
            return self.each_round.get(&site.file.id).cloned();
        }
        let given = self.threading.route.sites.get(&site)?.as_ref();
        given.or_else(|| self.own.get(&site.root())).cloned()
    }

    /// For a function this is at its name, where the imports in its body do not hold.
    fn speller_at(&self, node: Node<'w>) -> Speller<'_, '_, 'w> {
        Speller::new(self.code, self.threading, node, node.span().start)
    }

    fn text(&self, node: Node<'w>) -> &'w str {
        &self.code.workspace.editable(node).text
    }

    fn push(&mut self, near: Node, edits: impl IntoIterator<Item = Edit>) {
        self.edits
            .entry(near.file.id.index())
            .or_default()
            .extend(edits);
    }
}

/// Puts the as-of in place of each `$`, as an owned value unless a method borrows it.
fn substitute(template: &str, as_of: &AsOf) -> String {
    let name = &as_of.expression;
    let (owned, consumed) = match (
        as_of.clock.is_copy() || as_of.keeps_running,
        as_of.is_reference,
    ) {
        (true, false) => (name.clone(), name.clone()),
        (true, true) => (format!("*{name}"), format!("(*{name})")),
        (false, _) => (format!("{name}.clone()"), format!("{name}.clone()")),
    };
    let template = template
        .replace("$.into", &format!("{consumed}.into"))
        .replace("$.try_into", &format!("{consumed}.try_into"));
    template
        .replace("$.", &format!("{name}."))
        .replace('$', &owned)
}

/// The name, or else the first of `name_2`, `name_3` and so on that is not taken.
fn first_free(name: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let numbered = (2..).map(|it| format!("{name}_{it}"));
    let mut names = std::iter::once(name.to_owned()).chain(numbered);
    names.find(|it| !is_taken(it)).unwrap_or_default()
}
