//! `refactor`: changes that a language server works out, applied like any other edit.

use std::{fmt::Write, path::Path};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    Effect, Report, Status, Tool,
    files::{ApplyOptions, Detail, EditResult, apply},
};
use crate::{
    Call, Error, Result,
    check::{self, CheckMode},
    edit::{self, Plan},
    paths,
    refactor::{
        Job, Mention, Outcome, Proposal, actions,
        fixes::Fixes,
        move_file, move_symbol,
        rename::{self, Unresolved},
        tidy::Tidying,
    },
    render::{
        counted,
        page::{Page, Window},
        places::by_file,
    },
    servers::Site,
    session::{Question, Scope, locate, target::Address},
};

/// A change that a language server works out.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
#[serde(rename_all = "camelCase")]
pub struct Refactor {
    /// rename, moveFile, moveSymbol, codeAction, format or removeUnusedImports
    #[schemars(description = "")]
    #[cfg_attr(feature = "cli", arg(value_parser = super::word::<RefactorOperation>))]
    pub operation: RefactorOperation,
    /// The file; or a folder, to tidy its changed files
    #[schemars(description = "")]
    #[cfg_attr(feature = "cli", arg(value_name = "FILE"))]
    pub file_path: String,
    /// The line that the symbol is on, from 1
    #[schemars(description = "")]
    #[cfg_attr(feature = "cli", arg(short, long))]
    pub line: Option<usize>,
    /// The name, such as total or Cart.total
    #[schemars(description = "")]
    #[cfg_attr(feature = "cli", arg(short, long))]
    pub symbol: Option<String>,
    /// The column, from 1, in place of a symbol
    #[schemars(description = "")]
    #[cfg_attr(feature = "cli", arg(short, long = "column", value_name = "COLUMN"))]
    pub character: Option<usize>,
    /// The new name, or the new path for a move
    #[cfg_attr(feature = "cli", arg(long, value_name = "NAME"))]
    pub new_name: Option<String>,
    /// The title of the code action to apply
    #[cfg_attr(feature = "cli", arg(long, value_name = "TITLE"))]
    pub action: Option<String>,
    /// For the mentions that a rename cannot resolve; by default it refuses and lists them
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "cli", arg(long, value_name = "rename|leave", value_parser = super::word::<Unresolved>))]
    pub unresolved: Option<Unresolved>,
    /// Go ahead although uses may be missed or the new name is taken
    #[serde(default)]
    #[cfg_attr(feature = "cli", arg(long))]
    pub force: bool,
    /// Show the result, write nothing
    #[serde(default, rename = "dry_run")]
    #[cfg_attr(feature = "cli", arg(long))]
    pub dry_run: bool,
    /// Report what the change broke (default auto)
    #[schemars(description = "")]
    #[cfg_attr(feature = "cli", arg(long))]
    pub check: Option<CheckMode>,
}

/// What to change.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum RefactorOperation {
    /// Gives a symbol `new_name`, everywhere.
    #[default]
    Rename,
    /// Moves the file or folder to `new_name`, and makes imports follow.
    MoveFile,
    /// Moves a top-level declaration to the file `new_name`, and makes imports follow.
    MoveSymbol,
    /// Lists the fixes and refactorings at a place, or applies `action`.
    CodeAction,
    /// Formats the file, or the changed files of a folder, with the project's formatter.
    Format,
    /// Removes the unused imports of the file, or of the changed files of a folder.
    RemoveUnusedImports,
}

/// The result of `refactor`.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct RefactorReport {
    /// Who worked it out, and what that may lack.
    #[serde(flatten)]
    pub scope: Scope,
    /// The titles of the code actions, if they were only listed.
    pub actions: Option<Vec<String>>,
    /// What was changed.
    pub edit: Option<EditResult>,
    /// The lines that still hold the old name, after a rename or a move.
    pub remaining: Option<Page<Mention>>,
}

impl Tool for Refactor {
    const NAME: &str = "refactor";
    const DESCRIPTION: &str = "\
        Have the language server change code, as one undoable edit. rename: a symbol, everywhere \
        (address it as for lsp). moveFile: a file or folder; imports follow. moveSymbol: a top-level \
        declaration, to the file `newName`. codeAction: lists the fixes at a line \
        or symbol, such as adding an import; pass `action` to apply one. format, \
        removeUnusedImports: a file, or a folder's changed files.";
    const EFFECT: Effect = Effect::Writes;
    type Output = RefactorReport;

    async fn run(self, call: &Call) -> Result<RefactorReport> {
        match self.operation {
            RefactorOperation::Rename => self.address().check().and(self.new_name().map(drop))?,
            RefactorOperation::MoveFile if call.absolute(&self.file_path).is_symlink() => {
                return Err(edit::files::refusal(
                    call,
                    &call.absolute(&self.file_path),
                    "it is a symbolic link. Name the file that it leads to",
                ));
            }
            RefactorOperation::MoveFile | RefactorOperation::MoveSymbol => {
                self.new_name().map(drop)?
            }
            _ => {}
        }
        // Time is kept back for the commit, so that a late answer does not go to waste.
        let asking = &call.clone().with_timeout(
            call.deadline.saturating_duration_since(tokio::time::Instant::now()) / 8 * 7,
        );
        let Proposal { scope, outcome } = self.propose(asking).await?;
        let (plan, leftovers) = match outcome {
            Outcome::Plan(plan, leftovers) => (plan, leftovers),
            Outcome::Actions(titles) => {
                return Ok(RefactorReport {
                    scope,
                    actions: Some(titles),
                    edit: None,
                    remaining: None,
                });
            }
        };
        if plan.needs_trial {
            require_sound(call, &plan).await?;
        }
        let remaining = match leftovers {
            Some(leftovers) => {
                Some(leftovers.after(call, &plan, Window::new(None, Some(20), call.budget)).await?)
            }
            None => None,
        };
        let is_bulky = self.operation == RefactorOperation::Format
            || plan.changes.iter().map(|change| change.hunks.len()).sum::<usize>() > 8;
        let detail = if is_bulky && !self.dry_run { Detail::None } else { Detail::Diff };
        let options = ApplyOptions {
            label: Self::NAME,
            dry_run: self.dry_run,
            detail,
            check: self.check.unwrap_or_default(),
        };
        let call = Call { budget: call.budget.map(|budget| budget / 8 * 7), ..call.clone() };
        Ok(RefactorReport {
            scope,
            actions: None,
            edit: Some(apply(&call, plan, options).await?),
            remaining,
        })
    }
}

/// Refuses a `plan` that causes errors. What a third of the time left does not show is left to the
/// edit's own check.
async fn require_sound(call: &Call, plan: &Plan) -> Result<()> {
    match check::trial(&call.with_part_of_time(3), plan).await {
        None => Ok(()),
        Some(errors) => Err(Error::Refused(format!(
            "No files were changed, as a string, or another type or value of the same shape, \
             names this member too. The change would cause:\n{errors}To make it and mend these yourself, pass `force`."
        ))),
    }
}

impl Refactor {
    async fn propose(&self, call: &Call) -> Result<Proposal> {
        let path = || paths::canonical(&call.absolute(&self.file_path));
        let proposal = match self.operation {
            RefactorOperation::MoveFile => {
                move_file::propose(call, &path()?, self.new_name()?, self.force).await
            }
            RefactorOperation::MoveSymbol => {
                move_symbol::propose(call, &path()?, self.address(), self.new_name()?).await
            }
            RefactorOperation::Format => {
                Tidying::Format { preferred: self.action.as_deref() }.propose(call, &path()?).await
            }
            RefactorOperation::RemoveUnusedImports => {
                Tidying::RemoveUnusedImports { dry_run: self.dry_run }.propose(call, &path()?).await
            }
            _ => {
                let (site, file) = locate(call, &self.file_path).await?;
                self.with_linters(call, &site, &file).await
            }
        };
        proposal.map_err(|error| match error {
            Error::Failed(reason) => Error::Failed(format!("No files were changed. {reason}")),
            refused => refused,
        })
    }

    async fn with_linters(&self, call: &Call, site: &Site, file: &Path) -> Result<Proposal> {
        let own = self.ask(call, site, file);
        if self.operation != RefactorOperation::CodeAction {
            return own.await;
        }
        let fixes = Fixes::at(call, file, self.address()).await?;
        match &self.action {
            None => fixes.list(own).await,
            Some(wanted) => match fixes.apply(wanted, self.dry_run).await {
                Some(applied) => applied,
                None => own.await,
            },
        }
    }

    async fn ask(&self, call: &Call, site: &Site, file: &Path) -> Result<Proposal> {
        let operation = super::word_of(self.operation);
        let mut question = Question::about(call, site, &operation, file);
        question.access.exclusive = self.action.is_some();
        let Self { force, dry_run, unresolved, .. } = *self;
        let address = self.address();
        if self.operation == RefactorOperation::Rename {
            let new_name = self.new_name()?;
            let draft = question.ask(|session| async move {
                let job = Job { session: &session, file, address, force, dry_run };
                rename::propose(job, new_name, unresolved).await
            });
            return draft.await?.tried(call, site, new_name).await;
        }
        let asked = question.ask(|session| async move {
            let job = Job { session: &session, file, address, force, dry_run };
            actions::propose(job, self.action.as_deref()).await
        });
        asked.await
    }

    fn address(&self) -> Address<'_> {
        Address { line: self.line, symbol: self.symbol.as_deref(), character: self.character }
    }

    fn new_name(&self) -> Result<&str> {
        let name = self.new_name.as_deref().map(str::trim).filter(|name| !name.is_empty());
        name.ok_or_else(|| Error::failed("No files were changed. This operation needs `newName`."))
    }
}

impl Report for RefactorReport {
    fn text(&self) -> String {
        let mut text = self.scope.to_string();
        if let Some(titles) = &self.actions {
            let hint = if titles.is_empty() { "" } else { "; pass a title as `action`" };
            _ = writeln!(text, "{}{hint}", counted(titles.len(), "code action"));
            titles.iter().for_each(|title| _ = writeln!(text, "  {title}"));
        }
        text.extend(self.edit.as_ref().map(Report::text));
        if let Some(page) = self.remaining.as_ref().filter(|page| page.total > 0) {
            _ = writeln!(
                text,
                "the old name remains on {}, where it may mean something else:",
                counted(page.total, "line")
            );
            text.push_str(&by_file(
                &page.items,
                |mention| &mention.path,
                |mention| format!("{} {}", mention.point, mention.text),
            ));
            if page.total > page.items.len() {
                _ = writeln!(text, "… and {} more; grep lists them", page.total - page.items.len());
            }
        }
        text
    }

    fn status(&self) -> Status {
        match self.actions.as_ref().is_some_and(Vec::is_empty) {
            true if self.scope.is_incomplete() => Status::Unconfirmed,
            true => Status::Negative,
            false if self.edit.as_ref().is_some_and(|edit| !edit.failures.is_empty()) => {
                Status::Refused
            }
            false => Status::Success,
        }
    }
}
