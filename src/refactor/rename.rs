//! Renames a symbol: the server's edit, taken on to every use that it leaves.

use std::{
    collections::{BTreeMap, HashSet},
    path::PathBuf,
};

use bifrost_actors::{backend, dependencies};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    Job, Leftovers, Outcome, Proposal, ask_for_edit,
    conflicts::{self, Conflict, Trial},
    may_miss_uses,
    narrowing::narrowed,
    planner::Planner,
    require_whole,
    workspace_edit::{Step, TextEdit, WorkspaceEdit},
};
use crate::{
    Call, Error,
    edit::{Plan, files},
    gap::Gap,
    languages::Mention,
    references::{self, Found, Nature, Wanted},
    render::{clipped, excerpt, fitted, printable},
    servers::Site,
    session::{
        Fault, Session,
        features::RENAME,
        locations::Location,
        target::{Target, check_length},
    },
    syntax::{Kind, Role, words::is_word},
};

/// The room for the unresolved lines in a refusal.
const LISTED_BYTES: usize = 4000;
/// Through how many types a field is followed to an encoder.
const MAX_HOLDERS: usize = 50;

/// What a rename does with the mentions that nothing shows to be uses, or not to be.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Unresolved {
    /// Gives them the new name too.
    Rename,
    /// Leaves them as they are.
    Leave,
}

/// A rename that may yet have to pass a trial, which needs a view of its own.
pub struct Draft {
    proposal: Proposal,
    trial: Option<(Trial, Target)>,
}

impl Draft {
    /// What a third of the time left does not show counts as no conflict.
    pub async fn tried(self, call: &Call, site: &Site, new_name: &str) -> Result<Proposal, Error> {
        let Some((trial, target)) = self.trial else { return Ok(self.proposal) };
        let Some(rival) = trial.rival(&call.with_part_of_time(3), site).await else {
            return Ok(self.proposal);
        };
        Err(refusal(call, &target, &Conflict::Taken(rival).reason(call, &target.name, new_name)))
    }
}

fn refusal(call: &Call, target: &Target, reason: &str) -> Error {
    let place = format!("{}:{}", call.shown(&target.file), target.point());
    Error::Refused(format!("No files were changed. {place}: {reason}"))
}

pub async fn propose(
    job: Job<'_>,
    new_name: &str,
    unresolved: Option<Unresolved>,
) -> Result<Draft, Fault> {
    let Job { session, file, force, .. } = job;
    let mut target = job.address.resolve(session, file).await?;
    let document = session.document(file).await?;
    if let Some(import) = document.mention(&target.word()).import_of_shorthand() {
        target = Target { note: target.note, ..Target::of(&import) };
    }
    let refuse = |reason: String| Err(refusal(&session.call, &target, &reason).into());
    let old_name = &target.name;
    check_length("newName", new_name)?;
    if old_name.is_empty() {
        return refuse("there is no name here.".into());
    } else if is_keyword(&document.mention(&target.word())) {
        return refuse(format!("`{old_name}` is a keyword, and no name."));
    } else if let Some(reason) = fault_in_name(session, &target, new_name) {
        return refuse(reason);
    }

    let found = references::find(session, &target, Wanted::Renamed).await?;
    require_whole(&session.scope(), force, is_about_mentions)?;
    let declared = &found.symbol.declared;
    if let Some(reason) = declared.document.language.obstacle_to_rename(declared) {
        return refuse(reason.into());
    }
    if !force && let Some(user) = unseen_user(session, declared, new_name).await? {
        return refuse(format!(
            "{user} relies on the name `{old_name}`. To go ahead all the same, pass `force`."
        ));
    }
    if !force && session.view.is_ignored(declared.file()) && !session.view.is_ignored(file) {
        return refuse(format!(
            "`{old_name}` is declared in {}, which git ignores, so a build would undo the change. \
             Rename it in the source of that file, or pass `force`.",
            session.call.shown(declared.file())
        ));
    }
    let edit = server_edit(session, &target, &found, new_name).await?;
    require_whole(&session.scope(), force, is_about_mentions)?;
    let is_own_member = found.symbol.is_own && found.symbol.nature == Nature::Member;
    if is_own_member
        && let Some(file) = edit.edited_files().find(|it| dependencies::owner(it).is_some())
    {
        return refuse(format!(
            "`{old_name}` is also a member of a library's base class or interface, and the server \
             would change {}.",
            session.call.shown(file)
        ));
    }
    let renaming = Renaming { found, new_name: new_name.to_owned(), unresolved };
    let (Renaming { found, .. }, edit, renamed) = session
        .unblock(move |session| {
            let (edit, renamed) = renaming.completed(session, edit);
            (renaming, edit, renamed)
        })
        .await?;

    if !force
        && new_name != old_name
        && let Some(conflict) = conflicts::find(session, &found, &renamed, new_name).await?
    {
        return refuse(conflict.reason(&session.call, old_name, new_name));
    }
    let renamed: HashSet<_> = renamed.into_iter().collect();
    let left: Vec<_> = found.account.doubtful().filter(|it| !renamed.contains(it)).collect();
    if !force && (unresolved.is_none() && !left.is_empty() || !found.account.is_listed()) {
        return Err(unsettled(session, &left, found.account.is_listed()).into());
    }

    let plan = Planner::new(session, Some(old_name)).plan(vec![edit]).await?;
    if plan.changes.is_empty() && new_name != old_name {
        return refuse(format!(
            "the server cannot rename `{old_name}`. It may be declared outside the project."
        ));
    }
    let trial = match !force && new_name != old_name {
        true => Trial::of(session, &found, &renamed, &plan, new_name).await?,
        false => None,
    };
    let needs_trial = !force && left.is_empty() && leaves_a_like_member(&found, &renamed);
    let plan = Plan { renamed: Some((old_name.clone(), new_name.to_owned())), needs_trial, ..plan };
    // What was unresolved has now been renamed, or is listed among the leftovers.
    let mut scope = session.scope();
    scope.drop_gaps(|gap| is_about_mentions(gap) && (left.is_empty() || unresolved.is_some()));
    scope.notes.extend(target.note.clone());
    let leftovers = Leftovers::of(&found, |mention| !renamed.contains(mention));
    let proposal = Proposal { scope, outcome: Outcome::Plan(plan, Some(leftovers)) };
    Ok(Draft { proposal, trial: trial.zip(Some(target)) })
}

/// What relies on the name of `declared` without mentioning it, and would miss `new_name`.
async fn unseen_user(
    session: &Session,
    declared: &Mention,
    new_name: &str,
) -> Result<Option<String>, Fault> {
    let language = declared.document.language;
    if let Some(user) = language.relies_on_name(declared, new_name) {
        return Ok(Some(user.into()));
    }
    let Some(owner) = language.encoded_with(declared, new_name) else { return Ok(None) };
    // A type is also encoded as a part of each that holds it.
    let (mut types, mut done) = (vec![owner], 0);
    while let Some(name) = types.get(done).filter(|_| done < MAX_HOLDERS).cloned() {
        done += 1;
        let users = session.sources_with(std::slice::from_ref(&name)).await?.files;
        for user in session.documents(users).await? {
            for mention in user.mentions(&name).filter(|it| it.identifier().is_some()) {
                if language.encodes(&user) {
                    let file = session.call.shown(&user.file);
                    return Ok(Some(format!("an encoder that {file} imports")));
                }
                let around = |kind: fn(Kind) -> bool| user.around(mention.span.start, kind);
                let whole = mention.subtype().or(around(|kind| kind == Kind::TypeAlias));
                let field = around(|kind| kind == Kind::Field).map(|it| user.mention(&it.name));
                let holder = whole.map(|it| user.at(&it.name).to_owned());
                let holder = holder.or_else(|| language.encoded_with(&field?, ""));
                types.extend(holder.filter(|it| !types.contains(it)));
            }
        }
    }
    Ok(None)
}

/// Whether the old name stays in a type or value that may stand in for the symbol's, or in a string
/// that may be its key.
fn leaves_a_like_member(found: &Found, renamed: &HashSet<Mention>) -> bool {
    let is_member = |mention: &Mention| {
        mention.class().is_some()
            || mention.is_whole_string()
            || matches!(
                mention.role(),
                Some(Role::MemberDeclaration | Role::Member { .. } | Role::Key | Role::Shorthand)
            )
    };
    found.symbol.declared.document.language.rules().fits_by_shape
        && found.symbol.nature == Nature::Member
        && found.account.mentions().any(|it| is_member(it) && !renamed.contains(it))
}

fn is_about_mentions(gap: &Gap) -> bool {
    matches!(gap, Gap::Unresolved { .. } | Gap::Unexamined { .. })
}

/// tsserver 5.9 takes the `function` of a function with no name for its name.
fn is_keyword(word: &Mention) -> bool {
    word.is_parsed()
        && word.identifier().is_none()
        && word.text_kind().is_none()
        && word.document.language.is_keyword(word.file(), word.name())
}

/// Some servers write whatever they are given.
fn fault_in_name(session: &Session, target: &Target, name: &str) -> Option<String> {
    let (language, shown) = (session.language_of(&target.file), clipped(name, 200));
    let word = language.without_sigil(name);
    if language.is_keyword(&target.file, name) {
        return Some(format!("`{shown}` is a keyword."));
    }
    let has_grammar = !language.ids().is_empty();
    let is_name = !name.contains(char::is_whitespace)
        && !word.starts_with(|first: char| first.is_numeric())
        && (!has_grammar || !word.is_empty() && word.chars().all(is_word));
    (!is_name).then(|| format!("`{shown}` is not a name."))
}

/// The server's own rename. If it declines one that is beyond it, the uses are enough.
async fn server_edit(
    session: &Session,
    target: &Target,
    found: &Found,
    new_name: &str,
) -> Result<WorkspaceEdit, Fault> {
    let mut params = target.params(&session.view);
    params["newName"] = new_name.into();
    match ask_for_edit(session, || RENAME.ask(&session.view, params.clone())).await {
        Err(Fault::Backend(backend::Error::Rejected { .. }))
            if found.is_beyond_server
                && found.symbol.is_own
                && found.symbol.library_member.is_none() =>
        {
            Ok(WorkspaceEdit::default())
        }
        answer => answer,
    }
}

/// The refusal that lists the mentions that are `left`.
fn unsettled(session: &Session, left: &[&Mention], is_listed: bool) -> Error {
    let mut left = left.to_vec();
    left.dedup_by(|later, earlier| {
        later.file() == earlier.file() && later.point().line == earlier.point().line
    });
    let lines = left.iter().map(|mention| {
        let (point, text) = (mention.point(), &mention.document.text);
        let source = excerpt(text.line(point.line).unwrap_or_default(), point.column);
        let line = format!("{}:{point} {source}", session.call.shown(mention.file()));
        format!("  {}\n", printable(&line))
    });
    let lines = fitted(lines.collect(), LISTED_BYTES, "line");
    let advice = match is_listed {
        true => {
            "Pass `unresolved`: `rename` to give these the new name too, or `leave` to keep them."
        }
        false => "To go ahead all the same, pass `force`.",
    };
    may_miss_uses(&session.scope(), &format!("These may be uses:\n{lines}{advice}"))
}

struct Renaming {
    found: Found,
    new_name: String,
    unresolved: Option<Unresolved>,
}

impl Renaming {
    /// `edit` with the uses that it leaves, and all the mentions that it then changes. This blocks.
    fn completed(
        &self,
        session: &Session,
        mut edit: WorkspaceEdit,
    ) -> (WorkspaceEdit, Vec<Mention>) {
        let Found { symbol, account, .. } = &self.found;
        let (declared, language) = (&symbol.declared, symbol.declared.document.language);
        if !language.names_its_file(declared) {
            edit.steps.retain(|step| !matches!(step, Step::Move { .. }));
        }
        // For another package's symbol, the server's alias is all that can be had.
        let is_willing = self.found.is_beyond_server || edit.edited_files().next().is_some();
        let is_whole = is_willing && symbol.is_own && symbol.library_member.is_none();
        let (mut renamed, is_alone) = (Vec::new(), language.has_stray_renames(declared));
        for step in &mut edit.steps {
            if let Step::Edit(file, edits) = step {
                if let Ok(document) = session.parse(file) {
                    let split = |edit| {
                        narrowed(
                            edit,
                            &document.text,
                            session.view.units(),
                            symbol.name(),
                            is_alone,
                        )
                    };
                    *edits = std::mem::take(edits).into_iter().flat_map(split).collect();
                }
                edits.retain_mut(|edit| self.adopt(session, file, edit, is_whole, &mut renamed));
            }
        }

        let covered: HashSet<_> = renamed.iter().cloned().collect();
        let uses = account.uses().chain(&account.derived_uses);
        let uses = uses.filter(|it| is_whole || !it.lead().is_empty());
        let uses = uses.filter_map(|it| Some((it, self.text_for(it)?)));
        let doubtful = account.doubtful().filter(|_| self.unresolved == Some(Unresolved::Rename));
        let doubtful = doubtful.map(|it| (it, self.text_for(it).unwrap_or(self.new_name.clone())));
        let mut rest = BTreeMap::<PathBuf, Vec<TextEdit>>::new();
        for (mention, new_text) in uses.chain(doubtful).filter(|(it, _)| !covered.contains(it)) {
            let replaced = mention.beside(&mention.document.language.renamed_span(mention));
            let Location { position, end, .. } = Location::of(session, &replaced);
            let edit = TextEdit { range: lsp_types::Range::new(position, end), new_text };
            rest.entry(mention.file().to_owned()).or_default().push(edit);
            renamed.push(mention.clone());
        }
        // They come first, as the server's steps may move their files.
        let rest = rest.into_iter().map(|(file, edits)| Step::Edit(files::resolved(&file), edits));
        edit.steps.splice(..0, rest);
        (edit, renamed)
    }

    /// Adds the mentions that the server's `edit` changes to `renamed`, and says whether to keep it.
    fn adopt(
        &self,
        session: &Session,
        file: &std::path::Path,
        edit: &mut TextEdit,
        is_whole: bool,
        renamed: &mut Vec<Mention>,
    ) -> bool {
        let Ok(document) = session.parse(file) else { return true };
        let (symbol, span) =
            (&self.found.symbol, document.text.span_of_range(edit.range, session.view.units()));
        // A server may spell such a shorthand out in several edits. It gets one of ours instead.
        let is_in_lead = |it: &Mention| {
            !it.lead().is_empty()
                && it.span.start - it.lead().len() <= span.start
                && span.end <= it.span.end
        };
        let next = document.facts.identifiers.partition_point(|it| it.span.end < span.end);
        let next = document.facts.identifiers.get(next).map(|it| document.mention(&it.span));
        if next.is_some_and(|it| is_in_lead(&it) && self.found.account.is_use(&it)) {
            return false;
        }
        let mentions = document.mentions_touching(&span, symbol.name());
        if let [mention] = &mentions[..] {
            if document.language.is_false_use(&symbol.declared, mention) {
                return false;
            }
            // A server keeps the old name at an import or an export. Here both sides change.
            let is_border = mention.import().is_some() || mention.export().is_some();
            if is_whole && is_border && symbol.nature != Nature::Member && span == mention.span {
                edit.new_text = self.text_for(mention).unwrap_or(self.new_name.clone());
            }
        }
        renamed.extend(mentions);
        true
    }

    fn text_for(&self, mention: &Mention) -> Option<String> {
        let language = mention.document.language;
        let is_member = self.found.symbol.nature == Nature::Member;
        language.renamed(mention, &self.new_name, is_member)
    }
}
