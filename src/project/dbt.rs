//! The dbt projects: which SQL files can call each other's macros, and which of them dbt builds.

use std::path::{Path, PathBuf};

use super::relative;
use crate::ir::statement::Build;
use crate::lower::Origin;
use crate::lower::sql::settings;

/// The settings that name folders whose SQL dbt runs, each with the folder that it names by default.
const BUILT_PATHS: [(&[&str], &str); 4] = [
    (MODEL_PATHS, "models"),
    (&["macro-paths"], "macros"),
    (&["snapshot-paths"], "snapshots"),
    (&["test-paths"], "tests"),
];
const MODEL_PATHS: &[&str] = &["model-paths", "source-paths"];

pub struct Layout<'r> {
    root: &'r Path,
    projects: Vec<DbtProject>,
    /// The realm of SQL files that are in no dbt project.
    loose: u32,
}

struct DbtProject {
    name: String,
    /// Its own folder, and those elsewhere that its paths and local packages name.
    folders: Vec<PathBuf>,
    built: Vec<PathBuf>,
    analyses: Vec<PathBuf>,
    /// The folders and models for which `dbt_project.yml` sets `enabled`, and whether it says no.
    switches: Vec<(PathBuf, bool)>,
    realm: u32,
}

impl<'r> Layout<'r> {
    /// `read` gives a file's text, and `realms` is the next free realm.
    pub fn new<'m>(
        root: &'r Path,
        manifests: impl Iterator<Item = &'m PathBuf>,
        read: impl Fn(&Path) -> String,
        realms: &mut u32,
    ) -> Self {
        let mut next_realm = || std::mem::replace(realms, *realms + 1);
        let loose = next_realm();
        let mut projects: Vec<DbtProject> = Vec::new();
        for manifest in manifests {
            let project = DbtProject::read(manifest, &read, next_realm());
            // A file has one realm, so projects that share a folder share it too.
            let is_linked =
                |it: &&DbtProject| it.folders.iter().any(|it| project.folders.contains(it));
            let linked: Vec<u32> = projects
                .iter()
                .filter(is_linked)
                .map(|it| it.realm)
                .collect();
            for other in projects.iter_mut().filter(|it| linked.contains(&it.realm)) {
                other.realm = project.realm;
            }
            projects.push(project);
        }
        Self {
            root,
            projects,
            loose,
        }
    }

    pub fn place(&self, file: &Path) -> (Origin, u32) {
        let holders = self.projects.iter().flat_map(|project| {
            let folders = project.folders.iter().enumerate();
            let around = folders.filter(|(_, folder)| file.starts_with(folder));
            around.map(move |(index, folder)| ((folder.as_os_str().len(), index == 0), project))
        });
        let mut origin = Origin {
            path: relative(file, self.root),
            ..Origin::default()
        };
        let Some((_, project)) = holders.max_by_key(|it| it.0) else {
            return (origin, self.loose);
        };
        let is_in = |folders: &[PathBuf]| folders.iter().any(|it| file.starts_with(it));
        let is_analysis = is_in(&project.analyses);
        let is_built = file.extension().is_none_or(|it| it != "sql")
            || !is_analysis && self.projects.iter().any(|it| is_in(&it.built));
        // A script that only lies beside the project's folders is plain SQL.
        if is_built || is_analysis {
            origin.root.clone_from(&project.name);
        }
        origin.build = match is_built {
            true if project.disables(file) => Build::Disabled,
            true => Build::Always,
            false => Build::Never,
        };
        (origin, project.realm)
    }
}

impl DbtProject {
    fn read(manifest: &Path, read: &dyn Fn(&Path) -> String, realm: u32) -> Self {
        let home = manifest.parent().unwrap_or(manifest);
        let folder = |name: &str| home.join(name).canonicalize().unwrap_or(home.join(name));
        let text = read(manifest);
        let entries = settings::entries(&text);
        let values = |keys: &'static [&str]| {
            let listed =
                (entries.iter()).filter(|it| matches!(it.keys[..], [key] if keys.contains(&key)));
            Vec::from_iter(listed.map(|it| &text[it.value.clone()]))
        };
        let paths = |keys, default| match &values(keys)[..] {
            [] => vec![folder(default)],
            // Jinja may choose any folder.
            listed if listed.iter().any(|it| it.contains('{')) => vec![home.into()],
            listed => listed.iter().map(|it| folder(it)).collect(),
        };
        let name = values(&["name"]).pop().unwrap_or_default();
        let built = Vec::from_iter(BUILT_PATHS.iter().flat_map(|it| paths(it.0, it.1)));
        let mut folders = Vec::from_iter(built.iter().filter(|it| !it.starts_with(home)).cloned());
        folders.insert(0, home.into());
        for packages in ["packages.yml", "dependencies.yml"].map(|it| read(&home.join(it))) {
            let entries = settings::entries(&packages).into_iter();
            let local = entries.filter(|it| it.keys == ["packages", "local"]);
            folders.extend(local.map(|it| folder(&packages[it.value])));
        }
        let (models, mut switches) = (paths(MODEL_PATHS, "models"), Vec::new());
        for entry in &entries {
            if let ["models", project, below @ .., "enabled"] = &entry.keys[..]
                && *project == name
            {
                let is_off = text[entry.value.clone()].eq_ignore_ascii_case("false");
                switches.extend(models.iter().map(|it| (it.join(below.join("/")), is_off)));
            }
        }
        let mut analyses = paths(&["analysis-paths"], "analyses");
        analyses.retain(|it| it != home);
        Self {
            name: name.into(),
            folders,
            built,
            analyses,
            switches,
            realm,
        }
    }

    /// The setting of the nearest folder counts.
    fn disables(&self, file: &Path) -> bool {
        let model = file.with_extension("");
        let around = self.switches.iter().filter(|it| model.starts_with(&it.0));
        (around.max_by_key(|it| it.0.components().count())).is_some_and(|it| it.1)
    }
}
