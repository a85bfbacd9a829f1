//! The operations on one symbol.

use bifrost_actors::backend::View;

use super::{Answer, Listing, Lsp, LspOperation, LspReport, Place};
use crate::{
    Call, Result,
    language::{
        Fault, Question, Scope, calls,
        features::{DEFINITION, TYPE_DEFINITION, hover_text},
        locate,
        target::Target,
        unexamined::Unexamined,
        usages::Usages,
    },
    render::{clipped, counted, shortened},
    servers::Site,
};

const MAX_HOVER_LINE: usize = 4000;

pub async fn run(call: &Call, request: &Lsp) -> Result<LspReport> {
    request.address().check()?;
    let (site, file) = locate(call, &request.file_path).await?;
    let (site, file) = (&site, &file);
    let operation = crate::tools::word_of(request.operation);
    let question = Question::about(call, site, &operation, file);
    let answer = question.ask(|view| async move {
        let target = request.address().resolve(&view, file).await?;
        match request.operation {
            LspOperation::Hover => hover(call, request, &view, &target).await,
            _ => places(call, site, request, &view, &target).await,
        }
    });
    Ok(answer.await?.into())
}

async fn hover(call: &Call, request: &Lsp, view: &View, target: &Target) -> Result<Answer, Fault> {
    let text = hover_text(view, target.params(view)).await?;
    let lines: Vec<_> = text.trim().lines().collect();
    let page = request.window(call).take(lines.into_iter(), |line| {
        let line = shortened(line, MAX_HOVER_LINE);
        let size = line.len() + 2;
        (line, size)
    });
    Ok(answer(Scope::of(call, view), target, Listing::Hover(page)))
}

async fn places(
    call: &Call,
    site: &Site,
    request: &Lsp,
    view: &View,
    target: &Target,
) -> Result<Answer, Fault> {
    let usages = Usages { call, site, view };
    let ask_fully = || async {
        let found = match request.operation {
            LspOperation::References => return usages.references(target).await,
            LspOperation::IncomingCalls => return usages.calls(target).await,
            LspOperation::Implementation => return usages.implementations(target).await,
            LspOperation::OutgoingCalls => calls::outgoing(view, target).await?,
            LspOperation::PrepareCallHierarchy => calls::declared(view, target).await?,
            LspOperation::TypeDefinition => target.ask(view, TYPE_DEFINITION).await?,
            _ => target.ask(view, DEFINITION).await?,
        };
        Ok((found, Unexamined::default()))
    };
    let (mut found, mut unexamined) = ask_fully().await?;
    if view.open_odd_files(found.files().take(view.open_budget())) {
        (found, unexamined) = ask_fully().await?;
    }
    let mut scope = Scope::of(call, view);
    unexamined.note(&target.name, &mut scope);
    if found.skipped > 0 {
        scope.notes.push(format!(
            "incomplete: the server also gave {} with no place in a file on disk.",
            counted(found.skipped, "result")
        ));
    }
    let page = Place::page(
        view,
        &scope,
        found.sorted().without_deleted(&site.tree).found,
        &mut request.window(call),
    );
    Ok(answer(scope, target, Listing::Places(page)))
}

fn answer(mut scope: Scope, target: &Target, listing: Listing) -> Answer {
    scope.notes.extend(target.note.clone());
    let place = format!("{}:{}", scope.shown(&target.file), target.point());
    let subject = if target.name.is_empty() {
        place
    } else {
        format!("{} ({place})", clipped(&target.name, 200))
    };
    Answer { scope, subject, listing }
}
