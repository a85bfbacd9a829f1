//! Runs a program that rewrites one file, as far as the project's trust allows.

use std::path::Path;

use bifrost_actors::{filter, journal::Bytes, text};
use tokio::{process::Command, time::timeout_at};

use crate::{
    Call, Error, Result,
    call::blocking,
    edit::MAX_FILE_BYTES,
    languages::{formatters::Filter, servers::Context},
    render::clipped,
    workspace::{checkouts, roots, trust},
};

/// What `filter`, which the project sets up in `folder`, makes of `bytes` as the content of `file`.
pub async fn rewritten(
    call: &Call,
    filter: &'static Filter,
    folder: &Path,
    file: &Path,
    bytes: &Bytes,
) -> Result<Bytes> {
    let name = filter.program;
    let (caller, folder, file) = (call.clone(), folder.to_owned(), file.to_owned());
    let prepare = move || {
        (!(filter.leaves_out)(&folder, &file)).then(|| command(&caller, filter, &folder, &file))
    };
    let Some(command) = blocking(prepare).await?.transpose()? else { return Ok(bytes.clone()) };
    let output = timeout_at(call.deadline, filter::run(command, bytes, MAX_FILE_BYTES))
        .await
        .map_err(|_| Error::Failed(format!("{name} did not finish in time.")))?
        .map_err(|error| Error::Failed(format!("{name} could not be run: {error}.")))?;
    if !output.status.success() {
        let said = text::decode(&output.stderr).replace('━', "");
        let lines = said.lines().map(str::trim).filter(|line| !line.is_empty());
        let lines = Vec::from_iter(lines.take(4).map(|line| clipped(line, 200))).join("\n  ");
        return Err(Error::Failed(format!("{name} failed ({}):\n  {lines}", output.status)));
    }
    // Biome 2 and Black 24 succeed and print nothing for some files that they do not format.
    if output.stdout.trim_ascii().is_empty() && !bytes.trim_ascii().is_empty() {
        let said = clipped(text::decode(&output.stderr).trim(), 300);
        let reason = format!("{name} gave no text, which would empty the file. {said}");
        return Err(Error::Failed(reason.trim_end().into()));
    }
    Ok(output.stdout.into())
}

fn command(call: &Call, filter: &Filter, folder: &Path, file: &Path) -> Result<Command> {
    let (name, root) = (filter.program, file.parent().unwrap_or(folder));
    let context = Context {
        call,
        family: name,
        root,
        tree: checkouts::project_repository(root).unwrap_or(folder),
        // Programs and settings come from every folder above the file.
        is_trusted: trust::judge(call, root)?.trusted && trust::judge(call, folder)?.trusted,
        is_marked: true,
        is_chosen: false,
        home: &call.bifrost.home,
        will_start: true,
        original: None,
    };
    let refuse = |danger: String| {
        let context = Context { root: context.tree, ..context };
        Error::Refused(context.needs_trust(&danger).message)
    };
    if !context.is_trusted && !filter.is_inert {
        return Err(refuse(format!("{name} can run the project's code")));
    }
    let Some((program, _)) = context.candidates(name, name, false).next() else {
        return Err(match context.is_trusted {
            true => Error::Refused(format!(
                "It takes {name}, which is not installed. Run `{}`.",
                filter.install
            )),
            false => refuse(format!("there is no {name} outside it")),
        });
    };
    let mut above = roots::project_folders(root).into_iter();
    let local = above.find(|above| roots::marker_in(above, filter.local_files).is_some());
    // In an untrusted project, a version manager's shim would obey the project's files.
    let place = match context.is_trusted {
        true => local.unwrap_or(folder),
        false => root.ancestors().last().unwrap_or(root),
    };
    let mut command = Command::new(program);
    command.current_dir(place).env("NO_COLOR", "1");
    if !context.is_trusted {
        command.envs(context.search_paths_outside());
    }
    for argument in filter.arguments {
        let mut argument = std::ffi::OsString::from(argument);
        if argument.as_encoded_bytes().ends_with(b"=") {
            argument.push(file);
        }
        command.arg(argument);
    }
    Ok(command)
}
