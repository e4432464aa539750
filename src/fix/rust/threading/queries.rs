//! The way from a read in a SQL string to the call that takes the query's parameters.

use super::code::Code;
use crate::fix::eligibility::SqlRead;
use crate::fix::rust::drivers::{Binding, Driver, KNOWN};
use crate::fix::splice::Edit;
use crate::ir::{Kind, Node, Span, last_segment};
use crate::limits;

/// How one read becomes a parameter.
#[derive(Clone)]
pub struct Query<'w> {
    pub call: Node<'w>,
    pub driver: &'static Driver,
    pub binding: &'static Binding,
    pub parameters: Parameters<'w>,
    /// What the read turns into.
    pub edit: Edit,
    /// Where the new parameter goes among the others.
    pub index: usize,
    /// Whether its placeholder has a number, so that the query's reads can share it.
    pub is_numbered: bool,
}

#[derive(Clone)]
pub enum Parameters<'w> {
    /// The calls of `bind` in `query(sql).bind(a).bind(b)`.
    Chain(Vec<Node<'w>>),
    /// The children of a list or of a macro's call, from an index on.
    Elements(Node<'w>, usize),
}

impl<'w> Code<'_, 'w> {
    /// Fails with the reason why no parameter can be added.
    pub fn query(&self, read: &SqlRead<'w>) -> Result<Query<'w>, &'static str> {
        let unseen = "the string does not go straight to a call of sqlx, postgres or rusqlite";
        let string = read.string;
        let way = std::iter::successors(Some(string), |it| self.next_holder(*it));
        let value = way.take(limits::LINEAGE).last().unwrap_or(string);
        let call = value
            .parent()
            .filter(|it| it.is_call() && self.program.callees(*it).is_empty());
        let call = call.ok_or(unseen)?;
        let package = self.workspace.package(call);
        let (mut found, mut problem) = (Vec::new(), unseen);
        for driver in &KNOWN.driver {
            let Some(binding) = driver.binding(package) else {
                continue;
            };
            let name = last_segment(call.name()).to_owned();
            let is_prepared =
                |it: &String| package.folder.ancestors().any(|up| up.join(it).exists());
            let parameters = match call.kind() {
                Kind::Call if driver.builders.contains(&name) => Ok(Parameters::Chain(binds(call))),
                Kind::Call if driver.macros.contains(&name) => {
                    match driver.prepared.iter().any(is_prepared) {
                        true => Err(
                            "`cargo sqlx prepare` has stored the macro's query by its text, and must be run again after an edit",
                        ),
                        false => Ok(Parameters::Elements(call, value.position() + 1)),
                    }
                }
                Kind::Method if driver.methods.contains(&name) => {
                    self.list(call.child(value.position() + 1))
                }
                _ => continue,
            };
            let query = parameters.and_then(|parameters| {
                let (edit, index, is_numbered) =
                    self.placeholder(read, driver, binding, &parameters)?;
                Ok(Query {
                    call,
                    driver,
                    binding,
                    parameters,
                    edit,
                    index,
                    is_numbered,
                })
            });
            match query {
                Ok(query) => found.push(query),
                Err(because) => problem = because,
            }
        }
        match found.len() {
            0 | 1 => found.pop().ok_or(problem),
            _ => Err("the crate can talk to several databases, and the query fits more than one"),
        }
    }

    fn placeholder(
        &self,
        read: &SqlRead<'w>,
        driver: &Driver,
        binding: &Binding,
        parameters: &Parameters,
    ) -> Result<(Edit, usize, bool), &'static str> {
        // One query must not work with two days.
        let unknown = "the query has a read of the clock that no parameter can stand in for";
        let (string, source) = (read.string, &self.workspace.editable(read.string).text);
        let replacement = |it: &Span| driver.replacement(&source[it.range()]).ok_or(unknown);
        (read.all.iter()).try_for_each(|it| replacement(it).map(drop))?;

        let ((range, template), start) = (replacement(&read.span)?, read.span.start as usize);
        let count = match parameters {
            Parameters::Chain(binds) => binds.len(),
            Parameters::Elements(list, first) => list.children().len() - first,
        };
        let offset = start - string.span().start as usize;
        let (placeholder, index) = (driver.placeholder(self.workspace.text(string), offset, count))
            .ok_or("its placeholders do not match the parameters that are in sight")?;
        let text = template.replace('#', &binding.instant.replace('#', &placeholder));
        let edit = Edit::replace(start + range.start..start + range.end, text);
        Ok((edit, index, placeholder != "?"))
    }

    fn list(&self, argument: Option<Node<'w>>) -> Result<Parameters<'w>, &'static str> {
        let is_list = |it: &Node<'w>| {
            let text = self.workspace.text(*it);
            (matches!(it.kind(), Kind::List | Kind::Tuple | Kind::Nothing)
                && text.starts_with(['[', '('])
                || last_segment(it.name()) == "params!")
                && !text.contains("//")
        };
        let list = argument
            .filter(is_list)
            .map(|it| Parameters::Elements(it, 0));
        list.ok_or("its parameters are not a plain list at the call")
    }

    /// The one expression that has the string, or its prepared statement, next.
    fn next_holder(&self, value: Node<'w>) -> Option<Node<'w>> {
        let user = value.parent()?;
        let hands_on = || {
            KNOWN
                .hands_on
                .iter()
                .any(|it| it == last_segment(user.name()))
        };
        if user.kind() == Kind::Propagate || user.is_call() && hands_on() {
            return Some(user);
        }
        let target = user.child(0).filter(|_| user.kind() == Kind::Assign)?;
        let reads = match target.variable() {
            Some(_) => self.program.reads_after(target).to_vec(),
            None => self.program.reads_of_place(target),
        };
        let is_constant =
            |it: Node<'w>| it.kind() == Kind::Path || *self.program.writes_before(it) == [target];
        (reads.first().copied()).filter(|it| reads.len() == 1 && is_constant(*it))
    }
}

fn binds(call: Node<'_>) -> Vec<Node<'_>> {
    let chain = std::iter::successors(Some(call), |it| {
        (it.parent()).filter(|next| next.name() == "bind" && next.receiver() == Some(*it))
    });
    chain.skip(1).collect()
}
