//! The places at which the outside world runs a program's code, and what each says of that code.

use super::programs::is_build_script;
use super::sites::{Site, is_script_guard, module_root};
use super::{JobId, JobKind, Jobs, Standing};
use crate::catalog::Role;
use crate::ir::{Annotated, File, FileId, FunctionRole, Kind, Language, Node};
use crate::resolve::{Ref, TypeRef, writes_before};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Start<'a> {
    /// A `main`, or a script's top-level code.
    Program(Node<'a>),
    /// The call or annotation that declares a DAG, flow or asset.
    Declared(Node<'a>),
    /// A model, or a script that no code runs.
    Sql(FileId),
    /// An engine or a scheduler, in a job that lies further back.
    Engine,
    /// A class that nothing is seen to construct, such as a listener or a connector's task.
    Class(TypeRef<'a>),
    /// A free function that an engine or a scheduler finds by itself.
    Listener(Node<'a>),
    /// A handler's root, or the call that is given one.
    Handler(Node<'a>),
    /// The handlers of a file whose server is out of sight.
    Routes(FileId),
    Background(Node<'a>),
    Uncalled(Node<'a>),
}

impl<'a> Jobs<'_, 'a> {
    /// The standing that a start gives to all that it reaches.
    pub(super) fn standing_of(&self, start: Start<'a>) -> Standing {
        match start {
            Start::Program(main) => self.standing_of_program(main),
            Start::Handler(node) => self.standing_of_handler(node),
            Start::Routes(_) => Standing::Service,
            _ if self.service_file(start).is_some() => Standing::ServiceTask,
            Start::Class(holder) if self.is_run_by_engine(holder) => Standing::Pipeline,
            Start::Class(Ref { file, .. }) | Start::Uncalled(Node { file, .. })
                if is_build_script(file) =>
            {
                Standing::Tool
            }
            Start::Uncalled(root) if !is_exported(root) => Standing::Unknown,
            Start::Class(_) | Start::Uncalled(_) => Standing::Exported,
            Start::Declared(_)
            | Start::Sql(_)
            | Start::Engine
            | Start::Listener(_)
            | Start::Background(_) => Standing::Pipeline,
        }
    }

    /// The jobs that a start belongs to.
    pub(super) fn jobs_of(&self, start: Start<'a>) -> Vec<JobId> {
        let starts = match (start, self.service_file(start)) {
            (Start::Handler(Node { file, .. }), _) | (_, Some(file)) => self.services_of(file),
            (Start::Engine, _) => Vec::new(),
            (Start::Uncalled(root), _) if !is_exported(root) => Vec::new(),
            _ => vec![start],
        };
        starts.into_iter().map(|it| self.id_of(it)).collect()
    }

    /// The file of code that has no caller in sight, if all around it is a service's.
    fn service_file(&self, start: Start<'a>) -> Option<&'a File> {
        let file = match start {
            Start::Class(holder) if !self.is_run_by_engine(holder) => holder.file,
            Start::Background(root) | Start::Uncalled(root) => root.file,
            _ => return None,
        };
        self.is_service_code(file).then_some(file)
    }

    fn standing_of_program(&self, main: Node<'a>) -> Standing {
        match self.kind_of(main) {
            JobKind::Pipeline => Standing::Pipeline,
            JobKind::Tool => Standing::Tool,
            JobKind::Service if self.is_page(main.file) => Standing::Service,
            JobKind::Service => Standing::ServiceTask,
        }
    }

    /// The starts of the jobs that a file declares.
    pub(super) fn starts_in(&self, file: &'a File) -> Vec<Start<'a>> {
        if file.language.is_query() {
            return self.before_sql(file.id).starts;
        }
        // Most scripts build, test or deploy.
        if file.language == Language::Shell && self.marked(file, Role::Input).is_empty() {
            return Vec::new();
        }
        let mut starts = self.declared_in(file);
        let script = module_root(file).filter(|it| self.is_script(*it) && starts.is_empty());
        starts.extend(script.map(Start::Program));
        for root in file.functions.iter().map(|it| file.node(it.root)) {
            starts.extend(
                self.is_main(root)
                    .then(|| Start::Program(self.first_main(root))),
            );
            match self.runner(root) {
                _ if is_dbt_model(root) => starts.push(Start::Listener(root)),
                Some(Role::Handler) => starts.push(Start::Handler(root)),
                Some(Role::Callback | Role::Task | Role::Background) => {
                    let walk = self.walk(Site::Function(root));
                    let is_own = |it: &&Start<'a>| match **it {
                        Start::Class(holder) => self.is_run_by_engine(holder),
                        Start::Listener(it) | Start::Background(it) => it == root,
                        _ => false,
                    };
                    starts.extend(walk.starts.iter().filter(is_own));
                }
                _ => {}
            }
        }
        starts
    }

    pub(super) fn function_starts(&self, root: Node<'a>, runner: Option<Role>) -> Vec<Start<'a>> {
        let declarations = self.marked(root.file, Role::Job);
        let is_own = |it: &&Node<'a>| match it.annotated().next() {
            Some(annotated) => annotated == Annotated::Function(root.id),
            None => it.root() == root && **it != root,
        };
        let own = declarations.iter().filter(is_own);
        let mut starts: Vec<Start> = own.map(|it| Start::Declared(*it)).collect();
        let is_found_by_itself =
            || self.program.owner_of(root).is_none() && self.program.callers(root).is_empty();
        starts.extend(match runner {
            _ if is_dbt_model(root) => Some(Start::Listener(root)),
            _ if self.is_main(root) && starts.is_empty() => {
                Some(Start::Program(self.first_main(root)))
            }
            Some(Role::Callback | Role::Task) if is_found_by_itself() => {
                Some(Start::Listener(root))
            }
            Some(Role::Callback | Role::Task) => Some(Start::Engine),
            Some(Role::Handler) => Some(Start::Handler(root)),
            Some(Role::Background) => Some(Start::Background(root)),
            _ => None,
        });
        starts
    }

    /// A file that declares DAGs or flows is run for their sake.
    pub(super) fn script_starts(&self, module: Node<'a>) -> Vec<Start<'a>> {
        let mut starts = self.declared_in(module.file);
        starts.extend(starts.is_empty().then_some(Start::Program(module)));
        starts
    }

    fn declared_in(&self, file: &'a File) -> Vec<Start<'a>> {
        let marked = self.marked(file, Role::Job);
        let declarations = marked.iter().filter(|it| it.parent().is_some());
        declarations.map(|it| Start::Declared(*it)).collect()
    }

    /// Whether a module's top-level code runs for a job of its own file.
    pub(super) fn runs_as_script(&self, module: Node<'a>) -> bool {
        self.is_script(module) || !self.marked(module.file, Role::Job).is_empty()
    }

    /// Whether a Python file is meant to be run, and not only imported.
    fn is_script(&self, module: Node<'a>) -> bool {
        let file = module.file;
        let statements = || module.children().flat_map(Node::children);
        let does_work = |it: Node<'a>| match it.kind() {
            Kind::For | Kind::While | Kind::Text | Kind::Operator(_) => true,
            Kind::Assign => it
                .descendants()
                .any(|it| self.program.plays(it, Role::Input)),
            _ => {
                let is_work = |it: Node<'a>| {
                    it.is_call()
                        && it.is_statement()
                        && it.annotated().next().is_none()
                        && self.program.role(it) != Some(Role::Harmless)
                };
                it.descendants().any(is_work)
            }
        };
        let is_application = |it: &Node<'a>| it.root() == module;
        statements().any(is_script_guard)
            || self
                .marked(file, Role::Application)
                .iter()
                .any(is_application)
            || self.importers_of(file).is_empty()
                && !file.path.ends_with("__init__.py")
                && (file.is_notebook() || statements().any(does_work))
    }

    /// Whether the language, or a framework in its place, starts a program with this function.
    pub(super) fn is_main(&self, root: Node<'a>) -> bool {
        let Some(function) = root.function() else {
            return false;
        };
        let is_application = || {
            let bases = self.program.library_bases(root);
            let lineage = self
                .program
                .owner_of(root)
                .map(|it| self.program.with_supertypes(it));
            let inherited = lineage.into_iter().flatten().skip(1);
            let mut inherited = inherited.flat_map(|it| self.program.functions_of(it));
            bases.iter().any(|it| it.ends_with("App")) || inherited.any(|it| is_scala_main(*it))
        };
        let is_plain_main = match root.file.language {
            Language::Rust => {
                function.name == "main"
                    && function.role == FunctionRole::Plain
                    && function.owner.is_none()
                    && self.project.sources[root.file.id.index()].target.is_some()
            }
            Language::Java => function.name == "main" && !function.has_receiver,
            Language::Scala if function.role == FunctionRole::TopLevel => {
                function.has_receiver && is_application()
            }
            Language::Scala => is_scala_main(root) && self.heirs_of(root).is_empty(),
            Language::Shell => function.role == FunctionRole::TopLevel,
            Language::Python | Language::Sql | Language::Config => false,
        };
        is_plain_main || self.runner(root) == Some(Role::EntryPoint)
    }

    /// The bodies of the Scala objects that run a method of their own or inherited as a program.
    pub(super) fn programs_of(&self, root: Node<'a>) -> Vec<Node<'a>> {
        let is_run = is_scala_main(root)
            || root
                .function()
                .is_some_and(|it| it.name == "run" && it.is_public);
        let owner = self.program.owner_of(root);
        let owner = owner.filter(|_| is_run && root.file.language == Language::Scala);
        let own = owner
            .into_iter()
            .flat_map(|it| self.program.functions_of(it))
            .copied();
        let mut bodies = self.heirs_of(root);
        bodies.extend(own.filter(|it| is_object_body(*it)));
        bodies.retain(|it| is_run && self.is_main(*it));
        bodies
    }

    /// The bodies of the Scala objects that inherit a method.
    fn heirs_of(&self, root: Node<'a>) -> Vec<Node<'a>> {
        let owner = self.program.owner_of(root);
        let owner = owner.filter(|_| root.file.language == Language::Scala);
        let subtypes = owner.into_iter().flat_map(|it| self.program.subtypes(it));
        let functions = subtypes
            .flat_map(|it| self.program.functions_of(it))
            .copied();
        functions.filter(|it| is_object_body(*it)).collect()
    }

    /// The functions with which one program starts: those of one class, or else of one file.
    pub(super) fn mains_beside(&self, main: Node<'a>) -> Vec<Node<'a>> {
        let (file, owner) = (main.file, self.program.owner_of(main));
        let is_beside = |it: &Node<'a>| {
            self.is_main(*it) && (!file.language.is_jvm() || self.program.owner_of(*it) == owner)
        };
        let roots = file.functions.iter().map(|it| file.node(it.root));
        (module_root(file).into_iter().chain(roots.filter(is_beside))).collect()
    }

    pub(super) fn first_main(&self, main: Node<'a>) -> Node<'a> {
        self.mains_beside(main).first().copied().unwrap_or(main)
    }

    /// The DAG of an operator: the one that it is given, or else the last that was declared.
    pub(super) fn job_of_task(&self, task: Node<'a>) -> Option<Node<'a>> {
        let declarations = self.marked(task.file, Role::Job);
        let declares = |it: &Node<'a>| declarations.contains(it);
        let values = task.arguments().filter(|it| it.kind() == Kind::Named);
        let variables = values
            .filter_map(|it| it.child(0))
            .filter(|it| it.variable().is_some());
        let mut given = variables
            .flat_map(writes_before)
            .filter_map(|it| it.binder()?.child(1));
        let is_open = |it: &&Node<'a>| {
            it.root() == task.root() && **it < task && it.annotated().next().is_none()
        };
        (given.find(declares)).or_else(|| declarations.iter().rfind(is_open).copied())
    }
}

/// A Rust macro needs no `pub`, and one that nothing calls is there for other crates.
pub fn is_exported(root: Node) -> bool {
    (root.function()).is_some_and(|it| it.is_public || it.name.ends_with('!'))
}

/// dbt runs the one function of a Python model, which is `model(dbt, session)`.
pub fn is_dbt_model(root: Node) -> bool {
    let first = root.parameters().next().and_then(|it| it.child(0));
    root.function().is_some_and(|it| it.name == "model")
        && first.is_some_and(|it| it.name() == "dbt")
}

fn is_scala_main(root: Node) -> bool {
    root.function().is_some_and(|it| it.name == "main") && root.parameters().count() == 2
}

fn is_object_body(root: Node) -> bool {
    (root.function()).is_some_and(|it| it.role == FunctionRole::TopLevel && it.has_receiver)
}
