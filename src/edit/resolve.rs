//! From one file's operations to its change. Nothing here touches the disk.

use std::{collections::HashMap, ops::Range, path::Path, time::Instant};

use super::{
    Change, MAX_FILE_BYTES, MAX_MESSAGES, MAX_PLACES,
    matching::{Matcher, Sought},
    patch::{Action, Extent, Operation, Place},
    preview::{CUT_MARK, brief, span},
    slips,
    source::{Source, Splice, too_large},
};
use crate::{
    languages::{self, Block, Document, NoBlock},
    render::counted,
};

/// The lines that each register holds, each ending in `\r\n`, so that a `\r` of its own stays.
pub type Registers<'a> = HashMap<&'a str, String>;

/// One file, and what is known about it.
pub struct Resolver<'a> {
    pub path: &'a Path,
    pub source: &'a Source,
    /// The lines that the caller was shown of this version, if that is known.
    pub shown: Option<&'a [Range<usize>]>,
    pub registers: &'a Registers<'a>,
    pub deadline: Instant,
}

/// The line indexes that `place` covers, whether or not the file has them. An insertion covers
/// none, and a block counts as its opening line.
pub fn lines_at(place: Place, count: usize) -> Range<usize> {
    match place {
        Place::Lines(first, last) => first - 1..last.unwrap_or(count.max(first)),
        Place::Before(line) => line - 1..line - 1,
        Place::After(line) => line.unwrap_or(count)..line.unwrap_or(count),
        Place::Block(line, _) => line - 1..line,
    }
}

fn lines_within(path: &Path, source: &Source, place: Place) -> Result<Range<usize>, String> {
    let count = source.line_count();
    let lines = lines_at(place, count);
    if lines.end > count || matches!(place, Place::Before(line) if line > count.max(1)) {
        return Err(format!("the file has {}. To append use `PUT >$:`", counted(count, "line")));
    }
    let Place::Block(line, extent) = place else { return Ok(lines) };
    let Block { lead, last, is_attached } = block_at(path, source, line)?;
    Ok(match extent {
        Extent::Whole if is_attached => {
            return Err(format!(
                "the code before line {lead} would run on into what follows the block. Give all \
                 the lines that go as a range, as in {}.={last}",
                lead.saturating_sub(1).max(1)
            ));
        }
        Extent::Onwards => line - 1..last,
        Extent::Whole => lead - 1..last,
        Extent::After => last..last,
    })
}

fn block_at(path: &Path, source: &Source, line: usize) -> Result<Block, String> {
    let refusal =
        |reason: &str| format!("{reason}. Give the lines as a range, as in {line}.={}", line + 1);
    let language = languages::outlined(path)
        .ok_or_else(|| refusal("there is no parser for this kind of file"))?;
    let document = Document::parse(path, source.text.clone(), language);
    document.block_at(line).map_err(|reason| {
        refusal(&match reason {
            NoBlock::NoneOpens(None) => format!("no declaration or block opens on line {line}"),
            NoBlock::NoneOpens(Some(around)) => format!(
                "no declaration or block opens on line {line}, which is inside that of lines {}-{}",
                around.start(),
                around.end()
            ),
            NoBlock::SharesLine(shared) => {
                format!("the block shares line {shared} with other code")
            }
            NoBlock::ParseError(at) => format!(
                "the code does not parse from line {at}, so the end of the block is not certain"
            ),
            NoBlock::SplitsBranch => "the block holds only one end of a conditional branch".into(),
        })
    })
}

/// What a `CUT` keeps in its register.
pub fn cut(path: &Path, source: &Source, place: Place) -> Result<String, String> {
    let lines = lines_within(path, source, place)?.filter_map(|index| source.text.line(index + 1));
    let text: String = lines.flat_map(|line| [line, "\r\n"]).collect();
    if source.lossy && text.contains('\u{FFFD}') {
        return Err("these lines have bytes that do not decode. To move them pass the file's \
                    `encoding`"
            .into());
    }
    Ok(text)
}

impl Resolver<'_> {
    /// The change and its warnings, or every problem.
    pub fn change(&self, operations: &[&Operation]) -> Result<(Change, Vec<String>), Vec<String>> {
        let matcher = Matcher::new(self.source);
        let (mut placed, mut problems, mut warnings) = (Vec::new(), Vec::new(), Vec::new());
        let mut size = 0;
        for &operation in operations {
            let splices = match &operation.action {
                Action::Replace { .. } if Instant::now() > self.deadline => {
                    return Err(vec!["the searches ran out of time. Send fewer at once".into()]);
                }
                Action::Replace { expect, .. }
                    if *expect > MAX_PLACES - placed.len().min(MAX_PLACES) =>
                {
                    Err(format!(
                        "one patch replaces at most {MAX_PLACES} matches in a file. EXPECT is \
                         their exact number"
                    ))
                }
                _ if operation.rows.contains(CUT_MARK) => {
                    Err("a row is a line that read cut short. Change part of a long line with FIND"
                        .into())
                }
                Action::Replace { pattern, is_regex, expect } => {
                    Sought::new(pattern, *is_regex, self.source.as_str().len())
                        .and_then(|sought| matcher.splices(&sought, *expect, &operation.rows))
                }
                Action::Put { place, register: Some(name) } => {
                    let rows = self.registers.get(name.as_str()).map_or("", String::as_str);
                    self.lines(operation, *place, rows, &mut warnings)
                }
                Action::Put { place, .. } | Action::Cut { place, .. } => {
                    self.lines(operation, *place, &operation.rows, &mut warnings)
                }
                Action::Create => {
                    self.lines(operation, Place::After(None), &operation.rows, &mut warnings)
                }
                Action::Remove | Action::Move(_) => continue,
            };
            match splices {
                Ok(splices) => {
                    size += splices.iter().map(|splice| splice.text.len()).sum::<usize>();
                    placed.extend(splices.into_iter().map(|splice| (splice, operation)));
                }
                Err(problem) => problems.push(format!("`{}`: {problem}", operation.head)),
            }
            if size > MAX_FILE_BYTES {
                return Err(vec![too_large("the result")]);
            }
        }

        // At one point, what follows the line above goes before what precedes the line below.
        placed.sort_by_key(|(splice, operation)| {
            let rank = match operation.action {
                Action::Create
                | Action::Put { place: Place::After(_) | Place::Block(_, Extent::After), .. } => 0,
                Action::Put { place: Place::Before(_), .. } => 1,
                _ => 2,
            };
            (splice.range.start, splice.range.end, rank)
        });
        let overlaps =
            placed.array_windows().filter(|[(one, _), (next, _)]| next.range.start < one.range.end);
        problems.extend(overlaps.take(MAX_MESSAGES).map(|[(_, one), (splice, next)]| {
            format!(
                "`{}` and `{}` overlap at line {}. Every address and match refers to the file as \
                 it was before the call",
                one.head,
                next.head,
                self.source.line_at(splice.range.start) + 1
            )
        }));
        if !problems.is_empty() {
            return Err(problems);
        }
        let splices: Vec<Splice> = placed.into_iter().map(|(splice, _)| splice).collect();
        let change = Change::from_splices(self.path.to_owned(), self.source, &splices);
        Ok((change.map_err(|problem| vec![problem])?, warnings))
    }

    fn lines(
        &self,
        operation: &Operation,
        place: Place,
        rows: &str,
        warnings: &mut Vec<String>,
    ) -> Result<Vec<Splice>, String> {
        let lines = lines_within(self.path, self.source, place)?;
        let slip = slips::in_rows(self.source, &lines, &operation.rows);
        for warning in slip.into_iter().chain(self.unseen(operation, place, &lines)) {
            warnings.push(format!("`{}`: {warning}", operation.head));
        }
        let neighbour = match place {
            Place::After(_) | Place::Block(_, Extent::After) => lines.start.saturating_sub(1),
            _ => lines.start,
        };
        let text = self.source.with_ending(rows, neighbour);
        Ok(vec![Splice { range: self.source.span(&lines), text, by_line: true }])
    }

    /// A warning if the operation discards lines that its tag never came with.
    fn unseen(&self, operation: &Operation, place: Place, lines: &Range<usize>) -> Option<String> {
        if matches!(operation.action, Action::Cut { register: Some(_), .. })
            || matches!(place, Place::Block(..))
        {
            return None;
        }
        let shown = self.shown?;
        // The spans are sorted and lie apart, so the line beside one was not shown.
        let holding = |line| shown.iter().find(|span| span.contains(&line));
        let first = holding(lines.start).map_or(lines.start, |span| span.end);
        let end = holding(lines.end.checked_sub(1)?).map_or(lines.end, |span| span.start);
        if first >= end {
            return None;
        }
        Some(format!(
            "lines {} were never shown under this tag. Line {} was `{}`",
            span(&(first..end)),
            first + 1,
            brief(self.source.text.line(first + 1)?)
        ))
    }
}
