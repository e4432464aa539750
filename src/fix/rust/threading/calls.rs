//! Every call of a function. `check` can afford to miss one; a new parameter cannot.

use std::rc::Rc;

use super::code::{Code, Correction};
use crate::catalog::Words;
use crate::fix::refusal::Refusal;
use crate::fix::threading::{Family, title};
use crate::ir::{File, Function, FunctionRole, Kind, Node, Shape, last_segment};
use crate::lower::outline::{After, Word};
use crate::resolve::{Meaning, TypeRef};

enum Likelihood {
    Certain,
    Likely,
    /// It can go either way.
    Open(bool),
    No,
}

impl<'w> Code<'_, 'w> {
    pub fn family(&self, root: Node<'w>) -> Result<Rc<Family<'w>>, Refusal> {
        self.families.get(root, || {
            let members = self.members(root)?;
            let calls = self.calls(&members)?;
            Ok(Family::new(members, calls, |it| self.workspace.is_test(it)))
        })
    }

    /// The project's trait that declares the function.
    pub fn trait_of(&self, root: Node<'w>) -> Option<TypeRef<'w>> {
        let function = root.function()?;
        let named = match &function.implements {
            Some(path) => self.program.type_at(root.file, function.home, path),
            None => self.program.owner_of(root),
        };
        named.filter(|it| it.item.shape == Shape::Abstract)
    }

    pub fn realm(&self, node: Node<'w>) -> impl Iterator<Item = &'w File> + use<'w> {
        let files = self.workspace.files.iter();
        files.filter(move |it| it.realm == node.file.realm)
    }

    pub fn functions_named(&self, near: Node<'w>, name: &str) -> Vec<Node<'w>> {
        let named = |file: &'w File| {
            let functions = file.functions.iter();
            (functions.filter(move |it| it.name == name && it.role != FunctionRole::TopLevel))
                .map(|it| file.node(it.root))
        };
        self.realm(near).flat_map(named).collect()
    }

    fn members(&self, root: Node<'w>) -> Result<Vec<Node<'w>>, Refusal> {
        let place = || self.workspace.place(root);
        let function = match root.function() {
            Some(it) if it.role == FunctionRole::TopLevel => {
                return Err(Refusal::Initialiser(place()));
            }
            Some(it) if !it.name.ends_with('!') => it,
            _ => return Err(Refusal::Macro(place())),
        };
        let declarer = self.trait_of(root);
        if let (Some(path), None) = (&function.implements, declarer) {
            return Err(Refusal::ForeignTrait {
                function: title(root),
                name: last_segment(path).into(),
            });
        }
        let identity = |it: Node<'w>| {
            let function = it.function()?;
            let module = &it.file.scopes[function.home.index()].module;
            Some((module, &function.owner, &function.implements))
        };
        let mut members = self.functions_named(root, &function.name);
        members.retain(|&it| match declarer {
            Some(_) => self.trait_of(it) == declarer,
            None => identity(it) == identity(root),
        });
        Ok(members)
    }

    fn calls(&self, members: &[Node<'w>]) -> Result<Vec<Node<'w>>, Refusal> {
        let root = members[0];
        let Some(function) = root.function() else {
            return Ok(Vec::new());
        };
        // These are also those that go by another name.
        let mut mentions: Vec<Node> = (members
            .iter()
            .flat_map(|&it| self.program.callers(it).to_vec()))
        .collect();
        let is_exported = members.iter().any(|it| self.is_exported(*it));
        let can_call = |file: &File| {
            is_exported
                || !self.workspace.editables[file.id.index()]
                    .membership
                    .is_example
        };
        mentions.retain(|it| can_call(it.file));
        for file in self.realm(root).filter(|it| can_call(it)) {
            mentions.extend(self.mentions_in(file, root, function)?);
        }
        mentions.sort();
        mentions.dedup();
        let mut calls = Vec::new();
        for mention in mentions
            .into_iter()
            .filter(|it| it.kind() != Kind::Field && !it.is_target())
        {
            let word = self.callee_word(mention);
            let guess = match self.likelihood(mention, members) {
                Likelihood::Open(_) if !self.options.compiles() => {
                    return Err(Refusal::UncertainCall {
                        function: title(root),
                        place: self.workspace.place(mention),
                    });
                }
                Likelihood::Certain | Likelihood::Likely => true,
                Likelihood::Open(guess) => guess || self.eligibility.leads_to_finding(mention),
                Likelihood::No => false,
            };
            let is_wrong =
                word.is_some_and(|it| self.is_corrected(Correction::Callee, mention, it.span.end));
            match word {
                _ if guess == (is_wrong && fits(mention, root)) => {}
                Some(_) => calls.push(mention),
                None => return Err(self.used_as_value(mention, root)),
            }
        }
        Ok(calls)
    }

    /// The nodes with the function's name, provided that they cover all that looks like a call of it.
    fn mentions_in(
        &self,
        file: &'w File,
        root: Node<'w>,
        function: &Function,
    ) -> Result<Vec<Node<'w>>, Refusal> {
        let editable = &self.workspace.editables[file.id.index()];
        if !editable.text.contains(&function.name) {
            return Ok(Vec::new());
        }
        let is_mention = |it: &Node| {
            matches!(it.kind(), Kind::Call | Kind::Method | Kind::Path)
                && last_segment(it.name()) == function.name
                && it.function().is_some()
        };
        let mentions: Vec<Node> = file.nodes().filter(is_mention).collect();
        let is_unseen = |word: &&Word| {
            word.name == function.name
                && word.after != After::Fn
                && (word.after == After::Dot) == function.has_receiver
                && word
                    .call_end
                    .is_some_and(|end| mentions.iter().all(|it| it.span().end != end))
                && !file.variables.iter().any(|it| *it.name == *function.name)
        };
        let is_near =
            self.functions_named(root, &function.name).len() == 1 && function.owner.is_none();
        if let Some(word) = editable
            .outline
            .words
            .iter()
            .find(is_unseen)
            .filter(|_| is_near)
        {
            let place = editable.place(word.span.start as usize);
            return Err(match editable.membership.is_example {
                true => Refusal::DocumentedCall {
                    function: title(root),
                    place,
                },
                false => Refusal::Macro(place),
            });
        }
        let named_by_attribute = editable
            .outline
            .attribute_texts
            .iter()
            .find(|(text, span)| {
                let key = editable.text[..span.start as usize].trim_end_matches([' ', '=']);
                (*text == title(root)
                    || function.owner.is_none() && text.rsplit("::").next() == Some(&function.name))
                    && Words::NamesFunction.occur_in(key)
            });
        match named_by_attribute {
            Some((_, span)) => Err(Refusal::UsedAsPointer {
                function: title(root),
                place: editable.place(span.start as usize),
            }),
            None => Ok(mentions),
        }
    }

    /// The name that stands before the node's arguments, unless it has none.
    fn callee_word(&self, node: Node<'w>) -> Option<&'w Word> {
        let words = &self.workspace.editable(node).outline.words;
        let before = &words[..words.partition_point(|it| it.span.start < node.span().end)];
        let mut inside = before
            .iter()
            .rev()
            .take_while(|it| it.span.start >= node.span().start);
        inside.find(|it| node.is_call() && it.call_end == Some(node.span().end))
    }

    fn likelihood(&self, mention: Node<'w>, members: &[Node<'w>]) -> Likelihood {
        if !fits(mention, members[0]) {
            return Likelihood::No;
        }
        let targets = self.program.targets(mention);
        let own = targets
            .iter()
            .filter(|it| members.contains(&it.root))
            .count();
        let Some(receiver) = mention.receiver() else {
            return match own {
                0 if mention.is_call()
                    && self.program.meaning(mention).is_empty()
                    && self.holder_fits(mention, members) =>
                {
                    Likelihood::Open(false)
                }
                0 => Likelihood::No,
                _ if own < targets.len() && mention.is_call() => Likelihood::Open(true),
                _ => Likelihood::Certain,
            };
        };
        let inferred = self.program.type_of(receiver);
        let is_owner = |it: TypeRef<'w>| {
            members
                .iter()
                .any(|&member| self.program.owner_of(member) == Some(it))
        };
        let holds_owner = inferred.project_types().any(is_owner);
        let is_only_one = self.functions_named(mention, mention.name()).len() == members.len();
        match (own, inferred.head()) {
            (1.., Some(Meaning::Type(_))) if holds_owner => Likelihood::Certain,
            (1.., _) if is_only_one || holds_owner && own == targets.len() => Likelihood::Likely,
            (1.., _) => Likelihood::Open(own == targets.len()),
            // A library's extractor or guard may dereference to what it holds.
            (0, Some(Meaning::External(path)))
                if holds_owner && path.contains('.') && !path.starts_with("std.") =>
            {
                Likelihood::Open(false)
            }
            (0, Some(_)) => Likelihood::No,
            (0, None) if holds_owner || inferred.mentions.is_empty() => Likelihood::Open(false),
            (0, None) => Likelihood::No,
        }
    }

    /// Whether a path that leads nowhere could still mean the function. `Other::default` cannot.
    fn holder_fits(&self, mention: Node<'w>, members: &[Node<'w>]) -> bool {
        let holder = mention
            .name()
            .rsplit('.')
            .nth(1)
            .filter(|it| it.starts_with(char::is_uppercase));
        let mut owners = members
            .iter()
            .map(|it| it.function().and_then(|it| it.owner.as_deref()));
        owners.any(|it| it.map(last_segment) == holder)
    }

    fn used_as_value(&self, mention: Node<'w>, root: Node<'w>) -> Refusal {
        let place = self.workspace.place(mention);
        let receiver = mention.parent().map(|it| last_segment(it.name()));
        match receiver.filter(|it| Words::Routes.include(it)) {
            Some(receiver) => Refusal::Handler {
                receiver: receiver.into(),
                place,
            },
            None => Refusal::UsedAsPointer {
                function: title(root),
                place,
            },
        }
    }
}

/// Whether a call has as many operands as the function has parameters.
fn fits(mention: Node, root: Node) -> bool {
    let has_receiver = root.function().is_some_and(|it| it.has_receiver);
    !mention.is_call()
        || mention.children().len() == root.parameters().count()
            && (has_receiver || mention.kind() == Kind::Call)
}
