//! The operations on one symbol.

use std::collections::HashSet;

use super::{Answer, Listing, Lsp, LspOperation, LspReport, Mentions, Place};
use crate::{
    Call, Result,
    gap::Gap,
    references::{self, Account, Wanted, calls},
    render::{clipped, page::Window, shortened},
    session::{
        Fault, Question, Session,
        features::{DEFINITION, TYPE_DEFINITION, hover_text},
        locate,
        locations::{Location, Locations},
        target::Target,
    },
};

/// How many lines of text that may be uses are shown.
const MAX_POSSIBLE: usize = 10;
const MAX_HOVER_LINE: usize = 4000;

pub async fn run(call: &Call, request: &Lsp) -> Result<LspReport> {
    request.address().check()?;
    let (site, file) = locate(call, &request.file_path).await?;
    let (site, file) = (&site, &file);
    let operation = crate::tools::word_of(request.operation);
    let question = Question::about(call, site, &operation, file);
    let asked = question.ask(|session| async move {
        let target = request.address().resolve(&session, file).await?;
        let window = request.window(call);
        match request.operation {
            LspOperation::Hover => hover(&session, &target, window).await,
            LspOperation::Context => {
                let context = super::context::of(&session, &target, request.max_results).await?;
                Ok(answer(&session, &target, Listing::Context(Box::new(context))))
            }
            operation => places(&session, operation, &target, window).await,
        }
    });
    Ok(asked.await?.into())
}

async fn hover(session: &Session, target: &Target, mut window: Window) -> Result<Answer, Fault> {
    let text = hover_text(&session.view, target.params(&session.view)).await?;
    let lines: Vec<_> = text.trim().lines().collect();
    let page = window.take(lines.into_iter(), |line| {
        let line = shortened(line, MAX_HOVER_LINE);
        let size = line.len() + 2;
        (line, size)
    });
    Ok(answer(session, target, Listing::Hover(page)))
}

async fn places(
    session: &Session,
    operation: LspOperation,
    target: &Target,
    mut window: Window,
) -> Result<Answer, Fault> {
    let view = &session.view;
    let find = |wanted| async move {
        let found = references::find(session, target, wanted).await?;
        Ok::<_, Fault>((found.places, Some(found.account)))
    };
    let (found, account) = match operation {
        LspOperation::References => find(Wanted::Uses).await?,
        LspOperation::IncomingCalls => (find(Wanted::Calls).await?.0, None),
        LspOperation::Implementation => (find(Wanted::Implementations).await?.0, None),
        LspOperation::OutgoingCalls => {
            (session.exactly(|| calls::outgoing(session, target)).await?, None)
        }
        LspOperation::PrepareCallHierarchy => {
            (session.exactly(|| calls::declared(view, target)).await?, None)
        }
        LspOperation::TypeDefinition => {
            (session.exactly(|| target.ask(view, TYPE_DEFINITION)).await?, None)
        }
        _ => (definition(session, target).await?, None),
    };
    if found.skipped > 0 {
        session.note(Gap::Placeless(found.skipped));
    }
    // `exactly` has read the file of a single place.
    let is_quick = account.as_ref().map_or(found.found.len() <= 1, |it| it.is_small);
    let list = move |session: &Session| {
        let found = found.sorted().without_deleted(&session.site.tree).found;
        let mentions = account.map(|account| mentions(session, &account, &window));
        let reserved = mentions.iter().flat_map(|it| &it.possible.items);
        window.reserve(reserved.map(|place| place.size() + place.path.len()).sum());
        (Place::page(session, found, &mut window), mentions)
    };
    let (page, mentions) = session.unblock_unless(is_quick, list).await?;
    Ok(Answer { mentions, ..answer(session, target, Listing::Places(page)) })
}

/// An import that does not resolve is no declaration, though a server may end there.
async fn definition(session: &Session, target: &Target) -> Result<Locations, Fault> {
    let found = session.exactly(|| target.ask(&session.view, DEFINITION)).await?;
    if found.files().any(|file| file != target.file) {
        return Ok(found);
    }
    let origin = session.document(&target.file).await?.mention(&target.word());
    if let Some(import) = origin.import_of_shorthand() {
        return Box::pin(definition(session, &Target::of(&import))).await;
    }
    let target = target.clone();
    let check = move |session: &Session| {
        let ends = found.found.iter().filter_map(|place| place.mention(session, &target.name));
        let ends: Vec<_> = ends.collect();
        let module = references::unresolved_import(session, &origin, &ends);
        if module.is_some() {
            let lines = vec![(session.call.shown(&target.file), target.point().line)];
            session.note(Gap::Unresolved { name: target.name, lines, module });
        }
        found
    };
    session.unblock(check).await
}

/// The counts of `account`, and on the first page the text that may be a use. This blocks.
fn mentions(session: &Session, account: &Account, window: &Window) -> Mentions {
    let mut lines = HashSet::new();
    let possible = account.possible().filter(|it| lines.insert((it.file(), it.point().line)));
    let possible = possible.map(|mention| Location::of(session, mention)).collect();
    let room = if window.is_first() { MAX_POSSIBLE } else { 0 };
    let mut possible = Place::page(session, possible, &mut Window::new(None, Some(room), None));
    possible.items.truncate(room);
    possible.items.sort_by(|left, right| (&left.path, left.point).cmp(&(&right.path, right.point)));
    Mentions { counts: account.tally(), possible }
}

fn answer(session: &Session, target: &Target, listing: Listing) -> Answer {
    let mut scope = session.scope();
    scope.notes.extend(target.note.clone());
    let place = format!("{}:{}", scope.shown(&target.file), target.point());
    let subject = if target.name.is_empty() {
        place
    } else {
        format!("{} ({place})", clipped(&target.name, 200))
    };
    Answer { scope, subject, listing, mentions: None }
}
