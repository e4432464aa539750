//! Whether a program is a pipeline, a service or a tool.
//!
//! To call a pipeline a service would hide its faults, so a program is a pipeline until it is seen
//! to be something else.

use std::rc::Rc;

use rustc_hash::FxHashSet;

use super::sites::module_root;
use super::starts::Start;
use super::{JobKind, Jobs, Standing};
use crate::catalog::Role;
use crate::ir::{File, Kind, Language, Node};
use crate::limits;

/// A program that starts a server.
pub struct Server<'a> {
    main: Node<'a>,
    /// Its own package, and that in which it starts the server.
    packages: [usize; 2],
    /// The packages that it is built from.
    dependencies: Vec<usize>,
    /// Whether it only makes an application, which something else would have to serve.
    is_application: bool,
}

/// What shows that a pipeline is at work.
const PIPELINE_ROLES: [Role; 5] = [
    Role::Consumer,
    Role::Listing,
    Role::Callback,
    Role::Task,
    Role::Job,
];

impl<'a> Jobs<'_, 'a> {
    pub(super) fn kind_of(&self, main: Node<'a>) -> JobKind {
        self.kinds.get(main, || {
            if is_build_script(main.file) {
                JobKind::Tool
            } else if self.is_page(main.file) || self.is_service(main) {
                JobKind::Service
            } else if main.file.is_notebook()
                || main.file.language == Language::Shell
                || self.may_read_records(main)
            {
                JobKind::Pipeline
            } else {
                JobKind::Tool
            }
        })
    }

    pub(super) fn is_page(&self, file: &'a File) -> bool {
        !self.marked(file, Role::Page).is_empty()
    }

    fn is_service(&self, main: Node<'a>) -> bool {
        let servers = self.servers_in(main.file.realm);
        let own: Vec<&Server> = servers.iter().filter(|it| it.main == main).collect();
        if own.is_empty() {
            return false;
        }
        let packages = &own[0].dependencies;
        let files = || packages.iter().flat_map(|it| self.files_in(*it));
        if files().any(|it| self.has_stream_of(it, main)) {
            return false;
        }
        let handlers = self.handlers_in(files());
        let has_tasks = files().any(|it| !self.marked(it, Role::Background).is_empty());
        let is_idle = || !has_tasks && !self.reads_records(&self.entry_functions(main));
        // `app = Flask(__name__)` in a script may only be there for the database's sake.
        let may_serve = !own.iter().all(|it| it.is_application)
            || handlers.iter().any(|it| it.file.id == main.file.id);
        !handlers.is_empty() && (may_serve && self.are_an_api(&handlers) || is_idle())
    }

    /// Whether a file reads a stream for a program, or for no caller that is seen.
    fn has_stream_of(&self, file: &'a File, main: Node<'a>) -> bool {
        let is_run = |mark: Node<'a>, role: Role| {
            let walk = self.walk(self.site_of(mark));
            let is_claimed = |it: &Start| match it {
                Start::Handler(_) => role != Role::Consumer,
                other => matches!(other, Start::Program(_)),
            };
            walk.starts.contains(&Start::Program(main)) || !walk.starts.iter().any(is_claimed)
        };
        let has = |role| self.marked(file, role).iter().any(|it| is_run(*it, role));
        PIPELINE_ROLES.into_iter().any(has)
    }

    /// A handler may start a consumer, as an engine's worker does on a request from its controller.
    /// One that ingests hands something to a stream, or to the pipeline that serves it.
    pub(super) fn standing_of_handler(&self, handler: Node<'a>) -> Standing {
        let realm = handler.file.realm;
        let reaches = |role| {
            let starts = self.starts_reaching.get((realm, role), || {
                let marks = self.marked_in_realm(realm, role);
                let walks = marks.map(|it| self.walk_calls(self.site_of(it)));
                Rc::new(walks.flat_map(|it| it.starts.clone()).collect())
            });
            starts.contains(&Start::Handler(handler))
        };
        if reaches(Role::Consumer) {
            Standing::Pipeline
        } else if reaches(Role::Publish)
            || !self.has_only_services(handler.file) && reaches(Role::Enqueue)
        {
            Standing::Ingest
        } else {
            Standing::Service
        }
    }

    fn has_only_services(&self, file: &'a File) -> bool {
        (self.mains_serving(file).iter()).all(|it| self.kind_of(*it) == JobKind::Service)
    }

    /// Health, metrics and admin endpoints are few, and hardly any of them reads records.
    fn are_an_api(&self, handlers: &[Node<'a>]) -> bool {
        let readers = handlers.iter().filter(|it| self.reads_records(&[**it]));
        handlers.len() >= limits::API_HANDLERS
            || readers.take(limits::API_READERS).count() == limits::API_READERS
    }

    /// One node for each endpoint: its function, or else the innermost call that is given its code.
    fn handlers_in(&self, files: impl Iterator<Item = &'a File>) -> Vec<Node<'a>> {
        let mut handlers = Vec::new();
        for file in files {
            let marked = self.marked(file, Role::Handler);
            for &mark in marked.iter().filter(|it| it.annotated().next().is_none()) {
                let names = mark
                    .arguments()
                    .filter(|it| matches!(it.kind(), Kind::Path | Kind::Field));
                let named: Vec<Node> = (names.flat_map(|it| self.program.callees(it)))
                    .map(|it| it.root)
                    .collect();
                let holds_another = |it: &Node<'a>| {
                    *it != mark && it.is_within(mark) && it.annotated().next().is_none()
                };
                handlers.extend(
                    (named.is_empty() && !marked.iter().any(holds_another)).then_some(mark),
                );
                handlers.extend(named);
            }
        }
        let mut seen = FxHashSet::default();
        handlers.retain(|it| seen.insert(*it));
        handlers
    }

    /// The programs of a realm that start a server or make an application.
    fn servers_in(&self, realm: u32) -> Rc<[Server<'a>]> {
        self.servers.get(realm, || {
            let mut servers = Vec::new();
            for role in [Role::Serve, Role::Application] {
                let is_application = role == Role::Application;
                for call in self.marked_in_realm(realm, role) {
                    for start in &self.walk(self.site_of(call)).starts {
                        let &Start::Program(main) = start else {
                            continue;
                        };
                        if !is_application || main.file.id == call.file.id {
                            let packages = [main.file, call.file].map(|it| self.package_of(it));
                            servers.push(Server {
                                main,
                                packages,
                                dependencies: self.with_dependencies(packages[0]),
                                is_application,
                            });
                        }
                    }
                }
            }
            servers.into()
        })
    }

    /// The programs that serve a file's handlers: those of its package, or else those that use it.
    fn mains_serving(&self, file: &'a File) -> Vec<Node<'a>> {
        let package = self.package_of(file);
        let servers = self.servers_in(file.realm);
        let near = servers.iter().filter(|it| it.packages.contains(&package));
        let mut mains: Vec<Node> = near.map(|it| it.main).collect();
        if mains.is_empty() {
            let users = servers
                .iter()
                .filter(|it| it.dependencies.contains(&package));
            mains.extend(users.map(|it| it.main));
        }
        mains
    }

    /// The starts of the jobs that serve a file's handlers.
    pub(super) fn services_of(&self, file: &'a File) -> Vec<Start<'a>> {
        let mains = self.mains_serving(file);
        if !mains.is_empty() {
            return mains.into_iter().map(Start::Program).collect();
        }
        let mut files = self.files_in(self.package_of(file));
        let first = files.find(|it| !self.marked(it, Role::Handler).is_empty());
        Vec::from_iter(first.map(|it| Start::Routes(it.id)))
    }

    /// Whether a file, or else its whole package, holds a service's code and nothing of a pipeline.
    pub(super) fn is_service_code(&self, file: &'a File) -> bool {
        let has = |file, role| !self.marked(file, role).is_empty();
        let is_free = |file: &'a File| {
            let is_pipeline = |it: &Start<'a>| matches!(it, Start::Program(main) if self.kind_of(*main) == JobKind::Pipeline);
            !PIPELINE_ROLES.iter().any(|it| has(file, *it))
                && !self.programs_in(file).iter().any(is_pipeline)
        };
        let package = self.package_of(file);
        let is_in_service_package = || {
            self.marks.service_packages.get(package, || {
                let mut files = self.files_in(package);
                self.are_an_api(&self.handlers_in(files.clone())) && files.all(is_free)
            })
        };
        self.marks.service_files.get(file.id, || {
            let has_api = self.are_an_api(&self.handlers_in([file].into_iter()));
            (has_api && is_free(file) || is_in_service_package()) && self.has_only_services(file)
        })
    }

    fn programs_in(&self, file: &'a File) -> Vec<Start<'a>> {
        let roots = file.functions.iter().map(|it| file.node(it.root));
        let mains = roots.filter(|it| self.is_main(*it));
        let script = module_root(file).filter(|it| self.runs_as_script(*it));
        (mains.map(|it| self.first_main(it)).chain(script))
            .map(Start::Program)
            .collect()
    }
}

/// Whether Cargo or sbt runs the file to build the project.
pub fn is_build_script(file: &File) -> bool {
    let mut parts = file.path.rsplit('/');
    match (file.language, parts.next(), parts.next()) {
        (Language::Rust, Some("build.rs"), folder) => !matches!(folder, Some("src" | "bin")),
        (Language::Scala, _, Some("project")) => !file.path.contains("src/"),
        _ => false,
    }
}
