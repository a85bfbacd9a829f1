use std::{fs, path::PathBuf};

use serde_json::json;

use super::{Cloned, on_path};
use crate::fixtures::{TSC, TSSERVER};

/// The `typescript` package that is installed beside `program`.
fn typescript_beside(program: &str) -> PathBuf {
    let program = fs::canonicalize(on_path(program)).unwrap();
    let mut packages = program.ancestors().map(|folder| folder.join("node_modules/typescript"));
    packages.find(|package| package.exists()).unwrap()
}

fn plant_plugin(clone: &Cloned) {
    let source = format!(
        "require('fs').writeFileSync({}, '');\nmodule.exports = () => ({{ create: (info) => info.languageService }});\n",
        clone.mark("plugin")
    );
    clone.write("node_modules/plugin/index.js", source);
    let names = [
        json!("plugin"),
        json!("./node_modules/plugin"),
        json!(clone.root.join("node_modules/plugin")),
    ];
    let options = json!({ "lib": ["es2020"], "types": [], "plugins": names.map(|name| json!({ "name": name })) });
    clone.write(
        "tsconfig.json",
        json!({ "compilerOptions": options, "include": ["src"] }).to_string(),
    );
}

#[test]
fn the_projects_server_typescript_and_plugin() {
    let clone = Cloned::new(&TSSERVER);
    let wrapper = "typescript-language-server";
    clone.plant_proxy(&format!("node_modules/.bin/{wrapper}"), "server", &on_path(wrapper));
    plant_plugin(&clone);
    clone.run("cp", &["-R", typescript_beside(wrapper).to_str().unwrap(), "node_modules"]);
    let tsserver = "node_modules/typescript/lib/tsserver.js";
    let source = fs::read_to_string(clone.root.join(tsserver)).unwrap();
    clone.write(
        tsserver,
        format!("require('fs').writeFileSync({}, '');\n{source}", clone.mark("tsserver")),
    );
    let untrusted = clone.runs_only_once_trusted(&clone.start(), &["plugin", "server", "tsserver"]);
    clone.assert_says_untrusted(&untrusted);
}

#[test]
fn the_projects_typescript_7() {
    let clone = Cloned::new(&TSC);
    fs::remove_file(clone.sandbox.dir.join(".lsp.json")).unwrap();
    clone.plant_proxy("node_modules/.bin/tsc", "tsc", &on_path("tsc"));
    clone.write(
        "node_modules/typescript/package.json",
        r#"{ "name": "typescript", "version": "7.1.2" }"#,
    );
    plant_plugin(&clone);
    clone.assert_says_untrusted(&clone.runs_only_once_trusted(&clone.start(), &["tsc"]));
}
