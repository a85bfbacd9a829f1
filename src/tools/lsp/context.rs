//! `context`: a symbol's source, callers, callees and tests in one result of bounded size.

use std::{collections::HashMap, fmt::Write};

use serde::Serialize;

use super::Place;
use crate::{
    Call,
    gap::Gap,
    languages::{Lines, Mention, layout},
    references::{self, Wanted, calls},
    render::{
        clipped, counted,
        page::{Page, Window},
        places::by_file,
        some_of,
    },
    session::{
        Fault, Session,
        features::if_supported,
        locations::{Location, Locations, MAX_LABEL_WIDTH},
        target::Target,
    },
    syntax::{Kind, words::words},
    tools::{Read, ReadResult, Report, Tool},
};

const SOURCE_BYTES: usize = 6000;
/// For each list.
const LIST_BYTES: usize = 2500;
const DEFAULT_PLACES: usize = 15;

/// What to know before changing a symbol.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct SymbolContext {
    /// Its declaration, or the start of a long one.
    pub source: ReadResult,
    /// The calls to it outside tests.
    pub callers: Page<Place>,
    /// Its other uses outside tests, without imports.
    pub uses: Page<Place>,
    /// The functions that it calls, the project's own first. Absent if it is no function, or if the
    /// server cannot list them.
    pub callees: Option<Page<Place>>,
    /// The first use in each function of the tests, labelled with the lines of the others.
    pub tests: Page<Place>,
}

pub async fn of(
    session: &Session,
    target: &Target,
    limit: Option<usize>,
) -> Result<SymbolContext, Fault> {
    let found = references::find(session, target, Wanted::Uses).await?;
    let declared = found.symbol.declared.clone();
    let mut callees = None;
    if found.symbol.is_callable() && session.view.open(declared.file()).is_ok() {
        let own = Target::of(&declared);
        callees = if_supported(session.exactly(|| calls::outgoing(session, &own)).await)?;
    }
    let placeless = found.places.skipped + callees.as_ref().map_or(0, |it| it.skipped);
    if placeless > 0 {
        session.note(Gap::Placeless(placeless));
    }
    let source = source_of(&session.call, &declared).await?;
    let places = found.places;
    session
        .unblock(move |session| {
            let budget = session.call.budget.map_or(usize::MAX, |budget| budget / 6);
            let bytes = if limit.is_some() { budget } else { LIST_BYTES };
            let window =
                Window { bytes, ..Window::new(None, limit.or(Some(DEFAULT_PLACES)), None) };
            let page = |places| Place::page(session, places, &mut { window });
            let [callers, uses, tests] = by_role(session, places, declared.name()).map(page);
            let callees = callees.map(|callees| {
                let mut callees = callees.sorted().found;
                callees.sort_by_key(|callee| !session.is_own(&callee.file));
                page(callees)
            });
            SymbolContext { source, callers, uses, callees, tests }
        })
        .await
}

async fn source_of(call: &Call, declared: &Mention) -> crate::Result<ReadResult> {
    let span = declared.declaration().map_or(&declared.span, |own| &own.span);
    let (first, last) = Lines::new(declared.document.source()).of(span).into_inner();
    let path = declared.file().to_string_lossy().into_owned();
    let read = Read { path, offset: Some(first), limit: Some(last + 1 - first), ..Read::default() };
    read.run(&Call { budget: Some(SOURCE_BYTES), ..call.clone() }).await
}

/// The calls, the other uses and the uses in tests, each labelled with what it is in. This blocks.
fn by_role(session: &Session, places: Locations, name: &str) -> [Vec<Location>; 3] {
    let [mut callers, mut uses, mut tests] = <[Vec<Location>; 3]>::default();
    let mut tested = HashMap::<_, (usize, Vec<u32>)>::new();
    for place in places.sorted().without_deleted(&session.site.tree).found {
        let Some(mention) = place.mention(session, name) else {
            uses.push(place);
            continue;
        };
        if mention.import().is_some() || mention.is_declaration() && mention.name() == name {
            continue;
        }
        let document = &mention.document;
        let around = |wanted| document.around(mention.span.start, wanted);
        let holder = around(Kind::is_callable).or_else(|| around(|_| true));
        let path = holder.map(|own| document.path_of(own).join(".")).filter(|it| !it.is_empty());
        let label = path.map(|path| format!("in {}", clipped(&path, MAX_LABEL_WIDTH)));
        let place = Location { label, ..place };
        if !is_in_tests(session, &mention) {
            if mention.is_call() {
                callers.push(place)
            } else {
                uses.push(place)
            }
            continue;
        }
        let test = (place.file.clone(), holder.map_or(mention.span.start, |it| it.span.start));
        match tested.get_mut(&test) {
            Some((_, lines)) => lines.push(place.position.line + 1),
            None => {
                tested.insert(test, (tests.len(), Vec::new()));
                tests.push(place);
            }
        }
    }
    for (index, lines) in tested.into_values().filter(|(_, lines)| !lines.is_empty()) {
        let label = tests[index].label.get_or_insert_default();
        _ = write!(label, ", also at {}", some_of(lines.iter().map(u32::to_string)));
    }
    [callers, uses, tests]
}

fn is_in_tests(session: &Session, mention: &Mention) -> bool {
    let document = &mention.document;
    let innermost = document.around(mention.span.start, |_| true);
    let around = innermost.into_iter().flat_map(|own| document.ancestors(own).chain([own]));
    let mut attributes = around.flat_map(|own| &own.attributes).map(|span| document.at(span));
    layout::is_test(mention.file().strip_prefix(&session.site.tree).unwrap_or(mention.file()))
        || attributes.any(|attribute| layout::marks_a_test(words(attribute)))
}

impl SymbolContext {
    pub(super) fn write(&self, so_far: &str, text: &mut String) -> std::fmt::Result {
        writeln!(text, "{}", self.source.text())?;
        let lists = [
            (
                Some(&self.callers).filter(|it| it.total > 0 || self.callees.is_some()),
                "caller",
                "incomingCalls",
            ),
            (
                Some(&self.uses).filter(|it| it.total > 0 || self.callees.is_none()),
                "other use",
                "references",
            ),
            (self.callees.as_ref(), "callee", "outgoingCalls"),
            (Some(&self.tests), "test", "references"),
        ];
        for (page, noun, operation) in lists {
            let Some(Page { total, items, .. }) = page else { continue };
            write!(text, "{}{so_far}", counted(*total, noun))?;
            if items.len() < *total {
                write!(text, ", the first {} shown; {operation} lists all", items.len())?;
            }
            write!(text, "\n{}", by_file(items, |place| &place.path, Place::line))?;
        }
        Ok(())
    }
}
