//! Loads plugins into tsserver, Bifrost's own among them.

use std::path::Path;

use bifrost_actors::backend::Launch;
use serde_json::json;

use crate::{config::fill, languages::servers::Context};

const NAME: &str = "bifrost-plugin";

/// tsserver does without it, only more slowly, so a home that cannot be written is no failure.
pub fn load_own(launch: &mut Launch, context: &Context) {
    let file = format!("node_modules/{NAME}/index.js");
    let of_all_roots = Context { root: Path::new(""), ..*context };
    if let Ok(location) = of_all_roots.build_file(&file, include_bytes!("index.js").as_slice()) {
        load(launch, NAME, &location, &[]);
    }
}

/// The plugin is in the `node_modules` of `location`.
pub fn load(launch: &mut Launch, name: &str, location: &Path, languages: &[&str]) {
    fill(&mut launch.initialization_options, json!({ "plugins": [] }));
    let plugins = launch.initialization_options.get_mut("plugins");
    if let Some(plugins) = plugins.and_then(|it| it.as_array_mut()) {
        plugins.push(json!({ "name": name, "location": location, "languages": languages }));
    }
}
