//! Turns a server's edits into a plan for the edit engine.

use std::{
    collections::{BTreeMap, HashSet},
    ops::Range,
    path::{Path, PathBuf},
    sync::Arc,
};

use bifrost_actors::{
    backend::View,
    dependencies,
    journal::Bytes,
    protocol::{items, uri},
    text::Text,
};
use serde::Deserialize;
use serde_json::Value;

use super::words::{occurrences, word_around};
use crate::{
    Call, Error, Result,
    edit::{Change, MAX_BATCH_BYTES, Plan, files},
};

/// The most files that one moved or deleted folder may hold.
const MAX_FOLDER_FILES: usize = 10_000;

/// Follows a server's edits through the files in memory, in the order given.
pub struct Planner<'a> {
    call: &'a Call,
    view: &'a View,
    /// For a rename: the name that every edit must touch.
    old_name: Option<&'a str>,
    /// By the path that each has by now.
    drafts: BTreeMap<PathBuf, Draft>,
    /// The files that were read from disk. One that has no draft here has been moved or deleted.
    loaded: HashSet<PathBuf>,
    loaded_bytes: usize,
    deleted: Vec<Change>,
    spent_folders: Vec<PathBuf>,
}

struct Draft {
    /// From the file as it is on disk to the text that `edits` refer to.
    change: Change,
    edits: Vec<(Range<usize>, String)>,
}

impl<'a> Planner<'a> {
    pub fn new(call: &'a Call, view: &'a View, old_name: Option<&'a str>) -> Self {
        Self {
            call,
            view,
            old_name,
            drafts: BTreeMap::new(),
            loaded: HashSet::new(),
            loaded_bytes: 0,
            deleted: Vec::new(),
            spent_folders: Vec::new(),
        }
    }

    /// Adds a `WorkspaceEdit`, in either of its forms.
    pub fn add(&mut self, edit: &Value) -> Result<()> {
        if edit["documentChanges"].is_array() {
            items(&edit["documentChanges"]).iter().try_for_each(|step| self.add_step(step))?;
        } else {
            for (uri, edits) in edit["changes"].as_object().into_iter().flatten() {
                self.add_edits(&self.path_of(&uri.as_str().into())?, edits)?;
            }
        }
        // A later edit refers to the text after this one.
        self.drafts.iter_mut().try_for_each(|(path, draft)| {
            draft.settle().map_err(|reason| files::refusal(self.call, path, &reason))
        })
    }

    /// Adds a list of `TextEdit`s. Like those before it for that file, they refer to one text.
    pub fn add_edits(&mut self, file: &Path, edits: &Value) -> Result<()> {
        let (call, units, old_name) = (self.call, self.view.units(), self.old_name);
        let refuse = |reason: &str| files::refusal(call, file, reason);
        if items(edits).is_empty() {
            return Ok(());
        }
        let draft = self.draft(file)?;
        let text = &draft.change.new_text;
        for edit in items(edits) {
            let (Ok(range), Some(new_text)) =
                (lsp_types::Range::deserialize(&edit["range"]), edit["newText"].as_str())
            else {
                return Err(refuse("the server sent an edit that is not well formed"));
            };
            if range.start > range.end || range.start.line as usize > text.line_count() + 1 {
                return Err(refuse(
                    "the server's edit lies outside the file, so it has other text than the disk",
                ));
            }
            let span = text.span_of_range(range, units);
            if let Some(name) = old_name.filter(|name| !touches(text, &span, name)) {
                return Err(refuse(&format!(
                    "the server's edit at {} is not on `{name}`, so it cannot be trusted",
                    text.point(span.start)
                )));
            }
            draft.edits.push((span, new_text.to_owned()));
        }
        Ok(())
    }

    /// Moves a file or a folder, after the edits so far.
    pub fn add_move(&mut self, from: &Path, to: &Path) -> Result<()> {
        for file in self.files_at(from)? {
            let destination: PathBuf =
                to.join(file.strip_prefix(from).unwrap_or(&file)).components().collect();
            self.check_inside(&destination)?;
            let refuse = |reason: &str| files::refusal(self.call, &destination, reason);
            if self.drafts.contains_key(&destination) {
                return Err(refuse("the destination already exists"));
            }
            let destination =
                files::destination(&file, &destination).map_err(|reason| refuse(&reason))?;
            let draft = self.take(&file)?;
            self.drafts.insert(destination, draft);
        }
        Ok(())
    }

    pub fn finish(self) -> Result<Plan> {
        let mut plan =
            Plan { changes: self.deleted, spent_folders: self.spent_folders, ..Plan::default() };
        for (path, mut draft) in self.drafts {
            draft.settle().map_err(|reason| files::refusal(self.call, &path, &reason))?;
            let mut change = draft.change;
            if change.file.old.is_none() {
                change.file.path = path;
            } else if change.file.path != path {
                change = change.moved_to(Some(path));
            }
            plan.changes.extend((!change.is_idle()).then_some(change));
        }
        Ok(plan)
    }

    fn add_step(&mut self, step: &Value) -> Result<()> {
        match step["kind"].as_str() {
            None => self.add_edits(&self.path_of(&step["textDocument"]["uri"])?, &step["edits"]),
            Some("rename") => {
                self.add_move(&self.path_of(&step["oldUri"])?, &self.path_of(&step["newUri"])?)
            }
            Some("create") => self.add_file(self.path_of(&step["uri"])?, &step["options"]),
            Some("delete") => {
                for file in self.files_at(&self.path_of(&step["uri"])?)? {
                    let file = self.take(&file)?.change.file;
                    self.deleted.extend(
                        file.old.is_some().then(|| Change::between(file.path, file.old, None)),
                    );
                }
                Ok(())
            }
            Some(_) => Err(Error::Refused(
                "No files were changed. The server asked for a kind of file operation that does \
                 not exist."
                    .into(),
            )),
        }
    }

    /// Creates an empty file, under the protocol's `options` for that.
    pub fn add_file(&mut self, file: PathBuf, options: &Value) -> Result<()> {
        self.check_inside(&file)?;
        if !file.exists() && !self.drafts.contains_key(&file) {
            self.drafts.insert(
                file.clone(),
                Draft {
                    change: Change::between(file, None, Some(Bytes::default())),
                    edits: Vec::new(),
                },
            );
        } else if options["overwrite"] == true {
            let mut draft = self.take(&file)?;
            draft.change = Change::between(
                draft.change.file.path,
                draft.change.file.old,
                Some(Bytes::default()),
            );
            self.drafts.insert(file, draft);
        } else if options["ignoreIfExists"] != true {
            return Err(files::refusal(
                self.call,
                &file,
                "the server wants to create it, and it exists",
            ));
        }
        Ok(())
    }

    /// Removes the draft of `file`, with its edits made.
    fn take(&mut self, file: &Path) -> Result<Draft> {
        let call = self.call;
        self.draft(file)?.settle().map_err(|reason| files::refusal(call, file, &reason))?;
        self.drafts.remove(file).ok_or_else(|| files::refusal(call, file, "there is no such file"))
    }

    fn draft(&mut self, file: &Path) -> Result<&mut Draft> {
        let call = self.call;
        let refuse = |reason: &str| files::refusal(call, file, reason);
        if !self.drafts.contains_key(file) {
            self.check_inside(file)?;
            let bytes = files::load(file)
                .map_err(|reason| refuse(&reason))?
                .filter(|_| self.loaded.insert(file.to_owned()))
                .ok_or_else(|| refuse("there is no such file"))?;
            self.loaded_bytes += bytes.len();
            if self.loaded_bytes > MAX_BATCH_BYTES {
                let limit = MAX_BATCH_BYTES >> 20;
                return Err(refuse(&format!("with it, the changed files hold over {limit} MiB")));
            }
            let decoded = Arc::new(Text::from_bytes(&bytes));
            if self.view.source(file).is_ok_and(|seen| seen.text != decoded) {
                return Err(refuse("it changed after the server saw it. Try again"));
            }
            let change =
                Change::from_edits(file.to_owned(), bytes, []).map_err(|reason| refuse(&reason))?;
            self.drafts.insert(
                file.to_owned(),
                Draft { change: Change { new_text: decoded, ..change }, edits: Vec::new() },
            );
        }
        self.drafts.get_mut(file).ok_or_else(|| refuse("there is no such file"))
    }

    /// `path` itself, or every file in it if it is a folder.
    fn files_at(&mut self, path: &Path) -> Result<Vec<PathBuf>> {
        if !path.is_dir() {
            return Ok(vec![path.to_owned()]);
        }
        let drafted = self.drafts.range(path.to_owned()..).map(|(file, _)| file);
        let mut found: Vec<_> =
            drafted.take_while(|file| file.starts_with(path)).cloned().collect();
        let refuse = |reason: String| files::refusal(self.call, path, &reason);
        for (count, entry) in
            ignore::WalkBuilder::new(path).standard_filters(false).build().enumerate()
        {
            let entry = entry.map_err(|error| refuse(error.to_string()))?;
            match entry.file_type() {
                _ if count > MAX_FOLDER_FILES => {
                    return Err(refuse(format!("the folder holds over {MAX_FOLDER_FILES} files")));
                }
                Some(kind) if kind.is_dir() => self.spent_folders.push(entry.into_path()),
                Some(kind) if kind.is_file() => {
                    found.extend(Some(entry.into_path()).filter(|file| !self.loaded.contains(file)))
                }
                _ => {
                    return Err(refuse(format!(
                        "{} is not a regular file",
                        entry.path().display()
                    )));
                }
            }
        }
        Ok(found)
    }

    fn path_of(&self, uri: &Value) -> Result<PathBuf> {
        let path = uri.as_str().and_then(uri::to_path);
        let path = path.ok_or_else(|| {
            Error::Refused(format!(
                "No files were changed. The server wants to change {uri}, which is not a file."
            ))
        })?;
        files::locate(&path).map_err(|reason| files::refusal(self.call, &path, &reason))
    }

    fn check_inside(&self, file: &Path) -> Result<()> {
        let tree = &self.view.backend().launch().tree;
        let located =
            files::locate(file).map_err(|reason| files::refusal(self.call, file, &reason))?;
        match located.strip_prefix(tree) {
            Err(_) => {
                Err(files::refusal(self.call, file, &format!("it is outside {}", tree.display())))
            }
            Ok(inside)
                if inside.iter().any(|part| part == ".git")
                    || dependencies::owner(&located).is_some() =>
            {
                Err(files::refusal(self.call, file, "it is not the project's own code"))
            }
            Ok(_) => Ok(()),
        }
    }
}

impl Draft {
    /// Makes the edits that are waiting.
    fn settle(&mut self) -> Result<(), String> {
        let mut edits = std::mem::take(&mut self.edits);
        if edits.is_empty() {
            return Ok(());
        }
        // The sort is stable, as insertions at one place keep their order.
        edits.sort_by_key(|(span, _)| (span.start, span.end));
        // Servers repeat a replacement that two projects share. Two equal insertions are both
        // meant.
        edits.dedup_by(|later, earlier| later == earlier && !later.0.is_empty());
        let file = &self.change.file;
        let edited =
            Change::from_edits(file.path.clone(), file.new.clone().unwrap_or_default(), edits)?;
        self.change = if file.old == file.new {
            edited
        } else {
            Change::between(file.path.clone(), file.old.clone(), edited.file.new)
        };
        Ok(())
    }
}

/// Whether `span` covers `name` or borders on it, as when a shorthand is spelled out.
fn touches(text: &Text, span: &Range<usize>, name: &str) -> bool {
    let text = text.as_str();
    occurrences(&text[word_around(text, span.start).start..word_around(text, span.end).end], name)
        .next()
        .is_some()
}

/// Each list of `TextEdit`s in a `WorkspaceEdit`, with its file.
pub fn text_edits(edit: &mut Value) -> Vec<(PathBuf, &mut Value)> {
    let is_listed = edit["documentChanges"].is_array();
    match edit.get_mut(if is_listed { "documentChanges" } else { "changes" }) {
        Some(Value::Array(steps)) => {
            let file = |step: &Value| uri::to_path(step["textDocument"]["uri"].as_str()?);
            steps
                .iter_mut()
                .filter_map(|step| Some((file(step)?, step.get_mut("edits")?)))
                .collect()
        }
        Some(Value::Object(files)) => {
            files.iter_mut().filter_map(|(uri, edits)| Some((uri::to_path(uri)?, edits))).collect()
        }
        _ => Vec::new(),
    }
}
