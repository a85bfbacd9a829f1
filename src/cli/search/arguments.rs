//! `bifrost grep`'s options, and the facts that only its own process knows.

use std::{
    io::{self, IsTerminal},
    path::PathBuf,
};

use super::{
    Format, input,
    job::{Form, Job},
    plain::{Layout, file_id_of_stdout},
};
use crate::{
    Error, Result,
    search::{Syntax, reader::Wanted},
    tools::search::{OutputMode, Query},
};

#[derive(clap::Args)]
#[command(args_override_self = true, disable_help_flag = true)]
pub struct Arguments {
    /// A regex; with -e, the first path
    pattern: Option<String>,
    /// Files and folders, or - for standard input [default: a piped input, else this folder]
    paths: Vec<PathBuf>,
    /// A pattern; repeat it to match any of several
    #[arg(short = 'e', long, value_name = "PATTERN", allow_hyphen_values = true)]
    regexp: Vec<String>,
    /// Another file or folder to search
    #[arg(short, long)]
    path: Vec<PathBuf>,
    /// Only files that match; with a leading !, only those that do not
    #[arg(short, long, alias = "include")]
    glob: Vec<String>,
    /// Only files of this type, such as rust, py, ts or go
    #[arg(short = 't', long = "type", value_name = "TYPE")]
    types: Vec<String>,
    /// Also search ignored files
    #[arg(long)]
    no_ignore: bool,

    /// Ignore case
    #[arg(short, long, overrides_with = "case_sensitive")]
    ignore_case: bool,
    /// Heed case (the default)
    #[arg(short = 's', long)]
    case_sensitive: bool,
    /// Select the lines that do not match
    #[arg(short = 'v', long)]
    invert_match: bool,
    /// Match whole words
    #[arg(short, long)]
    word_regexp: bool,
    /// Take patterns as plain text
    #[arg(short = 'F', long)]
    fixed_strings: bool,
    /// Let matches span lines
    #[arg(short = 'U', long)]
    multiline: bool,

    /// Print only the names of the files that match
    #[arg(short = 'l', long)]
    files_with_matches: bool,
    /// Print the number of matching lines in each file
    #[arg(short, long)]
    count: bool,
    /// Print only the matched text
    #[arg(short, long)]
    only_matching: bool,
    /// Print nothing, and stop at the first match
    #[arg(short, long)]
    quiet: bool,
    /// Print N lines after each match
    #[arg(short = 'A', long, value_name = "N")]
    after_context: Option<usize>,
    /// Print N lines before each match
    #[arg(short = 'B', long, value_name = "N")]
    before_context: Option<usize>,
    /// Print N lines before and after each match
    #[arg(short = 'C', long, value_name = "N")]
    context: Option<usize>,
    /// Stop each file after N matching lines
    #[arg(short, long, value_name = "N")]
    max_count: Option<u64>,
    /// Print N results in all
    #[arg(long, value_name = "N")]
    max: Option<usize>,
    /// Number the lines of standard input too
    #[arg(short = 'n', long)]
    line_number: bool,
    /// Leave out paths, and line numbers unless -n is given
    #[arg(short = 'h', long)]
    no_filename: bool,
    /// Grouped by folder (the default on a terminal), or path:line:text (the default in a pipe)
    #[arg(long)]
    format: Option<Format>,
    /// When to use colour
    #[arg(long, value_name = "WHEN", default_value = "auto")]
    color: clap::ColorChoice,

    /// Always on, like -E, -P, -H and -I
    #[arg(short, long, short_aliases = ['R', 'E', 'P', 'H', 'I'], aliases = ["extended-regexp", "perl-regexp", "with-filename"])]
    recursive: bool,
    /// Print help
    #[arg(long, action = clap::ArgAction::Help)]
    help: Option<bool>,
}

impl Arguments {
    pub fn into_job(self, json: bool) -> Result<Job> {
        let (mut patterns, mut paths) = (self.regexp, self.paths);
        match self.pattern {
            Some(pattern) if patterns.is_empty() => patterns.push(pattern),
            Some(path) => paths.insert(0, path.into()),
            None if patterns.is_empty() => {
                return Err(Error::failed(
                    "No pattern was given. Usage: bifrost grep [OPTIONS] PATTERN [PATH]...",
                ));
            }
            None => {}
        }
        if !self.multiline {
            // As in grep, each line of a pattern is a pattern.
            patterns =
                patterns.iter().flat_map(|pattern| pattern.split('\n')).map(String::from).collect();
        }
        paths.extend(self.path);
        // Choosing files says that files are meant, whatever a script has left on standard input.
        let input_is_implied =
            paths.is_empty() && self.glob.is_empty() && self.types.is_empty() && input::is_piped();
        if input_is_implied {
            paths.push(input::NAME.into());
        }

        let on_terminal = io::stdout().is_terminal();
        let colour = match self.color {
            clap::ColorChoice::Auto => {
                on_terminal
                    && anstream::AutoStream::choice(&io::stdout()) != anstream::ColorChoice::Never
            }
            choice => choice == clap::ColorChoice::Always,
        };
        let mode = match (self.files_with_matches || self.quiet, self.count) {
            (true, _) => OutputMode::FilesWithMatches,
            (_, true) => OutputMode::Count,
            _ => OutputMode::Content,
        };
        let syntax = Syntax {
            ignore_case: self.ignore_case,
            fixed: self.fixed_strings,
            word: self.word_regexp,
            multiline: self.multiline,
            invert: self.invert_match,
        };
        let wanted = Wanted {
            before: self.before_context.or(self.context).unwrap_or(0),
            after: self.after_context.or(self.context).unwrap_or(0),
            only_matching: self.only_matching,
            per_file: self.max_count,
        };
        Ok(Job {
            query: Query { patterns, syntax, wanted, mode },
            paths,
            globs: self.glob,
            types: self.types,
            no_ignore: self.no_ignore,
            max: self.max,
            form: match () {
                () if self.quiet => Form::Quiet,
                () if json => Form::Json,
                () if !self.no_filename && Format::is_grouped(self.format) => Form::Grouped,
                () => Form::Plain,
            },
            layout: Layout {
                colour,
                on_terminal,
                no_paths: self.no_filename,
                numbers: self.line_number,
            },
            output_file: file_id_of_stdout(),
        })
    }
}
