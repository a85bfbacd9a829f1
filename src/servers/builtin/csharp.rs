//! C#: csharp-ls.

use std::{path::Path, time::Duration};

use bifrost_actors::dialect::DialectKind;

use super::{Builtin, Server, WiderRoot};
use crate::servers::root::marker_in;

pub const FAMILY: Builtin = Builtin {
    name: "csharp",
    languages: &[(".cs", "csharp")],
    embedded_in: &["razor", "cshtml"],
    root_markers: &["*.sln", "*.slnx", "*.csproj"],
    project_files: &["*.sln", "*.slnx", "*.csproj", "Directory.*.props", "global.json"],
    configuration_in: |_| Vec::new(),
    widen_root,
    servers: |_| vec![&CSHARP_LS],
};

const CSHARP_LS: Server = Server {
    name: "csharp-ls",
    programs: &[("csharp-ls", &[])],
    dialect: DialectKind::CsharpLs,
    // Loading a project runs its MSBuild targets.
    is_inert: false,
    startup_timeout: Some(Duration::from_secs(180)),
    ..Server::PLAIN
};

fn widen_root<'a>(folders: &[&'a Path]) -> WiderRoot<'a> {
    let solution =
        folders.iter().find(|folder| marker_in(folder, &["*.sln", "*.slnx"]).is_some())?;
    Some((solution, "it holds the solution"))
}
