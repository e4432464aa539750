//! The open files and their projects, and which of those must be analysed again.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use lsp_types::{DidChangeTextDocumentParams, FileEvent, TextDocumentItem, Uri};

use super::client::Client;
use super::diagnostics::View;
use super::documents::{Document, Documents};
use super::tracked::Tracked;
use super::uris;
use crate::ir::FileId;
use crate::lower::language_of;
use crate::project::{roots, scope};

pub struct Session {
    /// The editor's folders. One is the project of the files that no repository or manifest claims.
    folders: Vec<PathBuf>,
    documents: Documents,
    /// By their roots.
    projects: BTreeMap<PathBuf, Tracked>,
}

impl Session {
    pub fn new(folders: Vec<PathBuf>) -> Self {
        Self {
            folders,
            documents: Documents::new(),
            projects: BTreeMap::new(),
        }
    }

    pub fn open(&mut self, item: TextDocumentItem) {
        let Some(path) = uris::resolved_path(&item.uri.0) else {
            return;
        };
        let Some(folder) = path.ancestors().skip(1).find(|it| it.is_dir()) else {
            return;
        };
        let holders = self.folders.iter().filter(|it| path.starts_with(it));
        let root = roots::root_of(folder, holders.min().map_or(folder, |it| it)).to_owned();
        let project = self.projects.entry(root.clone());
        let project = project.or_insert_with(|| Tracked::new(&root, &item.uri, &path));
        project.is_stale = true;
        project.edited.insert(path.clone());
        let document = Document {
            uri: item.uri,
            version: item.version,
            text: item.text,
            root,
            awaits_diagnostics: true,
        };
        self.documents.insert(path, document);
    }

    pub fn edit(&mut self, params: DidChangeTextDocumentParams) {
        let uri = &params.text_document.text_document_identifier.uri;
        let Some((path, document)) = self.documents.iter_mut().find(|it| it.1.uri == *uri) else {
            return;
        };
        for change in params.content_changes {
            document.apply(change);
        }
        (document.version, document.awaits_diagnostics) = (params.text_document.version, true);
        if let Some(project) = self.projects.get_mut(&document.root) {
            project.edited.insert(path.clone());
        }
    }

    pub fn close(&mut self, uri: &Uri) {
        for (_, document) in self.documents.extract_if(.., |_, it| it.uri == *uri) {
            if let Some(project) = self.projects.get_mut(&document.root) {
                project.is_stale = true;
            }
        }
    }

    /// Not every editor watches files, so a save is also the time to catch up with other programs.
    pub fn look_at_disk(&mut self) {
        self.projects.values_mut().for_each(|it| it.is_stale = true);
    }

    pub fn notice_files(&mut self, events: &[FileEvent]) {
        for path in events
            .iter()
            .filter_map(|it| uris::resolved_path(&it.uri.0))
        {
            for (root, project) in self.projects.iter_mut().filter(|it| !it.1.is_stale) {
                // A build writes thousands of files that no walk would find.
                let mut folders = path.ancestors().skip(1).take_while(|it| it != root);
                project.is_stale = project.baseline().as_ref() == Some(&path)
                    || path.starts_with(root)
                        && !is_data(&path)
                        && !folders.any(|it| {
                            scope::is_tool_folder(it) && !scope::leads_to_workflow(&path)
                        });
            }
        }
    }

    /// Analyses the projects that changed, and publishes the diagnostics that differ.
    pub fn refresh(&mut self, client: &mut Client) -> io::Result<()> {
        let mut projects = self.projects.values_mut();
        projects.try_for_each(|it| it.refresh(&mut self.documents, client))
    }

    /// Likewise for the projects whose reports are drafts.
    pub fn complete(
        &mut self,
        client: &mut Client,
        is_overtaken: &mut dyn FnMut() -> bool,
    ) -> io::Result<()> {
        let mut projects = self.projects.values_mut();
        projects.try_for_each(|it| it.complete(&mut self.documents, client, is_overtaken))
    }

    /// Whether the file is open, and its project's report holds for it.
    pub fn has_answers_for(&self, uri: &Uri) -> bool {
        self.document(uri)
            .is_some_and(|(path, it)| self.projects[&it.root].has_answers_for(path))
    }

    /// The analysis that holds an open file, and that file in it.
    pub fn view(&self, uri: &Uri) -> Option<(View<'_>, FileId)> {
        let (path, document) = self.document(uri)?;
        let view = self.projects.get(&document.root)?.view(&self.documents)?;
        let file = view.analysis.live.file_at(path)?;
        Some((view, file))
    }

    fn document(&self, uri: &Uri) -> Option<(&PathBuf, &Document)> {
        self.documents.iter().find(|it| it.1.uri == *uri)
    }
}

/// Whether it is a file that no analysis reads, such as the output or the log of a running job.
fn is_data(path: &Path) -> bool {
    path.extension().is_some()
        && path.is_file()
        && language_of(&path.to_string_lossy()).is_none()
        && !roots::manifest_names().any(|it| path.ends_with(it))
}
