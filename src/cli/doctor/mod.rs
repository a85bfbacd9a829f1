//! `bifrost doctor`: whether a project's language servers really work, and what to run if not.

mod namesake;
mod probe;
mod report;

use std::{
    collections::{BTreeMap, HashMap},
    path::{Path, PathBuf},
};

use bifrost_actors::private;
use futures_util::{StreamExt, stream};
use report::{Checkup, Finding};

use super::{Session, terminal};
use crate::{
    Call, Result,
    call::blocking,
    host, paths,
    render::counted,
    servers::Site,
    session::{
        folder::{sources_in, visible_files_in},
        site_of,
    },
    tools::Status,
};

/// How many roots of one family are tried, the largest first.
const MAX_ROOTS: usize = 3;
const SERVERS_AT_ONCE: usize = 4;
const MAX_EXTENSIONS: usize = 40;

#[derive(clap::Args)]
pub struct Doctor {
    /// A project's folder, or one file
    #[arg(default_value = ".")]
    path: PathBuf,
}

impl Doctor {
    pub async fn run(self, session: &Session) -> Result<Status> {
        let call = session.call();
        let path = paths::canonical(&call.absolute(&self.path))?;
        let checkup = terminal::with_progress(examine(&call, path)).await?;
        Ok(session.print(&checkup))
    }
}

async fn examine(call: &Call, path: PathBuf) -> Result<Checkup> {
    let mut findings = Vec::from_iter(check_state_folder(&call.bifrost.home));
    findings.extend(blocking(namesake::check).await?);
    let mut checkup = Checkup { path, config: None, findings, servers: Vec::new() };
    let families = call.bifrost.families();
    let config = match &families {
        Ok(families) => &families.config,
        Err(error) => {
            checkup.findings.push(Finding::problem(error, Some("correct that file".into())));
            return Ok(checkup);
        }
    };
    checkup.config = config.file.clone();
    let mend = |warning| Finding::problem(warning, config.file.as_deref().map(edit_command));
    checkup.findings.extend(config.warnings.iter().map(mend));

    let sites =
        sites_in(call, &checkup.path, &mut checkup.findings).await.unwrap_or_else(|error| {
            checkup.findings.push(Finding::problem(error, None));
            Vec::new()
        });
    let probes = sites.into_iter().map(|(site, files)| probe::examine(call, site, files));
    checkup.servers = stream::iter(probes).buffered(SERVERS_AT_ONCE).collect().await;
    if checkup.path.is_dir() {
        let (call, (files, _)) = (call.clone(), visible_files_in(call, &checkup.path).await?);
        checkup.findings.extend(blocking(move || unserved_languages(&call, files)).await?);
    }
    Ok(checkup)
}

fn edit_command(file: &Path) -> String {
    let editor = if cfg!(windows) { "notepad" } else { "${EDITOR:-vi}" };
    format!("{editor} {}", paths::quoted(file))
}

fn check_state_folder(home: &Path) -> Option<Finding> {
    let written = private::create_folder(home).and_then(|()| tempfile::tempfile_in(home));
    let Err(error) = written else { return host::LIMITATION.map(Finding::note) };
    let message = format!(
        "The state folder {} cannot be written ({error}). Edits, `serve` and the dashboard need \
         it.",
        home.display()
    );
    Some(Finding::problem(message, Some("set BIFROST_HOME to a folder that you can write".into())))
}

/// The sites to try. What is left out goes to `findings`.
async fn sites_in(
    call: &Call,
    path: &Path,
    findings: &mut Vec<Finding>,
) -> Result<Vec<(Site, Vec<PathBuf>)>> {
    if !path.is_dir() {
        return Ok(vec![(site_of(call, path).await?, vec![path.to_owned()])]);
    }
    let mut sources = sources_in(call, path).await?;
    if sources.is_partial {
        findings.push(Finding::note(
            "incomplete: part of the folder is unreadable, or it is too large to look through.",
        ));
    }
    let mut seen = HashMap::<String, usize>::new();
    let is_surplus = |(site, _): &mut (Site, _)| {
        let count = seen.entry(site.family.name.clone()).or_default();
        *count += 1;
        *count > MAX_ROOTS
    };
    let surplus: Vec<_> = sources.sites.extract_if(.., is_surplus).collect();
    findings.extend(surplus.first().map(|(site, _)| Finding {
        fix: Some(format!("bifrost doctor {}", paths::quoted(&site.root))),
        ..Finding::note(format!(
            "incomplete: {} left untried.",
            counted(surplus.len(), "smaller root")
        ))
    }));
    Ok(sources.sites)
}

/// Names the kinds of `files` that only the catalog has a server for.
fn unserved_languages(call: &Call, files: Vec<PathBuf>) -> Option<Finding> {
    let families = call.bifrost.families().ok()?;
    let mut kinds = BTreeMap::<String, (usize, PathBuf)>::new();
    for file in files {
        if let (Some(extension), None) = (file.extension(), families.find(&file)) {
            kinds.entry(format!(".{}", extension.display())).or_insert((0, file)).0 += 1;
        }
    }
    let mut kinds = Vec::from_iter(kinds);
    kinds.sort_by_key(|(_, (count, _))| std::cmp::Reverse(*count));
    kinds.truncate(MAX_EXTENSIONS);
    kinds.retain(|(_, (_, file))| families.awaits_catalog(file));
    let (_, (_, commonest)) = kinds.first()?;
    let names: Vec<_> =
        kinds.iter().map(|(kind, (count, _))| format!("{kind} ({count})")).collect();
    Some(Finding {
        fix: Some(format!("bifrost doctor --catalog {}", paths::quoted(commonest))),
        ..Finding::note(format!("Only the catalog has a server for {}.", names.join(", ")))
    })
}
