//! Which files are no part of the pipeline: tests, benchmarks, examples, documentation, vendored
//! and generated code.

use std::path::Path;

use super::roots::has_manifest;
use crate::lower::languages;

/// Whether this folder holds such files. A word in its name is not enough: `ab_test` and
/// `sample_tracking` may well be pipelines.
pub fn is_left_out_folder(folder: &Path) -> bool {
    const NAMES: &str = "bench benches benchmark benchmarks e2e example examples fixtures fuzz \
        generated generatedsources soak soaks test testdata testing tests testutil testutils thirdparty \
        vendor vendored";
    const KINDS: &str = "acceptance e2e functional integration regression smoke soak unit";
    const AIDS: &str = "automation cases common data fixtures helpers support util utils";
    const SAMPLES: &str =
        "demos example examples quickstart quickstarts samples tutorial tutorials";
    const DOCUMENTS: &str = "demo doc docs documentation sample website";
    let is_in = |list: &str, word: &str| list.split(' ').any(|it| it == word);
    let words = words_of(name_of(folder));
    let parent = folder.parent().unwrap_or(folder);
    match words.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        _ if is_in(NAMES, &words.concat()) => true,
        ["it"] => parent.ends_with("src"),
        // By itself, `regression` may well be a model's training.
        ["cases" | "suites"] => is_in(KINDS, &name_of(parent).to_lowercase()),
        ["project"] => parent.join("build.sbt").exists(),
        [.., kind, "test" | "tests"] => is_in(KINDS, kind) || has_manifest(folder),
        [.., "test", aid] if is_in(AIDS, aid) => true,
        ["example" | "examples", ..] | [.., "example" | "examples"] => true,
        [.., last] if is_in(SAMPLES, last) => {
            parent.ends_with("resources") || !is_among_code(folder)
        }
        [only] if is_in(DOCUMENTS, only) => !is_among_code(folder),
        ["demo" | "demos" | "samples", ..] | [.., "demo" | "sample"] => has_manifest(folder),
        _ => false,
    }
}

/// Whether the folder lies in its project's `src`, `models` or `dags`, where `website` and
/// `lab_samples` are named for the data.
fn is_among_code(folder: &Path) -> bool {
    let is_top = |it: &Path| has_manifest(it) || it.join(".git").exists();
    let around: Vec<&Path> = folder.ancestors().skip(1).collect();
    let inside = &around[..around
        .iter()
        .position(|it| is_top(it))
        .unwrap_or(1)
        .min(around.len())];
    (inside.iter()).any(|it| matches!(name_of(it), "src" | "models" | "dags"))
}

/// The words of `foo-bar`, `foo_bar`, `Foo.Bar`, `foo bar` or `FooBar`, in lower case.
fn words_of(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    for letter in name.chars() {
        if letter.is_uppercase() && spaced.ends_with(char::is_lowercase) {
            spaced.push(' ');
        }
        spaced.push(letter);
    }
    let words = spaced
        .split([' ', '-', '_', '.'])
        .filter(|it| !it.is_empty());
    words.map(str::to_lowercase).collect()
}

/// Whether this folder holds what tools put there, so that it is not even counted.
pub fn is_tool_folder(folder: &Path) -> bool {
    let holds = |name: &str| folder.join(name).exists();
    match name_of(folder) {
        "node_modules" | "site-packages" | "__pycache__" | "venv" => true,
        "dbt_packages" | "dbt_modules" | "dbt_internal_packages" => true,
        // Away from a build's own folder, these are ordinary names for a module.
        "target" | "build" | "dist" if !holds("__init__.py") && !holds("mod.rs") => {
            let is_build = |it: &Path| has_manifest(it) || it.join("src").is_dir();
            holds("CACHEDIR.TAG") || holds("debug") || folder.parent().is_some_and(is_build)
        }
        name => name.starts_with('.') || holds("pyvenv.cfg") || holds("conda-meta"),
    }
}

/// Whether it is a workflow of GitHub Actions, or one of the two hidden folders around it.
pub fn leads_to_workflow(path: &Path) -> bool {
    path.ends_with(".github")
        || path.ends_with(".github/workflows")
        || languages::is_workflow(&path.to_string_lossy())
}

/// Whether the folders below this one spell JVM packages, such as `com/example`.
pub fn starts_jvm_packages(folder: &Path) -> bool {
    let name = name_of(folder);
    let is_language = name == "java" || name.starts_with("scala");
    is_language && folder.parent().is_some_and(|it| it.ends_with("main"))
        || matches!(name, "com" | "org")
}

pub fn is_left_out_file(file: &Path) -> bool {
    let (stem, extension) = name_of(file).rsplit_once('.').unwrap_or_default();
    let words: Vec<&str> = stem.split(['-', '_']).collect();
    let is_test = matches!(
        words[..],
        [.., "test" | "tests" | "testutil" | "testutils"] | ["test", ..]
    );
    let ends_in = |suffixes: &[&str]| {
        let mut rests = suffixes.iter().filter_map(|it| stem.strip_suffix(it));
        rests.any(|rest| !rest.ends_with(char::is_uppercase))
    };
    match &*extension.to_ascii_lowercase() {
        "rs" => is_test || stem == "build" && file.with_file_name("Cargo.toml").exists(),
        "py" => {
            is_test || matches!(stem, "conftest" | "noxfile" | "setup") || words.contains(&"pb2")
        }
        "java" => stem.ends_with("Test") || ends_in(&["Tests", "IT", "ITCase"]),
        "scala" => stem.ends_with("Test") || ends_in(&["Tests", "IT", "Spec", "Suite"]),
        "sc" => stem == "build",
        "sh" | "bash" => {
            is_test || matches!(words[0], "bench" | "benchmark" | "demo") || stem == "dev"
        }
        "sql" => stem.eq_ignore_ascii_case("test") || stem.eq_ignore_ascii_case("tests"),
        _ => false,
    }
}

/// Whether the comments at the top of the text say that a program wrote it.
pub fn is_generated(text: &str) -> bool {
    let is_comment = |line: &&str| line.starts_with(['/', '#', '-', '*']);
    let lines = text.lines().take(8).map(str::trim_start).filter(is_comment);
    lines.map(str::to_ascii_lowercase).any(|line| {
        line.contains("@generated") || line.contains("generated") && line.contains("do not edit")
    })
}

fn name_of(path: &Path) -> &str {
    (path.file_name().and_then(|it| it.to_str())).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn samples_and_documentation_are_left_out_however_they_are_spelled() {
        let root = tempfile::tempdir().unwrap();
        std::fs::write(root.path().join("build.sbt"), "").unwrap();
        let is_left_out = |name: &str| is_left_out_folder(&root.path().join(name));
        let others = "Samples,foo-examples,foo_samples,FooSamples,demo,Demos,docs,website,tutorials,\
            test automation,Tests,project,example_dags,src/integrationTest,third-party,soaks,\
            regression/cases,src/main/resources/Samples";
        for name in others.split(',') {
            assert!(is_left_out(name), "{name}");
        }
        let pipelines = "ab_test,sample_tracking,document_ingest,patient_demo,models/website,\
            src/jobs/lab_samples,jobs/project,regression,support/cases";
        for name in pipelines.split(',') {
            assert!(!is_left_out(name), "{name}");
        }
        assert!(is_left_out_file(Path::new("tools/test.sql")));
        assert!(!is_left_out_file(Path::new("models/ab_test.sql")));
    }
}
