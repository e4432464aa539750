//! What may run in a function's place, or take its calls, without being linked to it: a module that
//! is handed around, a test's double, a generated constructor.

use super::code::{Code, holds};
use super::{KNOWN, is_in};
use crate::catalog::Role;
use crate::dataflow;
use crate::fix::Refusal;
use crate::fix::threading::title;
use crate::ir::{File, FunctionRole, Kind, Node, last_segment};
use crate::limits;
use crate::resolve::{Meaning, TypeRef};

impl<'w> Code<'_, 'w> {
    /// `classes` are those that have the method, and `calls` are all that are known to run it.
    pub fn ensure_no_stand_in(
        &self,
        root: Node<'w>,
        classes: &[TypeRef<'w>],
        calls: impl Iterator<Item = Node<'w>>,
    ) -> Result<(), Refusal> {
        let is_constructor =
            (root.function()).is_some_and(|it| it.role == FunctionRole::Constructor);
        if let Some(by) = classes
            .iter()
            .find_map(|it| self.wrapper_of(*it, is_constructor))
        {
            let function = title(root);
            return Err(Refusal::FixedSignature { function, by });
        }
        let mut objects = calls.filter_map(Node::receiver).filter(|_| !is_constructor);
        let found = match classes {
            [] => self.module_as_value(root.file),
            _ => objects.find_map(|it| self.object_of_other_class(it, classes)),
        };
        match found.or_else(|| self.replacement_of(root, classes)) {
            Some(node) => Err(Refusal::UnseenCaller {
                function: title(root),
                place: self.place(node),
            }),
            None => Ok(()),
        }
    }

    /// What stands between a class's callers and its methods.
    fn wrapper_of(&self, class: TypeRef<'w>, is_constructor: bool) -> Option<String> {
        let mut marks = class.item.marks.iter();
        let decorator = marks
            .find(|it| is_constructor || !is_in(&KNOWN.plain_class_decorators, last_segment(it)));
        let text = self.text(class.file);
        let mut makers = ["__new__", "metaclass"].into_iter();
        let maker = makers.find(|it| is_constructor && holds(text, it));
        (decorator.map(|it| format!("@{it}"))).or(maker.map(str::to_owned))
    }

    /// `job = orders`, `for job in (orders, refunds)` or `inspect.getmembers(orders)`.
    fn module_as_value(&self, home: &'w File) -> Option<Node<'w>> {
        let module = &home.scopes[0].module;
        let is_value = |it: &Node<'w>| {
            let is_passed_on = it.parent().is_some_and(|user| {
                user.chain().nth(1) != Some(*it)
                    && !is_in(&KNOWN.looks_into_module, last_segment(user.name()))
            });
            matches!(it.kind(), Kind::Path | Kind::Field)
                && it.function().is_some()
                && is_passed_on
                && matches!(self.program.meaning(*it).first(), Some(Meaning::Module(it)) if it == module)
        };
        let files = self.files_with(last_segment(module));
        files.flat_map(File::nodes).find(is_value)
    }

    /// An object of another class that a caller passes for this one, as `run(Mock())` does.
    fn object_of_other_class(&self, object: Node<'w>, classes: &[TypeRef<'w>]) -> Option<Node<'w>> {
        let values = self.passed_values(object);
        values.into_iter().filter(|it| it.is_call()).find(|it| {
            match self.program.meaning(*it).first() {
                Some(Meaning::Type(class)) => !classes.contains(class),
                Some(Meaning::External(_)) => self.is_test(it.file),
                _ => false,
            }
        })
    }

    /// What an expression may be, through the parameters that it comes by.
    fn passed_values(&self, value: Node<'w>) -> Vec<Node<'w>> {
        let program = self.program;
        let earlier = |node: Node<'w>| {
            let Some(parameter) = node.function_parameter().filter(|_| node.name() != "self")
            else {
                return dataflow::values(program, node);
            };
            let (root, callers) = (parameter.root(), program.callers(parameter.root()));
            let calls = callers.iter().filter(|it| it.is_call());
            let given =
                calls.filter_map(|it| program.target_of(*it, root).argument(*it, parameter));
            Vec::from_iter(given.map(Node::without_keyword))
        };
        dataflow::reachable([value], limits::LINEAGE, earlier).states
    }

    /// `load = lambda self: []` in a subclass.
    fn replacement_of(&self, root: Node<'w>, classes: &[TypeRef<'w>]) -> Option<Node<'w>> {
        let name = root.function()?.name.as_str();
        let replaces = |it: &Node<'w>| {
            let is_in_class = || {
                let holders = self.program.field_holders(*it);
                holders.iter().any(|it| classes.contains(it))
            };
            it.is_target() && last_segment(it.name()) == name && is_in_class()
        };
        let files = self.files_with(name);
        files.flat_map(File::nodes).find(replaces)
    }

    /// Whether the node is `module.name`, for the module of this file.
    pub fn is_in_module(&self, node: Node<'w>, home: &File) -> bool {
        let holder = match node.kind() {
            Kind::Field => node.child(0).map(Node::name),
            _ => node.name().rsplit('.').nth(1),
        };
        holder.map(last_segment) == Some(last_segment(&home.scopes[0].module))
    }

    /// Whether some caller gives the parameter a string, `None` or the present, whatever it is
    /// declared to be.
    pub fn is_given_no_as_of(&self, parameter: Node<'w>) -> bool {
        let values = parameter.child(0).map(|it| self.passed_values(it));
        let mut values = values
            .into_iter()
            .flatten()
            .filter(|it| !self.is_test(it.file));
        values.any(|it| {
            matches!(it.kind(), Kind::Nothing | Kind::Text)
                || self.program.role(it) == Some(Role::Calendar)
                    && !(it.function()).is_some_and(|it| it.name.starts_with("as_of_from_"))
        })
    }
}
