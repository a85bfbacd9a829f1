//! Runs each parse on a thread of its own, so that its stack is known, a panic costs one file, and
//! the caller can leave at the deadline even if the parser does not.

use std::{
    sync::{
        Arc, Mutex, MutexGuard, PoisonError,
        mpsc::{RecvTimeoutError, sync_channel},
    },
    thread::JoinHandle,
    time::{Duration, Instant},
};

use bifrost_actors::text::Text;
use xxhash_rust::xxh3::xxh3_128;

use super::{
    Facts, Input, Parser,
    cache::{Cache, Key},
};

/// The longest text that is parsed.
pub const MAX_BYTES: usize = 4 << 20;
/// With so many parses running past their deadline, no further one starts.
const MAX_OVERDUE: usize = 4;
/// The stack for a walk of [`super::tree::MAX_DEPTH`] levels. Only what is used takes memory.
const STACK_BYTES: usize = 16 << 20;
/// tree-sitter frees an ambiguous parse by recursion, with up to one frame for each token.
const STACK_PER_BYTE: usize = 128;

pub struct Runner {
    time_limit: Duration,
    cache: Mutex<Cache>,
    overdue: Mutex<Vec<JoinHandle<()>>>,
}

/// A parse did not start, for a reason that has nothing to do with its text.
struct Busy;

impl Runner {
    pub fn new(time_limit: Duration, cache_bytes: usize) -> Self {
        Self { time_limit, cache: Mutex::new(Cache::new(cache_bytes)), overdue: Mutex::default() }
    }

    pub fn facts(&self, parser: Parser, extension: &str, text: &Arc<Text>) -> Arc<Facts> {
        let bytes = text.as_str().as_bytes();
        let unknown = || Facts::unknown(bytes.len());
        if bytes.len() > MAX_BYTES {
            return Arc::new(unknown());
        }
        let key = key(parser, extension, text);
        let slot = lock(&self.cache).slot(&key);
        let parse = || match self.parse(parser, extension, text) {
            // A failure is kept too, or every call would wait for it again.
            Ok(facts) => {
                let facts = facts.unwrap_or_else(unknown);
                lock(&self.cache).keep(&key, &facts);
                facts
            }
            Err(Busy) => {
                lock(&self.cache).forget(&key);
                unknown()
            }
        };
        slot.get_or_init(|| Arc::new(parse())).clone()
    }

    pub fn has_facts(&self, parser: Parser, extension: &str, text: &Text) -> bool {
        let key = key(parser, extension, text);
        lock(&self.cache).has(&key)
    }

    /// Like [`Self::facts`], past the cache.
    pub fn facts_once(&self, parser: Parser, extension: &str, text: &Arc<Text>) -> Facts {
        let length = text.as_str().len();
        let parsed = (length <= MAX_BYTES).then(|| self.parse(parser, extension, text).ok()?);
        parsed.flatten().unwrap_or_else(|| Facts::unknown(length))
    }

    fn parse(
        &self,
        parser: Parser,
        extension: &str,
        text: &Arc<Text>,
    ) -> Result<Option<Facts>, Busy> {
        if self.count_overdue() >= MAX_OVERDUE {
            return Err(Busy);
        }
        let stack = STACK_BYTES + STACK_PER_BYTE * text.as_str().len();
        let (extension, text) = (extension.to_owned(), text.clone());
        let deadline = Instant::now() + self.time_limit;
        let (sender, result) = sync_channel(1);
        let parse = move || {
            let input = Input { extension: &extension, text: text.as_str(), deadline };
            _ = sender.send((parser.parse)(&input));
        };
        let builder = std::thread::Builder::new().name("parser".into()).stack_size(stack);
        let thread = builder.spawn(parse).map_err(|_| Busy)?;
        match result.recv_timeout(self.time_limit) {
            Ok(facts) => return Ok(facts),
            Err(RecvTimeoutError::Timeout) => {
                tracing::warn!(parser = parser.name, "a parse passed its deadline");
                lock(&self.overdue).push(thread);
            }
            Err(RecvTimeoutError::Disconnected) => {
                tracing::warn!(parser = parser.name, "a parser panicked");
            }
        }
        Ok(None)
    }

    fn count_overdue(&self) -> usize {
        let mut overdue = lock(&self.overdue);
        overdue.retain(|thread| !thread.is_finished());
        overdue.len()
    }
}

fn key(parser: Parser, extension: &str, text: &Text) -> Key {
    let digest = xxh3_128(text.as_str().as_bytes());
    Key { parser: parser.name, extension: extension.into(), digest }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

    use super::*;

    const PATIENT: Duration = Duration::from_secs(600);
    /// Its facts take 1,600 bytes for each byte of the text.
    const BULKY: Parser = Parser {
        name: "bulky",
        parse: |input| {
            Some(Facts { deferred: vec![0..0; 100 * input.text.len()], ..Facts::default() })
        },
    };

    fn run(runner: &Runner, parser: Parser, text: &str) -> Arc<Facts> {
        runner.facts(parser, "a", &Arc::new(Text::new(text)))
    }

    fn is_unknown(facts: &Facts) -> bool {
        !facts.unparsed.is_empty()
    }

    #[test]
    fn a_text_is_parsed_once_for_each_parser_and_extension() {
        static PARSES: AtomicUsize = AtomicUsize::new(0);
        let parse = |_: &Input| {
            PARSES.fetch_add(1, SeqCst);
            None
        };
        let (runner, parser) = (Runner::new(PATIENT, 1 << 20), Parser { name: "one", parse });
        std::thread::scope(|scope| {
            (0..8).for_each(|_| _ = scope.spawn(|| run(&runner, parser, "x")))
        });
        assert_eq!(PARSES.load(SeqCst), 1);
        run(&runner, parser, "y");
        run(&runner, Parser { name: "other", parse }, "x");
        runner.facts(parser, "b", &Arc::new(Text::new("x")));
        assert_eq!(PARSES.load(SeqCst), 4);
    }

    #[test]
    fn the_cache_drops_what_was_used_least_recently() {
        let runner = Runner::new(PATIENT, 5_000);
        let held = |text| Arc::downgrade(&run(&runner, BULKY, text));
        let all = ["a", "b", "a", "c", "too large"].map(held);
        assert_eq!(all.map(|facts| facts.strong_count()), [1, 0, 1, 1, 0]);
    }

    #[test]
    fn a_text_past_the_size_limit_is_unknown() {
        let runner = Runner::new(PATIENT, 0);
        let parser = Parser { name: "empty", parse: |_| Some(Facts::default()) };
        assert!(!is_unknown(&run(&runner, parser, &" ".repeat(MAX_BYTES))));
        assert!(is_unknown(&run(&runner, parser, &" ".repeat(MAX_BYTES + 1))));
    }

    #[test]
    fn a_panic_costs_one_file() {
        let runner = Runner::new(PATIENT, 1 << 20);
        assert!(is_unknown(&run(&runner, Parser { name: "bad", parse: |_| panic!("a bug") }, "x")));
        assert!(!is_unknown(&run(&runner, BULKY, "x")));
    }

    #[test]
    fn parsers_that_hang_are_left_behind_and_only_a_few_of_them() {
        static GATE: Mutex<()> = Mutex::new(());
        let parse = |_: &Input| {
            drop(lock(&GATE));
            Some(Facts::default())
        };
        let (mut runner, closed) = (Runner::new(Duration::from_millis(1), 1 << 20), lock(&GATE));
        for text in 0..MAX_OVERDUE + 2 {
            assert!(is_unknown(&run(&runner, Parser { name: "stuck", parse }, &text.to_string())));
        }
        assert_eq!(runner.count_overdue(), MAX_OVERDUE);
        runner.time_limit = PATIENT;
        assert!(is_unknown(&run(&runner, BULKY, "x")));
        drop(closed);
        while runner.count_overdue() > 0 {
            std::thread::yield_now();
        }
        assert!(!is_unknown(&run(&runner, BULKY, "x")));
    }
}
