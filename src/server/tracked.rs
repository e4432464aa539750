//! A project in which a file has been opened: what has changed in it, and what the editor shows of it.

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};

use anyhow::Result;
use lsp_types::{Diagnostic, MessageType, Uri};
use rustc_hash::FxHashMap;

use super::analysis::Analysis;
use super::client::Client;
use super::diagnostics::{self, View};
use super::documents::Documents;
use crate::project::{Unsaved, guarded};

pub struct Tracked {
    /// Whether anything on disk may have changed.
    pub is_stale: bool,
    pub edited: BTreeSet<PathBuf>,
    root: PathBuf,
    /// As the editor spells it and as a resolved path. The URIs of other files are made from it.
    first_opened: (Uri, PathBuf),
    /// There is none while its settings are at fault.
    analysis: Option<Analysis>,
    /// The last fault that was shown, so that it is not shown at each keystroke.
    fault: Option<String>,
    published: FxHashMap<Uri, Vec<Diagnostic>>,
}

impl Tracked {
    pub fn new(root: &Path, uri: &Uri, path: &Path) -> Self {
        Self {
            is_stale: true,
            edited: BTreeSet::new(),
            root: root.into(),
            first_opened: (uri.clone(), path.into()),
            analysis: None,
            fault: None,
            published: FxHashMap::default(),
        }
    }

    pub fn refresh(&mut self, documents: &mut Documents, client: &mut Client) -> io::Result<()> {
        let edited = Vec::from_iter(std::mem::take(&mut self.edited));
        let is_stale = std::mem::take(&mut self.is_stale);
        if !is_stale && edited.is_empty() {
            return Ok(());
        }
        let own = documents.iter().filter(|it| it.0.starts_with(&self.root));
        let unsaved: Unsaved = own.map(|(path, it)| (&**path, &*it.text)).collect();
        let outcome = guarded(|| {
            let mut analysis = match self.analysis.take() {
                Some(mut earlier) if !is_stale => {
                    earlier.live.update(&edited, &unsaved);
                    earlier
                }
                earlier => Analysis::open(&self.root, &unsaved, earlier)?,
            };
            analysis.start(edited).map(|()| analysis)
        });
        self.show(outcome, documents, client)
    }

    pub fn complete(
        &mut self,
        documents: &mut Documents,
        client: &mut Client,
        is_overtaken: &mut dyn FnMut() -> bool,
    ) -> io::Result<()> {
        let Some(mut analysis) = self.analysis.take_if(|it| it.draft.is_some()) else {
            return Ok(());
        };
        let outcome = guarded(|| analysis.complete(is_overtaken).map(|()| analysis));
        self.show(outcome, documents, client)
    }

    pub fn has_answers_for(&self, path: &Path) -> bool {
        let draft = self.analysis.as_ref().and_then(|it| it.draft.as_ref());
        draft.is_none_or(|files| files.contains(path))
    }

    pub fn baseline(&self) -> Option<PathBuf> {
        self.analysis.as_ref()?.live.project.settings.baseline()
    }

    pub fn view<'a>(&'a self, documents: &'a Documents) -> Option<View<'a>> {
        Some(View::new(
            self.analysis.as_ref()?,
            documents,
            &self.first_opened,
        ))
    }

    fn show(
        &mut self,
        outcome: Result<Result<Analysis>, String>,
        documents: &mut Documents,
        client: &mut Client,
    ) -> io::Result<()> {
        match outcome.and_then(|it| it.map_err(|error| format!("{error:#}"))) {
            Ok(analysis) => (self.analysis, self.fault) = (Some(analysis), None),
            Err(fault) if self.fault.as_ref() == Some(&fault) => {}
            Err(fault) => {
                let message = format!("nothing in {} is checked: {fault}", self.root.display());
                client.show(MessageType::Error, &message)?;
                self.fault = Some(fault);
            }
        }
        self.publish(documents, client)
    }

    /// Sends the diagnostics that differ from what the editor shows, as far as the report holds.
    fn publish(&mut self, documents: &mut Documents, client: &mut Client) -> io::Result<()> {
        let current = self
            .view(documents)
            .map(|it| diagnostics::all(&it, &self.root));
        let current = current.unwrap_or_default();
        let mut due: Vec<(Uri, Option<i32>)> = Vec::new();
        let differs = |uri: &Uri| current.get(uri) != self.published.get(uri);
        if self.analysis.as_ref().is_none_or(|it| it.draft.is_none()) {
            let is_closed = |uri: &Uri| documents.values().all(|it| it.uri != *uri);
            // What is gone comes first, since an editor may take two spellings of a path for one.
            let gone = self.published.keys().filter(|it| !current.contains_key(it));
            let closed = gone
                .chain(current.keys())
                .filter(|it| differs(it) && is_closed(it));
            due.extend(closed.map(|it| (it.clone(), None)));
        }
        for (path, document) in documents.iter_mut().filter(|it| it.1.root == self.root) {
            if self.has_answers_for(path)
                && (std::mem::take(&mut document.awaits_diagnostics) || differs(&document.uri))
            {
                due.push((document.uri.clone(), Some(document.version)));
            }
        }
        for (uri, version) in due {
            let diagnostics = current.get(&uri).cloned();
            client.publish(
                uri.clone(),
                version,
                diagnostics.clone().unwrap_or_default(),
            )?;
            match diagnostics {
                Some(diagnostics) => self.published.insert(uri, diagnostics),
                None => self.published.remove(&uri),
            };
        }
        Ok(())
    }
}
