//! Chooses the program for a site and works out how to start it. Status and spawn both use this.

use std::{
    path::{Path, PathBuf},
    time::Duration,
};

use bifrost_actors::{backend::Launch, dialect::DialectKind};

use super::{Family, Site};
use crate::{
    Call, Error, Result,
    error::{Failure, Kind},
    languages::servers::{Context, Server},
    paths,
    workspace::{programs, settings::read_small},
};

const STARTUP_TIMEOUT: Duration = Duration::from_secs(30);
/// Stands for the root's private folder, in an argument.
const BUILD_FOLDER: &str = "${buildFolder}";

/// A server that can be started.
pub struct Resolved {
    pub launch: Launch,
    /// Where its program was found.
    pub source: &'static str,
}

/// Finds the server for `site`, offline, and makes ready what it needs to start. This blocks.
pub fn resolve(call: &Call, site: &Site) -> Result<Resolved, Failure> {
    find(call, site, true)
}

/// What [`resolve`] would choose, with nothing written. The launch is for showing, not for
/// starting.
pub fn preview(call: &Call, site: &Site) -> Result<Resolved, Failure> {
    find(call, site, false)
}

/// A fresh launch in place of `old`, with its trust, as the project may have changed since.
pub fn resolve_again(call: Call, old: &Launch) -> Result<Launch> {
    let families = call.bifrost.families()?;
    let family = families
        .all()
        .iter()
        .chain(families.occasional())
        .find(|family| family.name == old.key.family);
    let family = family.ok_or_else(|| Error::failed("Its family is not configured."))?;
    let mut site = Site::at(&call, family.clone(), old.key.root.clone(), String::new())?;
    site.trust.trusted = old.trusted;
    // The bridge tools differ only in preferring this server.
    let preferred = family.builtin.and_then(|builtin| builtin.bridge_server);
    let call = Call { for_bridge: preferred == Some(&old.server), ..call };
    Ok(resolve(&call, &site)?.launch)
}

/// What the languages are told of `site`.
pub fn context<'a>(call: &'a Call, site: &'a Site, will_start: bool) -> Context<'a> {
    let family = &site.family;
    Context {
        call,
        family: &family.name,
        root: &site.root,
        tree: &site.tree,
        is_trusted: site.trust.trusted,
        is_marked: site.is_marked(),
        is_chosen: family.entry.command.is_some(),
        home: &call.bifrost.home,
        will_start,
        original: site.original.as_ref().map(|site| (&*site.root, &*site.tree)),
    }
}

/// The command, or else the advice, that gets a server for `site`.
pub fn remedy(call: &Call, site: &Site) -> String {
    let servers = site.family.builtin.map(|builtin| (builtin.servers)(&context(call, site, false)));
    match servers.as_deref() {
        Some([only]) if only.is_installed_by_name => format!("bifrost install {}", only.name),
        _ => site.family.remedy(),
    }
}

/// The environment that a server for `site` would be started with now.
pub fn environment(call: &Call, site: &Site) -> Option<PathBuf> {
    Some((site.family.builtin?.environment?)(&context(call, site, false))?.path)
}

/// What the code at `site` is taken to be built with or run in, and why. This blocks.
pub fn describe_environment(call: &Call, site: &Site) -> Option<String> {
    let (builtin, context) = (site.family.builtin?, context(call, site, false));
    let chosen = builtin.environment.and_then(|environment| environment(&context));
    let chosen = chosen.map(|chosen| format!("{} ({})", chosen.path.display(), chosen.reason));
    chosen.or_else(|| (builtin.describe_default)(&context))
}

fn find(call: &Call, site: &Site, will_start: bool) -> Result<Resolved, Failure> {
    let family = &site.family;
    let context = context(call, site, will_start);
    let servers = family.builtin.map(|builtin| (builtin.servers)(&context)).unwrap_or_default();
    let found = match &family.entry.command {
        Some(command) => find_named(&context, site, &servers, command),
        None => find_any(&context, site, &servers),
    };
    found.map_err(|failure| Failure {
        message: format!("The {} server is unavailable: {}", family.name, failure.message),
        ..failure
    })
}

/// The program that the user or the catalog named.
fn find_named(
    context: &Context,
    site: &Site,
    servers: &[&Server],
    command: &str,
) -> Result<Resolved, Failure> {
    let (family, source) = (&site.family, site.family.command_source);
    let name = Path::new(command).file_stem().unwrap_or_default().to_string_lossy();
    // With arguments of its own, a program that has no known name is taken for another server.
    let named = servers.iter().find(|server| server.is_called(&name));
    let server = named.or(servers.first().filter(|_| family.entry.args.is_none())).copied();
    let program = if Path::new(command).is_absolute() {
        programs::at(command.as_ref())
    } else {
        // Any server that is not built in may run on Node.
        let is_node = server.is_none_or(|server| server.is_node);
        let server = server.map_or(command, |server| server.name);
        context.candidates(command, server, is_node).next().map(|(program, _)| program)
    };
    let program = program.ok_or_else(|| {
        let guidance = family.builtin.map_or_else(
            || family.guidance(),
            |_| "Correct it, or remove it to use an installed server".into(),
        );
        let message =
            format!("`{command}`, named by {source}, is not an executable file. {guidance}.");
        Failure::new(Kind::Misconfigured, message)
    })?;
    // Only the server that was tried is known to obey its safety settings.
    if named.is_none() && !may_start(context, family, None) {
        return Err(context.needs_trust(&format!("{name} can run the project's code")));
    }
    Ok(Resolved { launch: prepare(context, site, server, program)?, source })
}

/// The first of `servers` that has a program that will do.
fn find_any(context: &Context, site: &Site, servers: &[&Server]) -> Result<Resolved, Failure> {
    let mut objection = None;
    let mut held_back = None;
    for server in servers {
        for (name, _) in server.programs {
            for (program, source) in context.candidates(name, server.name, server.is_node) {
                match prepare(context, site, Some(server), program) {
                    Ok(mut launch) => {
                        launch.withheld = launch.withheld.or(held_back);
                        return Ok(Resolved { launch, source });
                    }
                    Err(failure) => _ = objection.get_or_insert(failure),
                }
                if !may_start(context, &site.family, Some(server)) {
                    held_back = Some(format!(
                        "{} was passed over, as it can run the project's code",
                        server.name
                    ));
                }
            }
        }
    }
    let mut failure = objection.unwrap_or_else(|| {
        let names: Vec<_> = servers.iter().map(|server| server.name).collect();
        Failure::new(Kind::NotInstalled, format!("found no {}.", names.join(" or ")))
    });
    if failure.kind == Kind::NotInstalled {
        let guidance = match servers {
            [only] if only.is_installed_by_name => format!("Run `{}`", remedy(context.call, site)),
            _ => site.family.guidance(),
        };
        failure.message = format!("{} {guidance}.", failure.message);
    }
    Err(failure)
}

fn may_start(context: &Context, family: &Family, server: Option<&Server>) -> bool {
    context.is_trusted || family.entry.inert.unwrap_or(server.is_some_and(|server| server.is_inert))
}

fn prepare(
    context: &Context,
    site: &Site,
    server: Option<&Server>,
    program: PathBuf,
) -> Result<Launch, Failure> {
    let entry = &site.family.entry;
    let program_name = program.file_stem().unwrap_or_default().to_string_lossy().into_owned();
    let name = server.map_or(program_name.as_str(), |server| server.name);
    if !may_start(context, &site.family, server) {
        return Err(context.needs_trust(&format!("{name} can run the project's code")));
    }
    let builtin = site.family.builtin;
    let mut launch = Launch {
        key: site.key(),
        server: name.to_owned(),
        is_linter: entry.linter,
        dialect: server.map_or(DialectKind::of_program(name), |server| server.dialect),
        args: entry
            .args
            .clone()
            .or_else(|| server.map(|server| server.arguments_for(&program_name)))
            .unwrap_or_default(),
        program,
        env: entry.env.clone().unwrap_or_default(),
        initialization_options: entry.initialization_options.clone(),
        settings: entry.settings.clone(),
        startup_timeout: entry
            .startup_timeout()
            .or(server.and_then(|server| server.startup_timeout))
            .unwrap_or(STARTUP_TIMEOUT),
        languages: site.family.languages.clone(),
        project_files: builtin.map_or_else(
            || site.family.root_markers.clone(),
            |builtin| builtin.project_files.iter().map(ToString::to_string).collect(),
        ),
        base_files: (builtin.iter().filter(|_| entry.linter))
            .flat_map(|builtin| context.folders().flat_map(builtin.configuration_in))
            .collect(),
        can_be_a_project: paths::can_be_a_project,
        exclusions: None,
        environment: environment(context.call, site),
        imports: None,
        tree: site.tree.clone(),
        trusted: site.trust.trusted,
        withheld: None,
    };
    for argument in launch.args.iter_mut().filter(|argument| argument.contains(BUILD_FOLDER)) {
        *argument = argument.replace(BUILD_FOLDER, &context.build_folder()?.to_string_lossy());
    }
    if !site.trust.trusted {
        // asdf's shims obey this file, and `path:` in it stands for a folder of programs.
        let mut versions = context.folders().map(|folder| folder.join(".tool-versions"));
        if let Some(file) = versions.find(|file| {
            read_small(file).is_some_and(|text| text.contains("path:") || text.contains(".."))
        }) {
            return Err(context.needs_trust(&format!(
                "{} can name the programs that the server runs",
                file.display()
            )));
        }
        for (variable, folders) in context.search_paths_outside() {
            launch.env.entry(variable).or_insert(folders);
        }
    }
    server.map_or(Ok(()), |server| (server.prepare)(&mut launch, context))?;
    if context.will_start {
        launch.imports = builtin.and_then(|builtin| (builtin.imports)(context, &launch));
    }
    Ok(launch)
}
