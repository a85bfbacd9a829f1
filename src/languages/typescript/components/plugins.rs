//! Loads each framework's plugin into tsserver, or says why its components are not served.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use bifrost_actors::backend::{Exclusions, Launch};

use super::{super::plugin, Framework};
use crate::{
    Result,
    languages::servers::{Context, install, set_variables},
    workspace::{settings::settings_in, trust},
};

pub const VUE: install::Recipe = install::Recipe {
    server: "vue",
    run: |installer| installer.npm(&["@vue/typescript-plugin@3.3.14", "typescript@5.9.3"]),
};

pub const SVELTE: install::Recipe = install::Recipe {
    server: "svelte",
    run: |installer| {
        installer.npm(&[
            "svelte2tsx@0.7.65",
            "svelte@5.65.0",
            "@volar/typescript@2.4.36",
            "@jridgewell/sourcemap-codec@1.6.0",
            "typescript@5.9.3",
        ])
    },
};

/// Bifrost's own plugin for Svelte.
const SVELTE_SCRIPTS: [(&str, &str); 8] = [
    ("index.js", include_str!("svelte/index.js")),
    ("component.js", include_str!("svelte/component.js")),
    ("links.js", include_str!("svelte/links.js")),
    ("mappings.js", include_str!("svelte/mappings.js")),
    ("packages.js", include_str!("svelte/packages.js")),
    ("problems.js", include_str!("svelte/problems.js")),
    ("rename.js", include_str!("svelte/rename.js")),
    ("route.js", include_str!("svelte/route.js")),
];

impl Framework {
    fn plugin(self) -> &'static str {
        match self {
            Self::Vue => "@vue/typescript-plugin",
            Self::Svelte => "bifrost-svelte-plugin",
        }
    }
}

/// Why the components of some frameworks are not served.
#[derive(Debug)]
struct Unserved(Vec<(Framework, String)>);

impl Exclusions for Unserved {
    fn reason_for(&self, file: &Path) -> Option<String> {
        let own = Framework::of(file)?;
        self.0.iter().find(|(framework, _)| *framework == own).map(|(_, reason)| reason.clone())
    }

    fn are_configured(&self) -> bool {
        false
    }
}

impl Unserved {
    fn apply(self, launch: &mut Launch) {
        for (framework, _) in &self.0 {
            launch.languages.remove(&format!(".{}", framework.id()));
        }
        launch.exclusions = Some(Arc::new(self));
    }
}

pub fn is_any_usable(context: &Context) -> bool {
    Framework::ALL.into_iter().any(|framework| location(framework, context).is_ok())
}

/// The folder whose `node_modules` holds the plugin's packages, if the root needs them and may have
/// them.
pub fn location(framework: Framework, context: &Context) -> Result<PathBuf, String> {
    let id = framework.id();
    let has = |folder: &Path, package: &str| folder.join("node_modules").join(package).is_dir();
    let needs_it = |folder: &Path| {
        let package = settings_in(&folder.join("package.json"), &[]).unwrap_or_default();
        let lists = ["dependencies", "devDependencies", "peerDependencies"];
        has(folder, id) || lists.iter().any(|list| package[list].get(id).is_some())
    };
    if !context.folders().any(needs_it) {
        return Err(format!("its project does not depend on {id}"));
    } else if !context.is_trusted {
        // Vue's loads what `vueCompilerOptions.plugins` names, and Svelte's the project's compiler.
        let command = trust::command(context.root);
        return Err(format!(
            "the root is untrusted, and {framework:?}'s plugin can run its code. Run `{command}`"
        ));
    }
    let installed = install::folder_of(context.home, id);
    let found = match framework {
        Framework::Vue => {
            let mut folders = context.folders().map(Path::to_owned).chain([installed]);
            folders.find(|folder| has(folder, framework.plugin()))
        }
        Framework::Svelte => Some(installed).filter(|folder| has(folder, "svelte2tsx")),
    };
    found.ok_or_else(|| {
        format!("{framework:?}'s plugin is not installed. Run `bifrost install {id}`")
    })
}

/// For typescript-language-server.
pub fn load(launch: &mut Launch, context: &Context) -> Result<()> {
    let mut unserved = Vec::new();
    for framework in Framework::ALL {
        let configured = launch.initialization_options["plugins"].as_array();
        if configured.is_some_and(|all| all.iter().any(|it| it["name"] == framework.plugin())) {
            continue;
        }
        match location(framework, context) {
            Ok(location) => add(framework, location, launch, context)?,
            Err(reason) => unserved.push((framework, reason)),
        }
    }
    Unserved(unserved).apply(launch);
    Ok(())
}

fn add(
    framework: Framework,
    mut location: PathBuf,
    launch: &mut Launch,
    context: &Context,
) -> Result<()> {
    let name = framework.plugin();
    if framework == Framework::Svelte {
        set_variables(launch, [("BIFROST_SVELTE", &location.to_string_lossy())]);
        for (file, text) in SVELTE_SCRIPTS {
            location =
                context.build_file(&format!("node_modules/{name}/{file}"), text.as_bytes())?;
        }
    }
    plugin::load(launch, name, &location, &[framework.id()]);
    Ok(())
}

/// For a server that loads no plugin.
pub fn leave_out(launch: &mut Launch, reason: impl Fn(Framework) -> String) {
    Unserved(Framework::ALL.map(|framework| (framework, reason(framework))).into()).apply(launch);
}
