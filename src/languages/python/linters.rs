//! ruff, as a linter.

use bifrost_actors::dialect::DialectKind;

use super::formatters::ruff_settings;
use crate::languages::servers::{Builtin, Linter, Server, install::Recipe};

pub static ALL: [Linter; 1] = [Linter {
    family: Builtin {
        name: "ruff",
        language: &super::Python,
        // A configuration can extend a file of any name.
        project_files: &["*.toml"],
        servers: |_| vec![&SERVER],
        recipes: &[Recipe { server: SERVER.name, run: |installer| installer.pip("ruff==0.17.8") }],
        ..Builtin::PLAIN
    },
    is_configured_in: |folder| ruff_settings(folder).is_some(),
    spans_repository: true,
}];

const SERVER: Server = Server {
    name: "ruff",
    programs: &[("ruff", &["server"])],
    dialect: DialectKind::NativeLinter,
    is_inert: true,
    ..Server::PLAIN
};
