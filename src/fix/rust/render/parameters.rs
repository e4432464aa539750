//! Gives functions an as-of of their own: a parameter, or in `main` a variable.

use super::{Renderer, first_free};
use crate::fix::rust::clocks::{Clock, Read};
use crate::fix::rust::threading::in_scope::AsOf;
use crate::fix::splice;
use crate::ir::{Kind, Node};

const ENTRY_FUNCTION: &str = "as_of_from_env";

impl<'w> Renderer<'_, '_, 'w> {
    /// A function takes the type that it reads, or else one that its callees take.
    pub(super) fn choose_types(&mut self) {
        let threading = self.threading;
        let families = threading
            .route
            .changed
            .values()
            .map(|it| (&it.members[..], &it.calls[..]));
        let mains = threading
            .entry_points
            .iter()
            .map(|it| (std::slice::from_ref(it), &[][..]));
        let mut pending: Vec<(&[Node], &[Node])> = families.chain(mains).collect();
        while !pending.is_empty() {
            let next = pending
                .iter()
                .enumerate()
                .find_map(|(index, (members, _))| Some((index, self.preferred_type(members)?)));
            let (index, clock) = next.unwrap_or((0, Clock::system()));
            let (members, calls) = pending.remove(index);
            let can_name = |it: &Node<'w>| self.speller_at(*it).fill(&clock.written).is_some();
            let clock = if members.iter().all(can_name) {
                clock
            } else {
                Clock::system()
            };
            for &root in members {
                self.own
                    .insert(root, AsOf::new(self.free_name(root), clock));
            }
            self.wanted.extend(calls.iter().map(|&it| (it, clock)));
        }
    }

    fn preferred_type(&self, members: &[Node<'w>]) -> Option<&'static Clock> {
        let sites: Vec<Node> = members
            .iter()
            .flat_map(|it| self.sites_using_own(*it))
            .collect();
        let read = sites.iter().find_map(|it| self.type_read_at(*it));
        let is_captured = sites
            .iter()
            .any(|it| it.ancestors().any(|it| it.kind() == Kind::Closure));
        match read {
            Some(clock) if !is_captured && !self.threading.entry_points.contains(&members[0]) => {
                Some(clock)
            }
            own => Some(
                own.or_else(|| sites.iter().find_map(|it| self.wanted.get(it).copied()))?
                    .carrier(),
            ),
        }
    }

    fn type_read_at(&self, site: Node<'w>) -> Option<&'static Clock> {
        let query = self.threading.queries.values().find(|it| it.call == site);
        (query.map(|it| it.binding.clock()))
            .or_else(|| Some(Read::at(site, self.code.program)?.clock))
    }

    fn sites_using_own(&self, root: Node<'w>) -> Vec<Node<'w>> {
        let sites = self.threading.route.threaded_sites();
        sites.filter(|it| it.root() == root).collect()
    }

    fn free_name(&self, root: Node<'w>) -> String {
        let dropped = self
            .declaration_to_drop(root)
            .and_then(|it| it.child(0))
            .map(Node::kind);
        let is_taken = |name: &str| {
            let mut named = root.descendants().filter(|it| it.name() == name);
            named.any(|it| {
                matches!(it.kind(), Kind::Local(_) | Kind::Path | Kind::Call)
                    && Some(it.kind()) != dropped
            })
        };
        let name = if is_taken("as_of") {
            "as_of_time"
        } else {
            "as_of"
        };
        let mark = if self.may_go_unused(root) { "_" } else { "" };
        first_free(&format!("{mark}{name}"), is_taken)
    }

    /// Whether the function has no use for its as-of, at least without some `#[cfg]`.
    fn may_go_unused(&self, root: Node<'w>) -> bool {
        let Some(body) = self.code.signature(root).ok().and_then(|it| it.body) else {
            return false;
        };
        let conditional = &self.code.workspace.editable(root).outline.conditional_code;
        let is_conditional = |site: &Node| {
            let mut inside = conditional.iter().filter(|it| body.contains(**it));
            inside.any(|it| it.contains(site.span()))
        };
        self.sites_using_own(root).iter().all(is_conditional)
    }

    /// `let as_of = Utc::now();`, whose variable the new one can simply be.
    pub(super) fn declaration_to_drop(&self, root: Node<'w>) -> Option<Node<'w>> {
        let sites = self.sites_using_own(root).into_iter();
        let mut reads = sites.filter_map(|it| Some((it, Read::at(it, self.code.program)?)));
        let (site, read) = reads.next()?;
        let is_plain = read.replacement == "$" && read.clock.is_copy() && site.is_call();
        let declaration = site
            .parent()
            .filter(|it| is_plain && it.kind() == Kind::Assign)?;
        let rest = &self.text(root)[declaration.span().end as usize..];
        let is_it = self
            .code
            .workspace
            .text(declaration)
            .starts_with("let as_of")
            && declaration.child(0)?.name() == "as_of";
        (is_it && rest.starts_with(';')).then_some(declaration)
    }

    pub(super) fn add_parameter(&mut self, root: Node<'w>) {
        let (Ok(signature), Some(own)) = (self.code.signature(root), self.own.get(&root)) else {
            return;
        };
        let written = self
            .speller_at(root)
            .fill(&own.clock.written)
            .unwrap_or_default();
        let parameter = format!("{}: {written}", own.expression);
        let edits = splice::append(self.text(root), signature.parameters, &[&parameter]);
        self.push(root, edits);
    }

    pub(super) fn add_entry_read(&mut self, root: Node<'w>) {
        let (Ok(signature), Some(own)) = (self.code.signature(root), self.own.get(&root)) else {
            return;
        };
        let (clock, function) = (own.clock, function_name(ENTRY_FUNCTION, root));
        let statement = format!("let {} = {function}();", own.expression);
        let edit =
            (signature.body).map(|it| splice::prepend(self.text(root), it.range(), &statement));
        self.push(root, edit);
        // Versions of `main` for different `#[cfg]`s share the functions.
        if self.last_main_beside(root) == Some(root) {
            self.add_entry_functions(root, clock);
        }
    }

    /// The loops of a file share their function with each other, and with `main`.
    pub(super) fn add_read_for_rounds(&mut self, site: Node<'w>) {
        if self.each_round.contains_key(&site.file.id) {
            return;
        }
        let of_main = self.last_main_beside(site).map(|it| self.own[&it].clock);
        let needed = (self.type_read_at(site)).or(self.wanted.get(&site).copied());
        let needed = needed.filter(|it| self.speller_at(site.root()).fill(&it.written).is_some());
        let clock = of_main.unwrap_or(needed.map_or(Clock::system(), Clock::carrier));
        if of_main.is_none() {
            self.add_entry_functions(site.root(), clock);
        }
        let call = function_name(ENTRY_FUNCTION, site) + "()";
        self.each_round.insert(site.file.id, AsOf::new(call, clock));
    }

    fn last_main_beside(&self, node: Node) -> Option<Node<'w>> {
        let mut mains = self.threading.entry_points.iter().copied();
        mains.rfind(|it| it.file.id == node.file.id)
    }

    /// They go below the function, or for a method at the end of the file.
    fn add_entry_functions(&mut self, root: Node<'w>, clock: &Clock) {
        let (text, template) = (self.text(root), clock.entry_functions());
        let mut functions = self.speller_at(root).fill(&template).unwrap_or_default();
        for name in [ENTRY_FUNCTION, "parse_as_of"] {
            functions = functions.replace(name, &function_name(name, root));
        }
        let is_free = root.function().is_some_and(|it| it.owner.is_none());
        let signature = self.code.signature(root).ok().filter(|_| is_free);
        let end = signature.map_or(text.trim_end().len(), |it| it.item.end as usize);
        self.push(root, [splice::add_below(text, end, &functions)]);
    }
}

/// A name like `wanted` that no function in the node's file has.
fn function_name(wanted: &str, near: Node) -> String {
    first_free(wanted, |name| {
        near.file.functions.iter().any(|it| it.name == name)
    })
}
