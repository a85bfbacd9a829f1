//! One question to a language server: its context, its retries, and naming the symbol it is about.

pub mod declaration;
pub mod features;
pub mod folder;
pub mod locations;
mod lookup;
pub mod overlays;
mod overloads;
pub mod prerequisites;
mod question;
mod scope;
pub mod symbols;
pub mod target;

use std::{
    collections::HashMap,
    ops::Deref,
    path::{Path, PathBuf},
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, Ordering},
    },
};

use bifrost_actors::{
    backend::{self, View},
    lock,
};
pub use features::Feature;
pub use question::{Fault, Question, locate, site_of};
use rayon::prelude::*;
use regex::Regex;
pub use scope::Scope;

use crate::{
    Call,
    call::blocking,
    gap::Gap,
    languages::{self, Document, Language},
    paths,
    search::{self, Mentions},
    servers::Site,
    workspace::trust,
};

/// The context of one attempt at a question. It reads and parses files off the runtime's thread,
/// and collects the gaps in the answer.
#[derive(Clone)]
pub struct Session(Arc<Context>);

pub struct Context {
    pub call: Call,
    pub site: Site,
    /// The server, which knows of every change made before the attempt.
    pub view: View,
    gaps: Mutex<Vec<Gap>>,
    documents: Mutex<HashMap<PathBuf, Arc<Document>>>,
    has_effects: AtomicBool,
}

impl Deref for Session {
    type Target = Context;

    fn deref(&self) -> &Context {
        &self.0
    }
}

impl Session {
    fn new(call: &Call, site: &Site, view: View) -> Self {
        Self(Arc::new(Context {
            call: call.clone(),
            site: site.clone(),
            view,
            gaps: Mutex::default(),
            documents: Mutex::default(),
            has_effects: AtomicBool::new(false),
        }))
    }

    /// Who answers, and what the answers so far may lack.
    pub fn scope(&self) -> Scope {
        Scope::of(self)
    }

    pub fn note(&self, gap: Gap) {
        let mut gaps = lock(&self.gaps);
        if !gaps.contains(&gap) {
            gaps.push(gap);
        }
    }

    pub fn gaps(&self) -> Vec<Gap> {
        let launch = self.view.backend().launch();
        let server = || launch.server.clone();
        let of_server = self.view.gaps().into_iter().map(|gap| match gap {
            backend::Gap::StillIndexing => Gap::Indexing,
            backend::Gap::Complaint(complaint) => Gap::Complaint { server: server(), complaint },
            backend::Gap::Unwatched(folder) => Gap::Unwatched(folder),
            backend::Gap::Lagging => Gap::Lagging { server: server() },
            backend::Gap::Unconfirmed => Gap::Unconfirmed { server: server() },
        });
        let untrusted = launch.withheld.iter().map(|withheld| Gap::Untrusted {
            withheld: withheld.to_string(),
            command: trust::command(&launch.key.root),
        });
        let mut gaps: Vec<_> = of_server.chain(untrusted).chain(lock(&self.gaps).clone()).collect();
        // The cause comes before what follows from it.
        gaps.sort_by_key(|gap| !matches!(gap, Gap::Unprepared(_)));
        gaps
    }

    /// Says that the attempt is about to do what must not be done twice, so that none follows it.
    pub fn begin_effects(&self) {
        self.call.interruption.begin_writing();
        self.has_effects.store(true, Ordering::Relaxed);
    }

    fn may_retry(&self) -> bool {
        !self.has_effects.load(Ordering::Relaxed)
    }

    /// Runs file or CPU work off the runtime's thread.
    pub async fn unblock<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Self) -> T + Send + 'static,
    ) -> Result<T, Fault> {
        let session = self.clone();
        Ok(blocking(move || work(&session)).await?)
    }

    /// [`Self::unblock`], unless the work `is_quick`: it ends sooner than a thread wakes.
    pub async fn unblock_unless<T: Send + 'static>(
        &self,
        is_quick: bool,
        work: impl FnOnce(&Self) -> T + Send + 'static,
    ) -> Result<T, Fault> {
        if is_quick { Ok(work(self)) } else { self.unblock(work).await }
    }

    /// The language of `file`, which the configuration may have given another extension.
    pub fn language_of(&self, file: &Path) -> &'static dyn Language {
        languages::with_id(self.view.language_of(file)).unwrap_or_else(|| languages::of(file))
    }

    /// `file` as the server has it, parsed. This blocks.
    pub fn parse(&self, file: &Path) -> Result<Arc<Document>, backend::Error> {
        if let Some(document) = lock(&self.documents).get(file) {
            return Ok(document.clone());
        }
        let document = Document::parse(file, self.view.source(file)?.text, self.language_of(file));
        Ok(lock(&self.documents).entry(file.to_owned()).or_insert(document).clone())
    }

    /// `file` as the server has it, parsed.
    pub async fn document(&self, file: &Path) -> Result<Arc<Document>, Fault> {
        if let Some(document) = lock(&self.documents).get(file) {
            return Ok(document.clone());
        }
        let (parser, text) =
            (self.language_of(file).parser_for(file), self.view.text_at_hand(file));
        let (is_cached, file) =
            (text.is_some_and(|it| parser.has_facts(file, &it)), file.to_owned());
        Ok(self.unblock_unless(is_cached, move |session| session.parse(&file)).await??)
    }

    /// Those of `files` that can be read, parsed.
    pub async fn documents(&self, files: Vec<PathBuf>) -> Result<Vec<Arc<Document>>, Fault> {
        self.unblock(move |session| {
            files.par_iter().filter_map(|file| session.parse(file).ok()).collect()
        })
        .await
    }

    /// The files of the repository that hold one of `words`: those of the family, and those that
    /// embed its language.
    pub async fn sources_with(&self, words: &[String]) -> Result<Mentions, Fault> {
        self.search(words, &self.site.family.searched_extensions()).await
    }

    /// The family's files that `pattern` matches in.
    pub async fn sources_matching(&self, pattern: &Regex) -> Result<Mentions, Fault> {
        if paths::is_too_broad(&self.site.tree) {
            return Ok(Mentions::default());
        }
        let (tree, extensions) = (&self.site.tree, self.site.family.searched_extensions());
        Ok(search::files_matching(&self.call, tree, pattern.as_str(), &extensions).await?)
    }

    /// The files of any kind in the repository that hold `word`.
    pub async fn files_with(&self, word: &str) -> Result<Mentions, Fault> {
        self.search(&[word.to_owned()], &[]).await
    }

    async fn search(&self, words: &[String], extensions: &[String]) -> Result<Mentions, Fault> {
        if paths::is_too_broad(&self.site.tree) {
            return Ok(Mentions::default());
        }
        Ok(search::files_mentioning(&self.call, &self.site.tree, words, extensions).await?)
    }

    /// Whether `file` is the project's to change, and not a dependency's.
    pub fn is_own(&self, file: &Path) -> bool {
        file.starts_with(&self.site.tree) && bifrost_actors::dependencies::owner(file).is_none()
    }
}
