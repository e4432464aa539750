//! The ways to a function that no call shows: strings, configurations, mocks and `getattr`.

use super::code::{Code, holds};
use super::entries::{AS_OF, as_of_parameter};
use super::{KNOWN, is_in};
use crate::fix::Refusal;
use crate::fix::change::place;
use crate::fix::splice::occurrences;
use crate::fix::threading::{Family, title};
use crate::ir::{File, Kind, Node, last_segment};
use crate::resolve::Meaning;

/// With one of these, a module may call any of its own functions or classes.
const REFLECTIONS: [&str; 8] = [
    "globals()",
    "locals()[",
    "sys.modules",
    "eval(",
    "Fire()",
    "type(self)(",
    "self.__class__(",
    "__subclasses__",
];

impl<'w> Code<'_, 'w> {
    /// Refuses a function that a string, a configuration or a dynamic look-up may reach.
    pub fn ensure_not_named_in_text(
        &self,
        root: Node<'w>,
        name: &str,
        others: &[(String, String)],
    ) -> Result<(), Refusal> {
        let unseen = |place| {
            Err(Refusal::UnseenCaller {
                function: title(root),
                place,
            })
        };
        let (module, owner) = (
            last_segment(&root.file.scopes[0].module),
            self.program.owner_of(root),
        );
        let holder = owner
            .map(|it| last_segment(&it.item.name))
            .filter(|it| *it != name)
            .unwrap_or(module);
        let spellings = [".", ":", " import "].map(|it| format!("{holder}{it}{name}"));
        let find = |text: &str| spellings.iter().find_map(|it| occurrences(text, it).next());
        if let Some(place) = others
            .iter()
            .find_map(|(path, text)| Some(place(path, text, find(text)?)))
        {
            return unseen(place);
        }
        let home = &self.sources[root.file.id.index()];
        if let Some(at) = REFLECTIONS
            .iter()
            .find_map(|it| occurrences(&home.text, it).next())
        {
            return unseen(place(&home.path, &home.text, at));
        }
        if let Some(lookup) = self.lookups().iter().find(|it| self.may_find(**it, root)) {
            return unseen(self.place(*lookup));
        }
        let (call, suffix) = (format!("{name}("), format!(".{name}"));
        for file in self
            .files_with(name)
            .filter(|it| it.realm == root.file.realm)
        {
            let (text, path) = (self.text(file), &self.sources[file.id.index()].path);
            let is_example =
                |line: &str| line.trim_start().starts_with(">>>") && line.contains(&call);
            if holds(text, ">>>")
                && let Some(line) = text.lines().position(is_example)
            {
                let (function, place) = (title(root), format!("{path}:{}", line + 1));
                return Err(Refusal::DocumentedCall { function, place });
            }
            if !path.ends_with(".ipynb") && holds(text, holder) && self.outline(file).is_err() {
                return unseen(path.clone());
            }
            for string in file
                .nodes()
                .filter(|it| it.kind() == Kind::Text && it.name().ends_with(name))
            {
                let (written, callee) = (
                    string.name(),
                    string.parent().map_or("", |it| last_segment(it.name())),
                );
                let is_mock = written.ends_with(&suffix)
                    || written == name && matches!(callee, "object" | "setattr" | "spy");
                if is_mock && self.is_test(file) {
                    let (name, place) = (name.into(), self.place(string));
                    return Err(Refusal::Mocked { name, place });
                }
                if !written.contains(' ') && find(written).is_some()
                    || written == name && is_in(&KNOWN.finds_by_name, callee)
                {
                    return unseen(self.place(string));
                }
            }
        }
        Ok(())
    }

    /// The place of an `as_of` that a call passes already, or may pass in a dictionary. One that
    /// `**options` takes today would meet the new argument, and raise a `TypeError`.
    pub fn other_as_of_argument(&self, family: &Family<'w>) -> Option<String> {
        let passing =
            |name| (family.calls.iter()).find(|it| it.arguments().any(|it| it.is_keyword(name)));
        if let Some(call) = passing(AS_OF) {
            return Some(self.place(*call));
        }
        let takes_any = |it: &Node| self.definition(*it).is_some_and(|it| it.rest.is_some());
        passing("").filter(|_| family.members.iter().any(takes_any))?;
        let is_key = |it: &Node<'w>| match it.kind() {
            Kind::Text => matches!(it.name(), AS_OF | "--as-of" | "--as_of"),
            Kind::Field => it.name() == AS_OF,
            // A keyword that names a parameter gets into no dictionary.
            Kind::Named if it.name() == AS_OF => {
                let callees = it.parent().map(|it| self.program.callees(it));
                (callees.into_iter().flatten()).all(|it| as_of_parameter(it.root).is_none())
            }
            _ => false,
        };
        let in_code = self.files().flat_map(File::nodes).find(is_key);
        let mut others = self.with_tests.into_iter().flat_map(|it| &it.0.others);
        (in_code.map(|it| self.place(it))).or_else(|| {
            others
                .find_map(|(path, text)| Some(place(path, text, occurrences(text, AS_OF).next()?)))
        })
    }

    /// Whether a module's `__all__` has the name.
    pub fn is_listed(&self, name: &str) -> bool {
        let files = self
            .files_with(name)
            .filter(|it| holds(self.text(it), "__all__"));
        let lists = files
            .flat_map(File::nodes)
            .filter(|it| it.name() == "__all__");
        let mut strings = lists.filter_map(Node::parent).flat_map(Node::descendants);
        strings.any(|it| it.kind() == Kind::Text && it.name() == name)
    }

    pub fn loads_modules(&self, file: &File) -> bool {
        KNOWN
            .loads_module
            .iter()
            .any(|it| holds(self.text(file), it))
    }

    /// Each `getattr(holder, name)` whose name is computed.
    fn lookups(&self) -> &[Node<'w>] {
        self.lookups.get_or_init(|| {
            let files = self.files_with("getattr(");
            let calls = files
                .flat_map(File::nodes)
                .filter(|it| it.kind() == Kind::Call && it.name() == "getattr");
            calls
                .filter(|it| it.child(1).is_some_and(|it| it.kind() != Kind::Text))
                .collect()
        })
    }

    fn may_find(&self, lookup: Node<'w>, root: Node<'w>) -> bool {
        let Some(holder) = lookup.child(0) else {
            return false;
        };
        let classes = self
            .program
            .owner_of(root)
            .map(|it| self.relatives(it, false))
            .unwrap_or_default();
        let inferred = self.program.type_of(holder);
        let is_called = lookup.parent().is_some_and(|it| it.kind() == Kind::Invoke);
        match self.program.meaning(holder).first().or(inferred.head()) {
            Some(Meaning::Module(name)) => *name == root.file.scopes[0].module,
            Some(Meaning::Type(class)) => classes.contains(class),
            _ if self.loads_modules(lookup.file) => !self.is_test(lookup.file),
            Some(Meaning::External(path)) if path.contains('.') => false,
            _ => !classes.is_empty() && is_called,
        }
    }

    /// Refuses a read whose module or class a test replaces, as in `patch("job.datetime")`.
    pub fn ensure_not_mocked(&self, read: Node<'w>) -> Result<(), Refusal> {
        let name = read.chain().last().map_or("", Node::name);
        let module = last_segment(&read.file.scopes[0].module);
        let (path, whole) = (
            format!("{module}.{name}"),
            self.library_path(read).unwrap_or_default(),
        );
        let tests = self.files_with(module).filter(|it| self.is_test(it));
        let is_mock = |it: &Node<'w>| {
            let is_on_module = it.parent().is_some_and(|call| {
                matches!(last_segment(call.name()), "object" | "setattr")
                    && call
                        .arguments()
                        .next()
                        .is_some_and(|it| it.name() == module)
            });
            let is_assigned = it.is_target()
                && last_segment(it.name()) == name
                && self.is_in_module(*it, read.file);
            is_assigned
                || it.kind() == Kind::Text
                    && (it.name().contains(&path)
                        || it.name() == whole
                        || it.name() == name && is_on_module)
        };
        tests
            .flat_map(File::nodes)
            .find(is_mock)
            .map_or(Ok(()), |it| {
                let (name, place) = (name.into(), self.place(it));
                Err(Refusal::Mocked { name, place })
            })
    }
}
