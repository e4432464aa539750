//! Every call of a function. No compiler reports one that is missed, so any doubt is a refusal.

use std::collections::BTreeSet;
use std::rc::Rc;

use super::code::Code;
use super::{KNOWN, is_in};
use crate::catalog::Fact;
use crate::fix::Refusal;
use crate::fix::loops::repeaters;
use crate::fix::threading::{Family, title};
use crate::ir::{File, FunctionRole, Kind, Node, last_segment};
use crate::resolve::{Meaning, TypeRef};

impl<'w> Code<'_, 'w> {
    /// Fails unless the function may be given a required parameter.
    pub fn family(&self, root: Node<'w>) -> Result<Rc<Family<'w>>, Refusal> {
        self.families.get(root, || self.find_family(root))
    }

    /// The nodes that go by a name, also one that an import gives it.
    pub fn mentions(&self, root: Node<'w>, name: &str) -> BTreeSet<Node<'w>> {
        let is_mention = |it: &Node| {
            matches!(
                it.kind(),
                Kind::Call | Kind::Method | Kind::Path | Kind::Field
            ) && it.function().is_some()
                && !it.is_target()
        };
        let in_file = |file: &'w File| {
            let renames = file.imports().filter(|it| last_segment(&it.path) == name);
            let names = Vec::from_iter(renames.filter_map(|it| it.name.as_deref()).chain([name]));
            Vec::from_iter(
                file.nodes()
                    .filter(|it| names.contains(&it.name()))
                    .filter(is_mention),
            )
        };
        let files = self
            .files_with(name)
            .filter(|it| it.realm == root.file.realm);
        files
            .flat_map(in_file)
            .chain(self.program.callers(root).to_vec())
            .collect()
    }

    fn find_family(&self, root: Node<'w>) -> Result<Family<'w>, Refusal> {
        let exported = || Refusal::Exported(title(root));
        let ((modules, options), function) =
            self.with_tests.zip(root.function()).ok_or_else(exported)?;
        let (name, owner) = (function.name.as_str(), self.program.owner_of(root));
        let is_constructor = function.role == FunctionRole::Constructor;
        let classes = owner
            .map(|it| self.relatives(it, is_constructor))
            .unwrap_or_default();
        let mut members = match owner {
            Some(_) if is_constructor => vec![root],
            Some(_) => classes
                .iter()
                .flat_map(|it| self.program.functions_of(*it))
                .copied()
                .collect(),
            None => Vec::from_iter(
                root.file
                    .functions
                    .iter()
                    .filter(|it| it.owner.is_none() && it.home == function.home)
                    .map(|it| root.file.node(it.root)),
            ),
        };
        members.retain(|it| it.function().is_some_and(|it| it.name == name));
        members.sort();
        members
            .iter()
            .try_for_each(|it| self.ensure_changeable(*it))?;

        let mut names = vec![name];
        names.extend(
            classes
                .iter()
                .filter(|_| is_constructor)
                .map(|it| last_segment(&it.item.name)),
        );
        let mut calls = BTreeSet::new();
        for &name in &names {
            if name != "__init__" {
                self.ensure_not_named_in_text(root, name, &modules.others)?;
            }
            for mention in self.mentions(root, name) {
                if self.is_call_of(mention, &members, &classes)? {
                    self.outline(mention.file)?;
                    calls.insert(mention);
                }
            }
        }
        self.ensure_no_stand_in(root, &classes, calls.iter().copied())?;
        let is_called = calls
            .iter()
            .any(|it| !self.is_test(it.file) && !members.contains(&it.root()));
        let is_private = name.starts_with('_') && !is_constructor;
        let is_exported = !is_called && !is_private || names.iter().any(|it| self.is_listed(it));
        if is_exported && !options.allow_api_changes {
            return Err(exported());
        }
        let calls = calls.into_iter().collect();
        Ok(Family::new(members, calls, |it| self.is_test(it.file)))
    }

    /// The classes whose method may run in place of this one's, or which inherit its constructor.
    pub fn relatives(&self, class: TypeRef<'w>, is_constructor: bool) -> Vec<TypeRef<'w>> {
        let mut found = vec![class];
        let mut next = 0;
        while let Some(&current) = found.get(next) {
            let above = self
                .program
                .with_supertypes(current)
                .into_iter()
                .filter(|_| !is_constructor);
            for other in above.chain(self.program.subtypes(current)) {
                found.extend((!found.contains(&other)).then_some(other));
            }
            next += 1;
        }
        found
    }

    fn ensure_changeable(&self, root: Node<'w>) -> Result<(), Refusal> {
        self.outline(root.file)?;
        let fixed = |by: String| {
            let function = title(root);
            Err(match root.function().is_some_and(|it| it.has_receiver) {
                true => Refusal::FixedMethod { function, by },
                false => Refusal::FixedSignature { function, by },
            })
        };
        let name = root.function().map_or("", |it| &it.name);
        let is_plain = |it: &Node<'w>| {
            is_in(&KNOWN.plain_decorators, last_segment(it.name()))
                && self.program.targets(*it).is_empty()
                || self
                    .library_path(*it)
                    .is_some_and(|it| it == "prefect.task")
                || self.hands_on_keywords(*it)
        };
        if let Some(decorator) = root.annotations().find(|it| !is_plain(it)) {
            return fixed(format!("@{}", decorator.name()));
        }
        if name.starts_with("__") && name.ends_with("__") && name != "__init__" {
            return fixed(format!("def {name}"));
        }
        if self
            .text(root.file)
            .matches(&format!("def {name}("))
            .count()
            > 1
            && self.text(root.file).contains("overload")
        {
            return fixed("@overload".into());
        }
        let mut bases = self.program.library_bases(root).into_iter();
        match bases.find(|it| !is_in(&KNOWN.plain_bases, last_segment(it))) {
            Some(name) => Err(Refusal::ForeignTrait {
                function: title(root),
                name,
            }),
            None => Ok(()),
        }
    }

    /// Whether it is a decorator of the project's that only ever calls `function(..., **kwargs)`,
    /// and not for as long as a service runs.
    fn hands_on_keywords(&self, decorator: Node<'w>) -> bool {
        let [target] = self.program.targets(decorator)[..] else {
            return false;
        };
        let function = target.root.parameters().next().and_then(|it| it.child(0));
        let uses = Vec::from_iter(
            function
                .iter()
                .flat_map(|it| it.occurrences())
                .filter(|it| !it.is_target()),
        );
        let is_harmless = |it: &Node<'w>| {
            it.parent().is_some_and(|user| match user.kind() {
                Kind::Invoke => {
                    user.arguments().any(|it| it.is_keyword(""))
                        && !repeaters(user).any(|it| it.is_loop() && self.loops.is_endless(it))
                }
                _ => matches!(last_segment(user.name()), "wraps" | "__name__"),
            })
        };
        !decorator.is_call() && !uses.is_empty() && uses.iter().all(is_harmless)
    }

    /// Whether the object's class is written down, or is the same wherever the object is made.
    fn has_one_type(&self, object: Node<'w>) -> bool {
        if object.variable().is_some_and(|it| it.declared.len() == 1) {
            return true;
        }
        let values = crate::dataflow::values(self.program, object);
        let class = |it: &Node<'w>| {
            self.program
                .meaning(*it)
                .first()
                .filter(|it| matches!(it, Meaning::Type(_) | Meaning::External(_)))
                .cloned()
        };
        let first = values.first().and_then(class);
        first.is_some() && values.iter().all(|it| it.is_call() && class(it) == first)
    }

    /// The full name of what a node means in a library.
    pub fn library_path(&self, node: Node<'w>) -> Option<String> {
        match &self.program.meaning(node)[..] {
            [Meaning::External(path), ..] => Some(path.clone()),
            _ => None,
        }
    }

    /// Whether the name is imported both from the function's module and from another, as in
    /// `try: from fast import recent` with `except ImportError: from rules import recent`.
    fn has_rival_import(&self, mention: Node<'w>, root: Node<'w>) -> bool {
        let bound = (mention.chain().last()).and_then(|it| it.name().split('.').next());
        let module = last_segment(&root.file.scopes[0].module);
        mention.file.scopes.iter().any(|scope| {
            let imports = scope
                .imports
                .iter()
                .filter(|it| it.name.as_deref() == bound);
            // `import jobs.rules` and `import jobs.files` bind the same package.
            let imports = imports.filter(|it| {
                it.path.split('.').next() != bound
                    || !it.path.contains('.')
                    || Some(last_segment(&it.path)) == bound
            });
            let is_own = imports.map(|it| it.path.split('.').any(|it| it == module));
            BTreeSet::from_iter(is_own).len() > 1
        })
    }

    fn is_call_of(
        &self,
        mention: Node<'w>,
        members: &[Node<'w>],
        classes: &[TypeRef<'w>],
    ) -> Result<bool, Refusal> {
        let (program, root) = (self.program, members[0]);
        let (function, place) = (title(root), self.place(mention));
        let targets = program.targets(mention);
        let own = targets
            .iter()
            .filter(|it| members.contains(&it.root))
            .count();
        let meaning = program.meaning(mention);
        let base = mention
            .child(0)
            .filter(|_| matches!(mention.kind(), Kind::Method | Kind::Field));
        let is_own_class =
            |it: &Meaning<'w>| matches!(it, Meaning::Type(it) if classes.contains(it));
        let is_constructor = root
            .function()
            .is_some_and(|it| it.role == FunctionRole::Constructor);
        let is_method = !classes.is_empty() && !is_constructor;
        let answer = match (&meaning[..], base) {
            // `Loader.create()` and `isinstance(it, Loader)` construct nothing.
            ([only], _) if is_own_class(only) && !mention.is_call() => {
                let user = mention.parent().filter(|it| {
                    it.chain().nth(1) == Some(mention)
                        || matches!(it.name(), "isinstance" | "issubclass")
                });
                Some(user.is_none())
            }
            _ if is_constructor && classes.iter().any(|it| it.item.supertypes.len() > 1) => None,
            // `super().__init__()` runs no subclass's constructor, even if the base has none.
            ([], Some(base))
                if is_constructor
                    && (base.kind() == Kind::Call && base.name() == "super"
                        || matches!(&program.meaning(base)[..], [class @ Meaning::Type(_)] if !is_own_class(class))) =>
            {
                Some(false)
            }
            _ if self.has_rival_import(mention, root) => None,
            // An import that could not be linked may still lead to the function's module.
            ([Meaning::External(path), ..], _) => {
                let module = root.file.scopes[0].module.split('.').skip(1);
                let mut holders = path.split('.').rev().skip(1);
                let is_near = holders.any(|it| module.clone().any(|own| own == it));
                let is_bare =
                    !path.contains('.') && mention.file.imports().any(|it| it.name.is_none());
                (!is_near && !is_bare && (own == 0 || is_method)
                    || is_method && !path.contains(function.as_str()))
                .then_some(false)
            }
            ([_, ..], _) => (own == 0 || own == targets.len()).then_some(own > 0),
            // Unrelated classes with a method of the same name may stand in for each other.
            ([], Some(base))
                if is_method
                    && program.functions_named(mention).len() > members.len()
                    && !self.has_one_type(base) =>
            {
                None
            }
            ([], Some(base)) if is_method => match program.type_of(base).head() {
                Some(class @ Meaning::Type(_)) if is_own_class(class) => Some(true),
                Some(Meaning::Type(_)) if own == 0 && !targets.is_empty() => Some(false),
                Some(Meaning::External(path))
                    if path.contains('.') && !path.starts_with("typing") && own == 0 =>
                {
                    Some(false)
                }
                // No library is likely to have a method that has a long name of the project's.
                _ => (mention.is_call()
                    && mention.name().trim_matches('_').contains('_')
                    && !program.knows(Fact::CommonMethods, mention)
                    && own > 0
                    && program.functions_named(mention).len() == members.len())
                .then_some(true),
            },
            ([], Some(base)) => {
                let is_dynamic = self.loads_modules(mention.file);
                let is_module = !program.meaning(base).is_empty() && program.global(base).is_none();
                (!is_dynamic && !is_module && mention.name() != "__init__"
                    || own == 0 && !targets.is_empty())
                .then_some(false)
            }
            ([], None) => is_method.then_some(false),
        };
        match answer {
            None => Err(Refusal::UnseenCaller { function, place }),
            Some(true) if !mention.is_call() => Err(Refusal::UsedAsValue { function, place }),
            Some(answer) => Ok(answer),
        }
    }
}
