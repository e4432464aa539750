//! The call graph: which of the project's functions a call reaches, and the reverse.

use std::collections::BTreeSet;
use std::rc::Rc;

use super::{Meaning, Program, TypeRef, grouped};
use crate::catalog::Fact;
use crate::dataflow;
use crate::ir::{Declared, FunctionRole, Kind, Language, Node, Shape, last_segment};
use crate::limits;

/// A function that a call may run.
#[derive(Clone, Copy, PartialEq)]
pub struct Target<'a> {
    pub root: Node<'a>,
    /// Whether the function's first parameter is filled by an object rather than an argument.
    pub takes_object: bool,
}

impl<'a> Target<'a> {
    /// The function as it is called on an object, if it takes one.
    pub(super) fn method(root: Node<'a>) -> Self {
        let takes_object = root.function().is_some_and(|it| it.has_receiver);
        Self { root, takes_object }
    }

    pub fn has_body(self) -> bool {
        (self.root.function()).is_some_and(|it| it.role != FunctionRole::Abstract)
    }

    /// The `Parameter` that a receiver or argument of the call fills.
    pub fn parameter(self, argument: Node<'a>) -> Option<Node<'a>> {
        let call = argument.parent()?;
        let mut parameters = self.root.parameters();
        if call.receiver() == Some(argument) {
            return parameters.next().filter(|_| self.takes_object);
        }
        if argument.kind() == Kind::Named {
            let is_named = |it: &Node| it.child(0).is_some_and(|it| it.name() == argument.name());
            return parameters.find(is_named);
        }
        let position = call.arguments().position(|it| it == argument)?;
        parameters.nth(position + usize::from(self.takes_object))
    }

    /// What the call passes for a `Parameter`, if anything.
    pub fn argument(self, call: Node<'a>, parameter: Node<'a>) -> Option<Node<'a>> {
        (call.children()).find(|&it| self.parameter(it) == Some(parameter))
    }

    /// Whether the call has a number of arguments that the function takes.
    pub(super) fn accepts(self, call: Node<'a>) -> bool {
        if !call.is_call() {
            return true;
        }
        let parameters = self.root.parameters().skip(self.takes_object.into());
        let required = parameters.clone().filter(|it| it.child(1).is_none());
        (required.count()..=parameters.count()).contains(&call.arguments().len())
    }
}

impl<'a> Program<'a> {
    /// The functions that a call, or a function passed by name, is declared to mean.
    pub fn targets(&self, call: Node<'a>) -> Rc<[Target<'a>]> {
        self.targets.list(call, || {
            let mut found = self.named_targets(call);
            if found.is_empty()
                && let Some(receiver) = call.receiver().or_else(|| self.property_base(call))
                && self.meaning(call).is_empty()
            {
                found = self.method_targets(call, receiver);
            }
            if found.iter().any(|it| it.accepts(call)) {
                found.retain(|it| it.accepts(call));
            }
            match self.are_implementations_of_one_trait(&found) {
                true => self.by_argument_type(call, found),
                false => found,
            }
        })
    }

    /// Whether they are one Rust type's several implementations of a trait such as `From<T>`.
    fn are_implementations_of_one_trait(&self, targets: &[Target<'a>]) -> bool {
        let implemented = |it: &Target<'a>| {
            let path = it.root.function()?.implements.as_deref()?;
            Some((self.owner_of(it.root)?, last_segment(path)))
        };
        let [first, _, ..] = targets else {
            return false;
        };
        first.root.file.language == Language::Rust
            && implemented(first).is_some()
            && (targets.iter()).all(|it| implemented(it) == implemented(first))
            && (targets.iter()).any(|it| signature(it.root) != signature(first.root))
    }

    /// Those whose parameter has the type of the first argument, or else all if they are few. Linking
    /// `Event::from(row)` to every `from` would return what each of them makes to all callers.
    fn by_argument_type(&self, call: Node<'a>, mut targets: Vec<Target<'a>>) -> Vec<Target<'a>> {
        let fits = |target: &Target<'a>| {
            let argument = call.arguments().next()?;
            let pattern = target.parameter(argument)?.child(0)?;
            let (given, wanted) = (self.type_of(argument), self.type_of(pattern));
            Some(match (given.head()?, wanted.head()?) {
                // A library's value is known only by the call that made it, such as `chrono.Utc.now`.
                (Meaning::External(given), Meaning::External(wanted)) => {
                    given.split('.').next() == wanted.split('.').next()
                }
                (given, wanted) => given == wanted,
            })
        };
        if targets.len() > limits::NAMESAKES || targets.iter().any(|it| fits(it) == Some(true)) {
            targets.retain(|it| fits(it) == Some(true));
        }
        targets
    }

    /// The targets, with the implementations and overrides that may run in their place.
    pub fn callees(&self, call: Node<'a>) -> Vec<Target<'a>> {
        let mut found = Vec::new();
        for &target in self.targets(call).iter() {
            let overrides = self.overrides(target.root);
            if (1..=limits::IMPLEMENTATIONS).contains(&overrides.len()) && self.is_virtual(call) {
                found.extend(overrides.iter().map(|&root| Target { root, ..target }));
            }
            found.push(target);
        }
        if found.iter().any(|it| it.has_body()) {
            found.retain(|it| it.has_body());
        }
        found
    }

    /// Whether an override may run in place of the target. `super().apply()` names its class.
    fn is_virtual(&self, call: Node<'a>) -> bool {
        let class = call.receiver().filter(|it| it.kind() == Kind::Path);
        !class.is_some_and(|it| matches!(self.meaning(it)[..], [Meaning::Type(_)]))
    }

    /// The calls that may run a function, and the places where it is passed by name.
    pub fn callers(&self, root: Node<'a>) -> Rc<[Node<'a>]> {
        self.callers.get(root, || {
            let Some(function) = root.function() else {
                return Rc::default();
            };
            let name = match (function.role, self.owner_of(root)) {
                (FunctionRole::Constructor, Some(owner)) => last_segment(&owner.item.name),
                _ => &function.name,
            };
            let overridden = self.overridden(root);
            let mentions = self.mentions(root.file.realm, name);
            let by_target = self
                .calls_by_target
                .get_settled((root.file.realm, name), || {
                    let mut pairs = Vec::new();
                    for (index, call) in mentions.iter().enumerate().filter(|it| may_call(*it.1)) {
                        pairs.extend(self.targets(*call).iter().map(|it| (it.root, index)));
                    }
                    grouped(pairs.into_iter())
                });
            let inherited = overridden
                .iter()
                .filter_map(|it| by_target.get(it))
                .flatten();
            let indexes = (inherited.filter(|it| self.is_virtual(mentions[**it])))
                .chain(by_target.get(&root).into_iter().flatten());
            let indexes = BTreeSet::from_iter(indexes);
            indexes.into_iter().map(|&it| mentions[it]).collect()
        })
    }

    /// What the function with this root returns or yields.
    pub fn results(&self, root: Node<'a>) -> Rc<[Node<'a>]> {
        self.results.get(root, || dataflow::results(root).collect())
    }

    /// How `call` fills the parameters of `root`, of which it is a caller.
    pub fn target_of(&self, call: Node<'a>, root: Node<'a>) -> Target<'a> {
        let takes_object = self.targets(call).first().is_some_and(|it| it.takes_object);
        Target { root, takes_object }
    }

    /// The methods of subtypes that replace this one.
    pub fn overrides(&self, root: Node<'a>) -> Rc<[Node<'a>]> {
        let hierarchy = &self.index.hierarchy;
        self.overrides.get(root, || {
            self.same_name_methods(root, |owner| hierarchy.with_subtypes(owner))
                .into()
        })
    }

    /// The methods of supertypes that this one replaces.
    pub fn overridden(&self, root: Node<'a>) -> Vec<Node<'a>> {
        let hierarchy = &self.index.hierarchy;
        self.same_name_methods(root, |owner| hierarchy.with_supertypes(owner))
    }

    fn same_name_methods(
        &self,
        root: Node<'a>,
        relatives: impl Fn(TypeRef<'a>) -> Vec<TypeRef<'a>>,
    ) -> Vec<Node<'a>> {
        let function = root
            .function()
            .filter(|it| it.role != FunctionRole::Constructor);
        let Some((owner, function)) = self.owner_of(root).zip(function) else {
            return Vec::new();
        };
        (relatives(owner).into_iter().skip(1))
            .filter_map(|it| {
                self.index
                    .hierarchy
                    .methods
                    .get(&(it, function.name.as_str()))
            })
            .flatten()
            .copied()
            .filter(|it| it.parameters().count() == root.parameters().count())
            .collect()
    }

    /// A type's methods of this name, or else those of the nearest supertype that has any.
    pub(super) fn methods_of(&self, holder: TypeRef<'a>, name: &'a str) -> &[Node<'a>] {
        let hierarchy = &self.index.hierarchy;
        (hierarchy.with_supertypes(holder).into_iter())
            .find_map(|it| hierarchy.methods.get(&(it, name)))
            .map_or(&[], Vec::as_slice)
    }

    /// The object of a `Field` that may be a method called without parentheses.
    fn property_base(&self, node: Node<'a>) -> Option<Node<'a>> {
        let may_be_method =
            node.kind() == Kind::Field && node.file.language.has_properties() && !node.is_target();
        let base = node
            .child(0)
            .filter(|_| may_be_method && self.field_holders(node).is_empty())?;
        self.type_of(base).project_types().next().map(|_| base)
    }

    fn named_targets(&self, call: Node<'a>) -> Vec<Target<'a>> {
        let mut found = Vec::new();
        for meaning in self.meaning(call).iter() {
            match meaning {
                Meaning::Function(root) => {
                    let has_receiver = root.function().is_some_and(|it| it.has_receiver);
                    let is_implicit = call.file.language.has_implicit_receiver();
                    let takes_object = has_receiver && (is_implicit || call.kind() == Kind::Method);
                    let root = *root;
                    found.push(Target { root, takes_object });
                }
                Meaning::Type(constructed) if call.is_call() => {
                    let hierarchy = &self.index.hierarchy;
                    let mut lineage = hierarchy.with_supertypes(*constructed).into_iter();
                    let constructors = lineage.find_map(|it| hierarchy.constructors.get(&it));
                    found.extend(
                        constructors
                            .into_iter()
                            .flatten()
                            .copied()
                            .map(Target::method),
                    );
                }
                _ => {}
            }
        }
        found
    }

    fn method_targets(&self, call: Node<'a>, receiver: Node<'a>) -> Vec<Target<'a>> {
        let inferred = self.type_of(receiver);
        let declared_by = |holder| -> Vec<Target> {
            let methods = self.methods_of(holder, call.name()).iter();
            methods.copied().map(Target::method).collect()
        };
        if let Some(Meaning::Type(holder)) = inferred.head()
            && let found @ [_, ..] = &declared_by(*holder)[..]
        {
            return found.to_vec();
        }
        if self.knows(Fact::CommonMethods, call) || self.method_model(call, &inferred).is_some() {
            return Vec::new();
        }
        let mut inside = inferred.project_types().map(declared_by);
        if let Some(found) = inside.find(|found| found.iter().any(|it| it.accepts(call))) {
            return found;
        }
        let is_foreign = matches!(inferred.head(), Some(Meaning::External(_)));
        self.same_name_candidates(call, is_foreign || self.is_foreign_part(receiver))
    }

    /// Whether the value is got from a library's type, as `message.getBody()` is, and so is a
    /// library's too. That does not hold if the type has one of the project's as an argument.
    fn is_foreign_part(&self, value: Node<'a>) -> bool {
        let is_getter = |it: &Node<'a>| {
            let property = it
                .name()
                .strip_prefix("get")
                .filter(|_| it.kind() == Kind::Method);
            property.is_some_and(|it| it.starts_with(char::is_uppercase))
                && it.arguments().len() == 0
                && self.targets(*it).is_empty()
        };
        let holder = value
            .chain()
            .find(|it| !is_getter(it))
            .filter(|it| *it != value);
        holder.map(|it| self.type_of(it)).is_some_and(|it| {
            matches!(it.head(), Some(Meaning::External(_))) && it.project_types().next().is_none()
        })
    }

    /// The methods that a call on a value of unknown type may mean, if they are few.
    fn same_name_candidates(&self, call: Node<'a>, receiver_is_foreign: bool) -> Vec<Target<'a>> {
        let all = self.index.functions.get(&(call.file.realm, call.name()));
        if all.is_some_and(|it| it.len() > limits::COMMON_NAME) {
            return Vec::new();
        }
        let is_concrete = |root| {
            self.owner_of(root)
                .is_some_and(|it| it.item.shape == Shape::Concrete)
        };
        let mut found: Vec<Target> = (all.into_iter().flatten().copied().map(Target::method))
            .filter(|it| it.takes_object && it.accepts(call))
            .filter(|it| !(receiver_is_foreign && is_concrete(it.root)))
            .collect();
        // An implementation is reached through the method that it implements.
        found.retain(|it| self.overridden(it.root).is_empty());
        if found.len() > 1 && found.iter().any(|it| it.root.file.id == call.file.id) {
            found.retain(|it| it.root.file.id == call.file.id);
        }
        if found.len() > limits::NAMESAKES {
            found.clear();
        }
        found
    }
}

/// The written types of a function's parameters.
fn signature(root: Node<'_>) -> Vec<Option<&Declared>> {
    let variables = root.parameters().map(|it| it.child(0)?.variable());
    variables.map(|it| Some(&it?.declared)).collect()
}

fn may_call(node: Node) -> bool {
    // A JVM annotation is given the method that it stands on.
    let is_annotation = |it: Node| it.annotated().next().is_some();
    matches!(
        node.kind(),
        Kind::Call | Kind::Method | Kind::Path | Kind::Field
    ) && !(node.file.language.is_jvm() && node.parent().is_some_and(is_annotation))
}
