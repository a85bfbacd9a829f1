//! The line for each gap, which starts with its marker.

use std::{fmt, ops::RangeInclusive};

use super::{clipped, counted, line_range, some_of};
use crate::gap::{Gap, Lack, Limit, Obstacle};

const MAX_SHOWN_LINES: usize = 20;

impl fmt::Display for Lack {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}. Run `{}`", clipped(&self.cause, 600), self.command)?;
        match self.folder.as_str() {
            "." => write!(out, ".")?,
            folder => write!(out, " in {folder}.")?,
        }
        match self.folded {
            0 => Ok(()),
            count => {
                write!(out, " Left out: {} that may follow from it.", counted(count, "problem"))
            }
        }
    }
}

impl fmt::Display for Gap {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unprepared(lack) => write!(out, "incomplete: {lack}"),
            Self::Indexing => write!(
                out,
                "still indexing, so this is incomplete. The server keeps warming; ask again."
            ),
            Self::Complaint { server, complaint } => {
                write!(out, "incomplete: {server} reports: {}", clipped(complaint, 600))
            }
            Self::Unwatched(folder) => write!(
                out,
                "incomplete: {} is past the limit of what is watched, so changes to files that \
                 were not asked about may be missed.",
                folder.display()
            ),
            Self::Lagging { server } => {
                write!(
                    out,
                    "may be incomplete: {server} has not shown that it read the latest change."
                )
            }
            Self::Unconfirmed { server } => write!(
                out,
                "may be incomplete: {server} has just started and gives no sign of when it has \
                 finished indexing."
            ),
            Self::Untrusted { withheld, command } => {
                write!(out, "untrusted: {withheld}. For full results run `{command}`.")
            }
            Self::Unreadable(count) => {
                write!(out, "incomplete: {} could not be read.", counted(*count, "path"))
            }
            Self::ImplicitCalls { name, user } => write!(
                out,
                "incomplete: {user} may call `{name}` without naming it, and such calls are not listed."
            ),
            Self::Placeless(count) => write!(
                out,
                "incomplete: the server also gave {} with no place in a file on disk.",
                counted(*count, "result")
            ),
            Self::Unexamined { name, files, obstacle } => {
                write!(out, "incomplete: `{name}` is also in {} {obstacle}.", named(files))
            }
            Self::Unresolved { name, lines, module } => {
                let places = places(lines);
                write!(out, "unresolved: the server cannot tell what `{name}` means at {places}")?;
                match module {
                    Some(module) => write!(out, ", as it cannot find `{}`.", clipped(module, 200)),
                    None => write!(out, "."),
                }
            }
            Self::MaybeNotLoaded { name, files, is_declared } => write!(
                out,
                "may be incomplete: `{name}` {} in {} that the server may not have loaded.",
                if *is_declared { "seems to be declared" } else { "is" },
                named(files)
            ),
            Self::Unparsed(lines) => write!(
                out,
                "may be incomplete: a parse error at {} may hide declarations or cut them short.",
                ranges(lines)
            ),
            Self::Macros(lines) => {
                write!(out, "may be incomplete: macros at {} may declare more.", ranges(lines))
            }
            Self::MaybeDeclared { name, files } => write!(
                out,
                "may be incomplete: `{name}` may be declared in {}, where only a language server \
                 can tell. Name the file to ask it.",
                named(files)
            ),
            Self::Ignored { name, files } => {
                write!(
                    out,
                    "may be incomplete: `{name}` is in {} that ignore rules leave out.",
                    named(files)
                )
            }
            Self::OverLimit(limit) => write!(out, "incomplete: {limit}"),
            Self::Unchecked { count, next, failure } => {
                write!(out, "incomplete: {}, from {next} on, ", counted(*count, "more file"))?;
                match failure {
                    Some(failure) => write!(out, "got no answer. {failure}"),
                    None => {
                        write!(out, "did not fit in this call. Check their folders one by one.")
                    }
                }
            }
        }
    }
}

impl fmt::Display for Obstacle {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::OverLimit => "past the limit of what is examined at once; use grep there",
            Self::NotLoaded => "in no project that the server has loaded",
            Self::BuiltStubs => {
                "that use it through built declaration files, which the server does not follow"
            }
            Self::CompileErrors => "with compile errors, around which the server misses uses",
            Self::Unparsed => "that cannot be parsed",
            Self::OtherRoot => "outside this root, where it may be another symbol",
        })
    }
}

impl fmt::Display for Limit {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Symbols => {
                write!(out, "the server gave only part of its list. Use a longer query.")
            }
            Self::Actions(count) => {
                write!(out, "{count} more are left out. Name a line or a symbol.")
            }
            Self::Problems { examined, total } => write!(
                out,
                "fixes were looked for at only {examined} of {total} problems. Name a line or a \
                 symbol."
            ),
            Self::Imports { name, offered, total } => write!(
                out,
                "only {offered} of {total} imports of `{name}` are offered. Write any other with \
                 edit."
            ),
            Self::Importers { module } => {
                write!(out, "too many files mention `{module}` to give them all to the server.")
            }
        }
    }
}

fn named(files: &[String]) -> String {
    format!("{} ({})", counted(files.len(), "file"), some_of(files.iter().cloned()))
}

/// As in `lines 3, 8-12 and 4 more places`.
fn ranges(lines: &[RangeInclusive<usize>]) -> String {
    let mut lines = lines.to_vec();
    lines.dedup_by(|next, kept| {
        let touches = *next.start() <= kept.end() + 1;
        if touches {
            *kept = *kept.start()..=*kept.end().max(next.end());
        }
        touches
    });
    let (shown, more) = lines.split_at(lines.len().min(MAX_SHOWN_LINES));
    let noun = if matches!(shown, [only] if only.start() == only.end()) { "line" } else { "lines" };
    let shown: Vec<_> = shown.iter().map(|it| line_range(*it.start(), *it.end())).collect();
    let rest = (!more.is_empty()).then(|| format!(" and {}", counted(more.len(), "more place")));
    format!("{noun} {}{}", shown.join(", "), rest.unwrap_or_default())
}

/// As in `cart.py:3,8 shop.py:12 and 4 more lines`.
fn places(lines: &[(String, usize)]) -> String {
    let (shown, more) = lines.split_at(lines.len().min(MAX_SHOWN_LINES));
    let files = shown.chunk_by(|left, right| left.0 == right.0).map(|in_file| {
        let numbers: Vec<_> = in_file.iter().map(|(_, line)| line.to_string()).collect();
        format!("{}:{}", in_file[0].0, numbers.join(","))
    });
    let rest = (!more.is_empty()).then(|| format!("and {}", counted(more.len(), "more line")));
    files.chain(rest).collect::<Vec<_>>().join(" ")
}
