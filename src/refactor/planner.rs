//! Turns a server's edits into a plan for the edit engine.

use std::{
    collections::{BTreeMap, HashSet},
    ops::Range,
    path::{Path, PathBuf},
    sync::Arc,
};

use bifrost_actors::{dependencies, journal::Bytes, text::Text};

use super::workspace_edit::{Options, Step, TextEdit, WorkspaceEdit};
use crate::{
    Call, Result,
    call::blocking,
    edit::{Change, MAX_BATCH_BYTES, Plan, files},
    languages::{Document, moves::Edit},
    session::Session,
    syntax::words::{whole_words, word_around},
};

/// The most files that one moved or deleted folder may hold.
const MAX_FOLDER_FILES: usize = 10_000;

/// Follows a server's edits through the files in memory, in the order given.
pub struct Planner {
    call: Call,
    /// No change may reach outside this folder.
    tree: PathBuf,
    /// The server whose positions the edits are in.
    session: Option<Session>,
    /// For a rename: the name that every edit must touch.
    old_name: Option<String>,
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

impl Planner {
    pub fn new(session: &Session, old_name: Option<&str>) -> Self {
        let (tree, old_name) = (&session.view.backend().launch().tree, old_name.map(str::to_owned));
        Self {
            session: Some(session.clone()),
            old_name,
            ..Self::without_server(&session.call, tree)
        }
    }

    pub fn without_server(call: &Call, tree: &Path) -> Self {
        Self {
            call: call.clone(),
            tree: tree.to_owned(),
            session: None,
            old_name: None,
            drafts: BTreeMap::new(),
            loaded: HashSet::new(),
            loaded_bytes: 0,
            deleted: Vec::new(),
            spent_folders: Vec::new(),
        }
    }

    /// The plan for `edits`, of which each refers to the text after the one before.
    pub async fn plan(mut self, mut edits: Vec<WorkspaceEdit>) -> Result<Plan> {
        let edited = edits.iter().flat_map(WorkspaceEdit::edited_files).map(Into::into).collect();
        let output = match &self.session {
            Some(session) => session.view.output_among(edited).await,
            None => Default::default(),
        };
        let work = move || {
            // The next build writes these anew.
            let is_built =
                |file: &Path| output.contains(file) && file.exists() || self.is_built_stub(file);
            for edit in &mut edits {
                edit.steps.retain(|step| !matches!(step, Step::Edit(file, _) if is_built(file)));
            }
            edits.into_iter().try_for_each(|edit| self.add(edit))?;
            self.finish()
        };
        blocking(work).await?
    }

    /// Whether a rename reaches `file` through the source that it is built from.
    fn is_built_stub(&self, file: &Path) -> bool {
        self.session.as_ref().filter(|_| self.old_name.is_some()).is_some_and(|session| {
            session.view.is_ignored(file) && !session.language_of(file).sources_of(file).is_empty()
        })
    }

    fn add(&mut self, edit: WorkspaceEdit) -> Result<()> {
        edit.steps.into_iter().try_for_each(|step| self.add_step(step))?;
        self.drafts.iter_mut().try_for_each(|(path, draft)| {
            draft.settle().map_err(|reason| files::refusal(&self.call, path, &reason))
        })
    }

    fn add_edits(&mut self, file: &Path, edits: Vec<TextEdit>) -> Result<()> {
        let (call, old_name) = (self.call.clone(), self.old_name.clone());
        let refuse = |reason: &str| files::refusal(&call, file, reason);
        let units = self.session.as_ref().map(|session| session.view.units());
        let Some(units) = units.filter(|_| !edits.is_empty()) else { return Ok(()) };
        let draft = self.draft(file)?;
        let text = &draft.change.new_text;
        for TextEdit { range, new_text } in edits {
            if range.start > range.end || range.start.line as usize > text.line_count() + 1 {
                return Err(refuse(
                    "the server's edit lies outside the file, so it has other text than the disk",
                ));
            }
            let span = text.span_of_range(range, units);
            if let Some(name) = old_name.as_ref().filter(|name| !touches(text, &span, name)) {
                return Err(refuse(&format!(
                    "the server's edit at {} is not on `{name}`, so it cannot be trusted",
                    text.point(span.start)
                )));
            }
            draft.edits.push((span, new_text));
        }
        Ok(())
    }

    fn add_rewrite(&mut self, document: &Document, edits: Vec<Edit>) -> Result<()> {
        if edits.is_empty() {
            return Ok(());
        }
        let (call, file) = (self.call.clone(), files::resolved(&document.file));
        let draft = self.draft(&file)?;
        if draft.change.new_text.as_str() != document.source() {
            return Err(files::refusal(&call, &file, "it changed after it was read. Try again"));
        }
        draft.edits.extend(edits);
        Ok(())
    }

    /// Moves a file or a folder, after the edits so far.
    fn add_move(&mut self, from: &Path, to: &Path) -> Result<()> {
        for file in self.files_at(from)? {
            let destination: PathBuf =
                to.join(file.strip_prefix(from).unwrap_or(&file)).components().collect();
            self.check_inside(&destination)?;
            let refuse = |reason: &str| files::refusal(&self.call, &destination, reason);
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

    fn finish(self) -> Result<Plan> {
        let mut plan =
            Plan { changes: self.deleted, spent_folders: self.spent_folders, ..Plan::default() };
        for (path, mut draft) in self.drafts {
            draft.settle().map_err(|reason| files::refusal(&self.call, &path, &reason))?;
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

    fn add_step(&mut self, step: Step) -> Result<()> {
        match step {
            Step::Edit(file, edits) => self.add_edits(&file, edits),
            Step::Rewrite(document, edits) => self.add_rewrite(&document, edits),
            Step::Create(file, options) => self.add_file(file, options),
            Step::Move { from, to, options } => {
                match (self.exists(&to), options) {
                    (true, Options { overwrite: true, .. }) => self.delete(&to)?,
                    (true, Options { ignore_if_exists: true, .. }) => return Ok(()),
                    _ => {}
                }
                self.add_move(&from, &to)
            }
            Step::Delete(path, options) if options.ignore_if_not_exists && !self.exists(&path) => {
                Ok(())
            }
            Step::Delete(path, _) => self.delete(&path),
        }
    }

    fn exists(&self, path: &Path) -> bool {
        self.drafts.contains_key(path) || path.exists() && !self.loaded.contains(path)
    }

    fn delete(&mut self, path: &Path) -> Result<()> {
        for file in self.files_at(path)? {
            let file = self.take(&file)?.change.file;
            self.deleted
                .extend(file.old.is_some().then(|| Change::between(file.path, file.old, None)));
        }
        Ok(())
    }

    /// Creates an empty file.
    fn add_file(&mut self, file: PathBuf, options: Options) -> Result<()> {
        self.check_inside(&file)?;
        if !file.exists() && !self.drafts.contains_key(&file) {
            self.drafts.insert(
                file.clone(),
                Draft {
                    change: Change::between(file, None, Some(Bytes::default())),
                    edits: Vec::new(),
                },
            );
        } else if options.overwrite {
            let mut draft = self.take(&file)?;
            draft.change = Change::between(
                draft.change.file.path,
                draft.change.file.old,
                Some(Bytes::default()),
            );
            self.drafts.insert(file, draft);
        } else if !options.ignore_if_exists {
            return Err(files::refusal(
                &self.call,
                &file,
                "the server wants to create it, and it exists",
            ));
        }
        Ok(())
    }

    /// Removes the draft of `file`, with its edits made.
    fn take(&mut self, file: &Path) -> Result<Draft> {
        let call = &self.call.clone();
        self.draft(file)?.settle().map_err(|reason| files::refusal(call, file, &reason))?;
        self.drafts.remove(file).ok_or_else(|| files::refusal(call, file, "there is no such file"))
    }

    fn draft(&mut self, file: &Path) -> Result<&mut Draft> {
        let call = &self.call.clone();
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
            let seen = self.session.as_ref().and_then(|session| session.view.source(file).ok());
            if seen.is_some_and(|seen| seen.text != decoded) {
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
        let refuse = |reason: String| files::refusal(&self.call, path, &reason);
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

    fn check_inside(&self, file: &Path) -> Result<()> {
        let tree = &self.tree;
        let located =
            files::locate(file).map_err(|reason| files::refusal(&self.call, file, &reason))?;
        match located.strip_prefix(tree) {
            Err(_) => {
                Err(files::refusal(&self.call, file, &format!("it is outside {}", tree.display())))
            }
            Ok(inside)
                if inside.iter().any(|part| part == ".git")
                    || dependencies::owner(&located).is_some() =>
            {
                Err(files::refusal(&self.call, file, "it is not the project's own code"))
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
    let around = &text[word_around(text, span.start).start..word_around(text, span.end).end];
    // Markup may spell `itemCount` as `item-count`.
    let edited = &text[span.clone()];
    let is_hyphenated = edited.contains('-') && edited.replace('-', "").eq_ignore_ascii_case(name);
    edited == name || is_hyphenated || whole_words(around, name).next().is_some()
}
