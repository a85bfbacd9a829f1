//! Java: jdtls.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::{Path, PathBuf},
    time::Duration,
};

use bifrost_actors::{
    backend::{Launch, Source},
    dialect::DialectKind,
};
use serde_json::json;

use crate::{
    Error, Result,
    config::fill,
    error::Failure,
    languages::{
        Document,
        formatters::{Engine, Evidence, Formatter, ImportCleaner},
        moves::way,
        servers::{Builtin, Context, Server, WiderRoot, install::Recipe},
    },
    syntax::words::words,
    workspace::{
        programs,
        roots::{Marked, marker_in, nearest},
        settings::read_small,
    },
};

const MAX_ENTRIES: usize = 100_000;
const SETTINGS_FILES: [&str; 2] = ["settings.gradle", "settings.gradle.kts"];
const BUILD_FILES: [&str; 3] = ["pom.xml", "build.gradle", "build.gradle.kts"];
/// Where Debian and Red Hat keep the system's certificates for Java.
const TRUST_STORES: [&str; 2] = ["/etc/ssl/certs/java/cacerts", "/etc/pki/java/cacerts"];
/// jdtls 1.57 answers requests on the pool that a parallel search needs. Asked for references while
/// it indexes, it waits for ever once requests fill that pool, which on two cores takes one.
const ECLIPSE_DEFAULTS: &str = "org.eclipse.jdt.core/enableParallelJavaIndexSearch=false\n";
/// How long an Eclipse workspace is kept after its log was last written.
const WORKSPACE_LIFE: Duration = Duration::from_secs(2 * 24 * 60 * 60);
const ROOT_MARKERS: [&str; 5] =
    [SETTINGS_FILES[0], SETTINGS_FILES[1], BUILD_FILES[0], BUILD_FILES[1], BUILD_FILES[2]];

pub static FAMILY: Builtin = Builtin {
    name: "java",
    language: &super::Java,
    // These call Java code, and jdtls reads none of them.
    embedded_in: &["kt", "groovy", "scala", "jsp"],
    root_markers: &ROOT_MARKERS,
    nearest_root: Some(nearest_root),
    project_files: &["pom.xml", "*.gradle", "*.gradle.kts", "gradle.properties", "*.versions.toml"],
    widen_root,
    servers: |_| vec![&JDTLS],
    recipes: &[Recipe {
        server: JDTLS.name,
        run: |installer| {
            let mut conda =
                installer.tool(&["micromamba", "mamba", "conda"], "micromamba or conda")?;
            // An existing folder is taken for an environment only if it has this one.
            let records = installer.folder.join("conda-meta");
            fs::create_dir_all(&records)
                .and_then(|()| {
                    fs::File::options().append(true).create(true).open(records.join("history"))
                })
                .map_err(|error| Error::io(&records, &error))?;
            conda.args(["install", "--quiet", "--yes", "--override-channels"]);
            conda.args(["--channel", "conda-forge", "--prefix"]).arg(&installer.folder);
            installer.run(conda.args(["jdtls=1.57.0", "openjdk=25.0.2"]))
        },
    }],
    variables: "JAVA_* JDK_* MAVEN_* GRADLE_*",
    formatters: &[Formatter {
        name: "a plugin of its build",
        extensions: "java",
        hooks: &["pretty-format-java", "google-java-format"],
        evidence: formatting_plugin,
        engine: Engine::Unsupported,
    }],
    import_cleaner: Some(ImportCleaner::Action { kind: "source.organizeImports", title: "" }),
    ..Builtin::PLAIN
};

const JDTLS: Server = Server {
    name: "jdtls",
    programs: &[("jdtls", &[])],
    dialect: DialectKind::Jdtls,
    // Importing a build runs its Maven plugins or its Gradle scripts.
    is_inert: false,
    startup_timeout: Some(Duration::from_secs(180)),
    prepare,
    ..Server::PLAIN
};

/// The folders of packages hold no builds, and there are many of them to look in on each call.
fn nearest_root(folders: &[&Path]) -> Marked {
    let is_source_set =
        |folder: &&Path| folder.ends_with("src/main/java") || folder.ends_with("src/test/java");
    let packages = folders.iter().position(is_source_set).map_or(0, |at| folders.len().min(at + 3));
    let (index, marker) = nearest(&folders[packages..], |it| marker_in(it, &ROOT_MARKERS))?;
    Some((packages + index, marker))
}

/// Modules resolve one another only from the top of their build.
fn widen_root<'a>(folders: &[&'a Path]) -> WiderRoot<'a> {
    let (top, reason) = match folders[0].join("pom.xml").exists() {
        true => {
            let outermost = folders.iter().rfind(|folder| folder.join("pom.xml").exists())?;
            (outermost, "it holds the outermost pom.xml")
        }
        false => {
            let nearest = folders.iter().find(|it| marker_in(it, &SETTINGS_FILES).is_some())?;
            (nearest, "it holds the settings of the Gradle build")
        }
    };
    (*top != folders[0]).then_some((top, reason))
}

fn formatting_plugin(folder: &Path) -> Option<Evidence> {
    const PLUGINS: [&str; 5] =
        ["spotless", "fmt-maven-plugin", "formatter-maven-plugin", "javaformat", "java-format"];
    let mut builds = BUILD_FILES.iter().filter_map(|name| read_small(&folder.join(name)));
    let has_plugin = builds.any(|text| PLUGINS.iter().any(|plugin| text.contains(plugin)));
    has_plugin.then_some(Evidence::Configured)
}

fn prepare(launch: &mut Launch, context: &Context) -> Result<(), Failure> {
    let (folder, indexes) = (context.build_folder()?, context.home.join("indexes").join("java"));
    // The user's own options come later, and so they win.
    let mut options = vec![
        "-Xms128m".to_owned(),
        "-XX:+UseSerialGC".into(),
        "-XX:TieredStopAtLevel=1".into(),
        "-Djava.import.generatesMetadataFilesAtProjectRoot=false".into(),
        // Indexing the JDK takes longer than loading most projects.
        format!("-Djdt.core.sharedIndexLocation={}", indexes.display()),
    ];
    context.build_file("defaults.ini", ECLIPSE_DEFAULTS.as_bytes())?;
    options
        .push(format!("-Declipse.pluginCustomization={}", folder.join("defaults.ini").display()));
    let mut arguments = Vec::new();
    if let Some(prefix) = conda_prefix(&launch.program) {
        launch.env.entry("CONDA_PREFIX".into()).or_insert(prefix.to_string_lossy().into());
        // The user's JDK may be older than the 21 that jdtls needs.
        if let Some(java) = programs::program_in(&prefix.join("bin"), "java") {
            arguments.push(format!("--java-executable={}", java.display()));
            // Unlike the system's JDK, this one knows no certificate that was added to the system.
            let store = TRUST_STORES.iter().find(|store| Path::new(store).exists());
            options.extend(store.map(|store| format!("-Djavax.net.ssl.trustStore={store}")));
        }
    }
    if !launch.args.iter().any(|argument| argument == "-data") {
        let workspace = new_workspace(&folder, context.will_start);
        arguments.extend(["-data".into(), workspace.to_string_lossy().into_owned()]);
    }
    arguments.extend(options.iter().map(|option| format!("--jvm-arg={option}")));
    launch.args.splice(..0, arguments);
    if context.will_start {
        keep_from_listing_gradle_versions(launch, &folder)?;
    }

    let usual = ["**/node_modules/**", "**/archetype-resources/**", "**/META-INF/maven/**"];
    let clones = context.clones(None).into_iter().map(|clone| clone.display().to_string());
    let clones = clones.flat_map(|clone| [format!("{clone}/**"), clone]);
    let excluded = Vec::from_iter(usual.map(String::from).into_iter().chain(clones));
    let settings = json!({ "java": {
        // A build would write into the project's output folders, beside the build tool.
        "autobuild": { "enabled": false },
        "edit": { "validateAllOpenBuffersOnChanges": false },
        "import": { "exclusions": excluded },
        "references": { "includeAccessors": false, "includeDecompiledSources": false },
        "symbols": { "includeSourceMethodDeclarations": true },
    }});
    fill(&mut launch.settings, settings);
    if context.will_start && !context.is_marked {
        let paths = json!({ "sourcePaths": source_folders(context.root) });
        fill(&mut launch.settings, json!({ "java": { "project": paths } }));
    }
    // Without the first, a name from a library has no definition, and may be any symbol.
    let abilities = json!({ "classFileContentsSupport": true });
    let options = json!({ "settings": launch.settings, "extendedClientCapabilities": abilities });
    fill(&mut launch.initialization_options, options);
    Ok(())
}

/// The folders under `root` in which packages start, which jdtls 1.57 guesses wrong with no build.
fn source_folders(root: &Path) -> BTreeSet<String> {
    let entries = ignore::Walk::new(root).flatten().take(MAX_ENTRIES);
    let files = entries.map(ignore::DirEntry::into_path);
    let files = files.filter(|file| file.extension().is_some_and(|it| it == "java"));
    let one_each = BTreeMap::from_iter(files.map(|file| (file.with_file_name(""), file)));
    let start = |(folder, file): (PathBuf, PathBuf)| {
        let document = Document::parse(&file, Source::read(&file).ok()?.text, &super::Java);
        let keyword = document.mentions("package").find(|it| it.text_kind().is_none());
        let rest = keyword.map_or("", |it| &document.source()[it.span.end..]);
        let package = PathBuf::from_iter(words(rest.split(';').next()?));
        let start =
            folder.ancestors().nth(package.iter().count()).filter(|_| folder.ends_with(package))?;
        start.starts_with(root).then(|| way(root, start))
    };
    one_each.into_iter().filter_map(start).collect()
}

/// The conda environment of `program`, whose launcher needs what activating it would set.
fn conda_prefix(program: &Path) -> Option<PathBuf> {
    let prefix = dunce::canonicalize(program).ok()?.parent()?.parent()?.to_owned();
    (prefix.join("conda-meta").is_dir() && prefix.join("libexec/jdtls").is_dir()).then_some(prefix)
}

/// An old workspace remembers files that have changed since, and two servers cannot share one.
fn new_workspace(build_folder: &Path, will_start: bool) -> PathBuf {
    let all = build_folder.join("workspaces");
    let is_spent = |workspace: &PathBuf| {
        let log = fs::metadata(workspace.join(".metadata").join(".log"));
        let written = log.or_else(|_| fs::metadata(workspace)).and_then(|it| it.modified());
        written.is_ok_and(|at| at.elapsed().is_ok_and(|age| age > WORKSPACE_LIFE))
    };
    if will_start {
        let earlier = fs::read_dir(&all).into_iter().flatten().flatten().map(|entry| entry.path());
        earlier.filter(is_spent).for_each(|workspace| _ = fs::remove_dir_all(workspace));
    }
    all.join(if will_start { format!("{:08x}", fastrand::u32(..)) } else { "new".into() })
}

/// jdtls 1.57 downloads a list of Gradle's versions at each start, for any project, unless it has a
/// recent one. Only its advice to upgrade Gradle uses that.
fn keep_from_listing_gradle_versions(launch: &mut Launch, build_folder: &Path) -> Result<()> {
    let cache = build_folder.join("cache");
    let folder = cache.join("tooling").join("gradle");
    fs::create_dir_all(&folder)
        .and_then(|()| fs::write(folder.join("versions.json"), "[]"))
        .map_err(|error| Error::io(&folder, &error))?;
    launch.env.entry("XDG_CACHE_HOME".into()).or_insert(cache.to_string_lossy().into());
    Ok(())
}
